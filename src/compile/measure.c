#include "compile/measure.h"

#include "compile/frame.h"

void measurement_init(struct measurement *measurement, struct unit *unit, bool frames,
                      bool passes) {
    *measurement = (struct measurement){unit, frames, passes, {.unit = unit}, {.unit = unit}};
}

void measurement_free(struct measurement *measurement) {
    pass_timer_free(&measurement->timer);
    source_map_free(&measurement->sources);
}

struct bridge_pass_observer measure_optimizer(struct measurement *measurement) {
    return measurement->passes ? pass_timer_start_optimizer(&measurement->timer)
                               : (struct bridge_pass_observer){0};
}

void measure_optimizer_end(struct measurement *measurement) {
    if (measurement->passes)
        pass_timer_end_optimizer(&measurement->timer);
}

static bool any_defined_from(LLVMValueRef function) {
    while (function && !ir_is_defined(function))
        function = LLVMGetNextFunction(function);
    return function;
}

// The trace must be gone before a scope that clang opened earlier closes, which crashes LLVM 19.
// So it ends with the last function.
static void take_function(void *user, const struct bridge_machine_function *function) {
    struct measurement *measurement = user;
    if (any_defined_from(LLVMGetNextFunction(function->function)))
        pass_timer_collect(&measurement->timer);
    else
        pass_timer_stop_tracing(&measurement->timer);
    if (!measurement->frames)
        return;
    uint32_t frame = frame_record(&measurement->sources, function);
    if (frame && measurement->on_frame)
        measurement->on_frame(measurement, frame);
}

static void note_removal(void *user) {
    struct measurement *measurement = user;
    if (measurement->on_removed)
        measurement->on_removed(measurement);
}

void measure_codegen(struct measurement *measurement, LLVMModuleRef module) {
    bridge_observe_codegen(
        LLVMGetModuleContext(module),
        (struct bridge_codegen_observer){measurement, take_function, note_removal});
    if (measurement->passes)
        pass_timer_start_codegen(&measurement->timer);
    if (!any_defined_from(LLVMGetFirstFunction(module)))
        pass_timer_stop_tracing(&measurement->timer);
}

void measure_codegen_end(struct measurement *measurement, LLVMContextRef context) {
    if (measurement->passes)
        pass_timer_end_codegen(&measurement->timer);
    measurement->on_removed = NULL;
    if (context)
        bridge_stop_observing_codegen(context);
}
