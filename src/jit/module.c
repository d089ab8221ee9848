// Describes a module, and adds its probes.
#include "jit/jit.h"

#include "compiler/instrument/instrument.h"
#include "format/numbering.h"
#include "jit/expose.h"
#include "jit/prepared.h"
#include "runtime/recorder.h"

static void leave_room_for_perf(LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module)
        if (ir_is_defined(function))
            LLVMAddTargetDependentFunctionAttr(function, "patchable-function-prefix",
                                               PERF_GAP_BYTES);
}

static llscope_error *number_unit(struct jit_state *state, struct unit *unit, uint32_t probes) {
    struct publisher publisher = jit_publisher(state);
    return publisher.number_unit(publisher.self, unit, probes);
}

static llscope_error *add_recording(struct jit_state *state, struct description *description) {
    int32_t offset =
        recorder_thread_offset() + (int32_t)state->settings->recorder * THREAD_STATE_BYTES;
    struct instrument_options options = {state->settings->collect, state->settings->allocators,
                                         offset};
    TRY(instrument_plan(description, &options));
    TRY(number_unit(state, description->unit, state->settings->collect));
    return instrument_module(description, &options);
}

static llscope_error *prepare(struct jit_state *state, LLVMModuleRef module, struct unit *unit,
                              bool to_run) {
    uint32_t collect = state->settings->collect;
    uint32_t probes = unit->header.flags & UNIT_WITHOUT_PROBES ? 0 : collect & COLLECT_COUNTED;
    if (to_run)
        TRY(instrument_check_runs_here(LLVMGetTarget(module)));
    unsigned flags =
        (to_run ? DESCRIBE_ADDRESSES : 0U) | (probes ? DESCRIBE_SITE_TEXT : 0U) |
        (collect & COLLECT_WITH_TEXT ? DESCRIBE_TEXT : 0U) |
        (probes & LLSCOPE_COLLECT_BLOCKS ? DESCRIBE_REGIONS : 0U) |
        (probes & LLSCOPE_COLLECT_MEMORY ? DESCRIBE_ACCESSES | DESCRIBE_CHARGES : 0U) |
        (collect & (LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_CALLS) ? DESCRIBE_FLOW : 0U);
    SCOPED(description_free) struct description description = {0};
    TRY(describe_module(&description, module, unit, flags));
    if (!to_run)
        return number_unit(state, unit, 0);
    instrument_name_addresses(
        module, collect & LLSCOPE_COLLECT_MEMORY,
        collect & (LLSCOPE_COLLECT_BACKTRACES | LLSCOPE_COLLECT_MEMORY | LLSCOPE_COLLECT_SAMPLES));
    if (state->settings->expose & LLSCOPE_EXPOSE_PERF)
        leave_room_for_perf(module);
    return probes ? add_recording(state, &description) : number_unit(state, unit, 0);
}

llscope_error *jit_prepare_module(struct jit_state *state, LLVMModuleRef module, struct unit *unit,
                                  bool to_run) {
    TRY(prepare(state, module, unit, to_run));
    if (to_run)
        prepared_mark(module, state->settings->id, unit->header.number);
    return NULL;
}

llscope_error *jit_create_unit(LLVMModuleRef module, struct unit **unit) {
    TRY(unit_create(unit));
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    (*unit)->header.name = names_add(&(*unit)->names, name, length);
    return NULL;
}

void jit_return_numbers(struct jit_state *state, const struct unit *unit) {
    if (!unit || !unit->header.number)
        return;
    numbering_return_counters(jit_publisher(state).arena, unit);
    numbering_return_segments(jit_publisher(state).arena, unit);
}

// On failure the module has no probes.
static llscope_error *try_preparing(struct jit_state *state, LLVMModuleRef module, uint32_t flags,
                                    struct unit **prepared) {
    struct unit *unit = NULL;
    TRY(jit_create_unit(module, &unit));
    unit->header.flags = flags;
    llscope_error *error = prepare(state, module, unit, true);
    if (!error) {
        *prepared = unit;
        return NULL;
    }
    instrument_remove_probes(module);
    jit_return_numbers(state, unit);
    unit_destroy(unit);
    return error;
}

struct unit *jit_prepare_hosted(struct jit_state *state, LLVMModuleRef module) {
    bool wants_probes = state->settings->collect & COLLECT_COUNTED;
    struct unit *unit = NULL;
    llscope_error *cause =
        try_preparing(state, module, wants_probes ? UNIT_FRAMES_INSTRUMENTED : 0, &unit);
    if (cause && wants_probes)
        llscope_error_destroy(try_preparing(state, module, UNIT_WITHOUT_PROBES, &unit));
    jit_fall_short(state, unit ? SHORTFALL_PROBES : SHORTFALL_MODULE, cause);
    return unit;
}
