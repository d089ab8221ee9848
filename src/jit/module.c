// Describes a module, and adds its probes.
#include "jit/jit.h"

#include "compiler/instrument/instrument.h"
#include "jit/expose.h"
#include "runtime/recorder.h"

#include <llvm-c/DebugInfo.h>

static const char unit_mark[] = "llscope.unit";

uint32_t module_unit_number(LLVMModuleRef module) {
    if (LLVMGetNamedMetadataNumOperands(module, unit_mark) != 1)
        return 0;
    LLVMValueRef node = NULL;
    LLVMValueRef number = NULL;
    LLVMGetNamedMetadataOperands(module, unit_mark, &node);
    if (LLVMGetMDNodeNumOperands(node) == 1)
        LLVMGetMDNodeOperands(node, &number);
    return LLVMIsAConstantInt(number) ? (uint32_t)LLVMConstIntGetZExtValue(number) : 0;
}

static void mark_prepared(LLVMModuleRef module, uint32_t number) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMMetadataRef value =
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), number, false));
    LLVMAddNamedMetadataOperand(
        module, unit_mark, LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &value, 1)));
}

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
    struct instrument_options options = {state->settings->collect, state->settings->allocators,
                                         recorder_thread_offset()};
    TRY(instrument_plan(description, &options));
    TRY(number_unit(state, description->unit, state->settings->collect));
    return instrument_module(description, &options);
}

llscope_error *jit_prepare_module(struct jit_state *state, LLVMModuleRef module, struct unit *unit,
                                  bool to_run) {
    uint32_t collect = state->settings->collect;
    if (to_run)
        TRY(instrument_check_target(LLVMGetTarget(module)));
    unsigned flags =
        (collect & COLLECT_COUNTED ? DESCRIBE_SITE_TEXT : 0U) |
        (collect & COLLECT_WITH_TEXT ? DESCRIBE_TEXT : 0U) |
        (collect & LLSCOPE_COLLECT_MEMORY ? DESCRIBE_ACCESSES : 0U) |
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
    TRY(collect & COLLECT_COUNTED ? add_recording(state, &description)
                                  : number_unit(state, unit, 0));
    mark_prepared(module, unit->header.number);
    return NULL;
}
