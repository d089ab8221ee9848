// The public timer: a measurement of passes alone, with a unit of its own.
#include "bridge/foreign_error.h"
#include "compiler/driver/llvm_version.h"
#include "compiler/measure/measure.h"
#include "compiler/measure/pass_times.h"

struct llscope_timer {
    struct measurement measurement; // first, so that its callback finds the rest
    LLVMContextRef context;         // of the open bracket, while that context lives
    bool in_bracket;
};

llscope_error *llscope_timer_create(const llscope_timer_options *given, llscope_timer **timer) {
    REQUIRE(timer);
    llscope_timer_options options;
    TRY(options_read(given, &options, sizeof options));
    REQUIRE(!options.reserved);
    TRY(pass_details_check(options.details));
    TRY(llvm_check_version());
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    llscope_timer *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    measurement_init(&made->measurement, unit, false, true);
    made->measurement.timer.details = options.details;
    unit = NULL;
    *timer = made;
    return NULL;
}

static void end_bracket(llscope_timer *timer) {
    measure_codegen_end(&timer->measurement, timer->context);
    timer->in_bracket = false;
}

void llscope_timer_destroy(llscope_timer *timer) {
    if (!timer)
        return;
    if (timer->in_bracket)
        end_bracket(timer);
    measurement_free(&timer->measurement);
    unit_destroy(timer->measurement.unit);
    free(timer);
}

static bool is_on(const llscope_timer *timer) {
    return timer && !timer->measurement.timer.off;
}

llscope_error *llscope_check_context(LLVMContextRef context) {
    REQUIRE(context);
    return llvm_check_context(context);
}

// `object` is NULL, or has virtual functions.
static llscope_error *check_handles(LLVMModuleRef module, const void *object) {
    TRY(llvm_check_module(module));
    return llvm_check_maker(object);
}

LLVMErrorRef llscope_run_passes(llscope_timer *timer, LLVMModuleRef module, const char *pipeline,
                                LLVMTargetMachineRef machine, LLVMPassBuilderOptionsRef options) {
    if (!module || !pipeline || !options)
        return LLVMCreateStringError("llscope_run_passes: expected module && pipeline && options");
    llscope_error *refusal = check_handles(module, machine);
    if (refusal) {
        LLVMErrorRef error = bridge_error_for_any_llvm(llscope_error_message(refusal));
        llscope_error_destroy(refusal);
        return error;
    }
    if (!is_on(timer))
        return LLVMRunPasses(module, pipeline, machine, options);
    LLVMErrorRef error =
        bridge_run_passes(module, &(struct bridge_pipeline){pipeline, machine, options},
                          measure_optimizer(&timer->measurement));
    measure_optimizer_end(&timer->measurement);
    return error;
}

static void forget_context(struct measurement *measurement) {
    ((llscope_timer *)measurement)->context = NULL;
}

llscope_error *llscope_timer_begin_legacy(llscope_timer *timer, LLVMModuleRef module,
                                          LLVMPassManagerRef manager, llscope_phase phase) {
    REQUIRE(timer && module);
    REQUIRE(phase == LLSCOPE_PHASE_OPTIMIZE || phase == LLSCOPE_PHASE_CODEGEN);
    TRY(check_handles(module, manager));
    if (timer->in_bracket)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the timer is in a legacy bracket already");
    if (!is_on(timer))
        return NULL;
    timer->context = LLVMGetModuleContext(module);
    timer->measurement.on_removed = forget_context;
    measure_legacy(&timer->measurement, module, manager, (enum pass_phase)phase);
    timer->in_bracket = true;
    return NULL;
}

llscope_error *llscope_timer_end_legacy(llscope_timer *timer) {
    REQUIRE(timer);
    if (!is_on(timer))
        return NULL;
    if (!timer->in_bracket)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the timer is in no legacy bracket");
    end_bracket(timer);
    return NULL;
}

static llscope_error *begin_emitting(llscope_timer *timer, LLVMTargetMachineRef machine,
                                     LLVMModuleRef module, const void *destination) {
    REQUIRE(machine && module && destination);
    TRY(check_handles(module, machine));
    return timer ? llscope_timer_begin_legacy(timer, module, NULL, LLSCOPE_PHASE_CODEGEN) : NULL;
}

static LLVMBool refuse(llscope_error *error, char **message) {
    if (message)
        *message = LLVMCreateMessage(llscope_error_message(error));
    llscope_error_destroy(error);
    return true;
}

static LLVMBool end_emitting(llscope_timer *timer, LLVMBool failed, char *own, char **message) {
    if (is_on(timer))
        end_bracket(timer);
    if (own && message)
        *message = own;
    else
        LLVMDisposeMessage(own);
    return failed;
}

LLVMBool llscope_emit_to_memory_buffer(llscope_timer *timer, LLVMTargetMachineRef machine,
                                       LLVMModuleRef module, LLVMCodeGenFileType type,
                                       char **message, LLVMMemoryBufferRef *buffer) {
    llscope_error *error = begin_emitting(timer, machine, module, (const void *)buffer);
    if (error)
        return refuse(error, message);
    char *own = NULL;
    LLVMBool failed = LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &own, buffer);
    return end_emitting(timer, failed, own, message);
}

LLVMBool llscope_emit_to_file(llscope_timer *timer, LLVMTargetMachineRef machine,
                              LLVMModuleRef module, const char *path, LLVMCodeGenFileType type,
                              char **message) {
    llscope_error *error = begin_emitting(timer, machine, module, path);
    if (error)
        return refuse(error, message);
    char *own = NULL;
    LLVMBool failed = LLVMTargetMachineEmitToFile(machine, module, path, type, &own);
    return end_emitting(timer, failed, own, message);
}

llscope_error *llscope_timer_begin_span(llscope_timer *timer, const char *name,
                                        const char *symbol) {
    REQUIRE(timer && name && *name);
    if (is_on(timer))
        pass_timer_begin_span(&timer->measurement.timer, name, symbol);
    return unit_check(timer->measurement.unit);
}

llscope_error *llscope_timer_end_span(llscope_timer *timer) {
    REQUIRE(timer);
    if (is_on(timer) && !pass_timer_end_span(&timer->measurement.timer))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "no span is open, or a pass is open inside it");
    return NULL;
}

llscope_error *llscope_timer_hook(llscope_timer *timer, void *callbacks) {
    REQUIRE(timer && callbacks);
    bridge_observe_passes(callbacks, pass_timer_observer(&timer->measurement.timer));
    return NULL;
}

static llscope_error *check_idle(const llscope_timer *timer) {
    REQUIRE(timer);
    if (timer->measurement.timer.open.count || timer->in_bracket)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the timer has an open span, bracket or pass");
    return NULL;
}

llscope_error *llscope_timer_enable(llscope_timer *timer, int on) {
    TRY(check_idle(timer));
    timer->measurement.timer.off = !on;
    return NULL;
}

llscope_error *llscope_timer_read(llscope_timer *timer, llscope_pass_times **times) {
    REQUIRE(times);
    TRY(check_idle(timer));
    return pass_times_from_unit(timer->measurement.unit, times);
}

llscope_error *llscope_timer_reset(llscope_timer *timer) {
    TRY(check_idle(timer));
    struct measurement *measurement = &timer->measurement;
    if (pass_timer_clear(&measurement->timer))
        return NULL;
    struct unit *fresh = NULL;
    TRY(unit_create(&fresh));
    pass_timer_free(&measurement->timer);
    unit_destroy(measurement->unit);
    measurement->unit = measurement->timer.unit = measurement->sources.unit = fresh;
    return NULL;
}

llscope_error *llscope_timer_add(llscope_timer *timer, const llscope_pass_times *times) {
    TRY(check_idle(timer));
    return pass_times_add(&timer->measurement.timer, times);
}
