// Times the program's optimiser. Each run of a pipeline becomes a unit with nothing but pass times.
#include "agent/agent.h"

#include "compiler/measure/measure.h"

#define LOSS "The times of some of the optimiser's passes are missing"

struct timed_run {
    struct measurement measurement;
    LLVMContextRef legacy_context; // NULL under the new pass manager
};

// A host may keep its pass managers for long, and share them between threads. So their callbacks
// lead to whichever run is open on the thread.
static _Thread_local struct timed_run *open_run;

static void begin_pass(void *user, struct bridge_pass *pass, struct bridge_pass_input *input,
                       uint64_t now) {
    (void)user;
    if (open_run)
        pass_timer_observer(NULL).begin(&open_run->measurement.timer, pass, input, now);
    else
        services.recorder_note("passes", LOSS ", because the program runs them in its own way.");
}

static void end_pass(void *user, bool changed, uint64_t now) {
    (void)user;
    if (open_run)
        pass_timer_observer(NULL).end(&open_run->measurement.timer, changed, now);
}

static const struct bridge_pass_observer to_open_run = {NULL, begin_pass, end_pass};

void agent_prepare_analyses(void *builder, void *manager, enum analysis_level level) {
    static const enum bridge_analysis_level levels[] = {[OF_MODULES] = BRIDGE_OF_MODULES,
                                                        [OF_CALL_GRAPHS] = BRIDGE_OF_CALL_GRAPHS,
                                                        [OF_FUNCTIONS] = BRIDGE_OF_FUNCTIONS,
                                                        [OF_LOOPS] = BRIDGE_OF_LOOPS};
    bridge_observe_builder(builder, manager, levels[level], to_open_run);
}

static LLVMModuleRef module_of(struct optimizer_run run) {
    return run.module ? run.module : LLVMGetGlobalParent(run.function);
}

static llscope_error *open_new_run(struct optimizer_run run) {
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    struct timed_run *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    measurement_init(&made->measurement, unit, false, true);
    unit = NULL;
    if (run.legacy_manager) {
        made->legacy_context = LLVMGetModuleContext(module_of(run));
        measure_legacy(&made->measurement, module_of(run), run.legacy_manager, PHASE_OPTIMIZE);
    } else {
        measure_optimizer(&made->measurement);
    }
    open_run = made;
    return NULL;
}

bool agent_begin_optimizing(struct optimizer_run run) {
    if (open_run)
        return false;
    agent_admit("passes", LOSS, open_new_run(run));
    return open_run;
}

void agent_end_optimizing(void) {
    SCOPED_FREE struct timed_run *run = open_run;
    open_run = NULL;
    SCOPED_UNIT struct unit *unit = run->measurement.unit;
    if (run->legacy_context)
        measure_codegen_end(&run->measurement, run->legacy_context);
    else
        measure_optimizer_end(&run->measurement);
    measurement_free(&run->measurement);
    llscope_error *error = unit_check(unit);
    agent_admit("passes", LOSS, error ? error : jit_add_plain_unit(&agent_state, &unit));
}

bool agent_run_passes(struct optimizer_run run, const char *pipeline, void *machine, void *options,
                      void **error) {
    if (!bridge_can_read_options(options)) {
        services.recorder_note("passes", LOSS ", because llscope cannot read this LLVM's options.");
        return false;
    }
    if (!agent_begin_optimizing(run))
        return false;
    *error = bridge_run_passes(
        module_of(run),
        &(struct bridge_pipeline){pipeline, machine, options, .function = run.function},
        pass_timer_observer(&open_run->measurement.timer));
    agent_end_optimizing();
    return true;
}
