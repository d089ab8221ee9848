#include "compiler/measure/measure.h"

#include "base/clock.h"
#include "compiler/instrument/instrument.h"
#include "compiler/measure/frame.h"

void measurement_init(struct measurement *measurement, struct unit *unit, bool frames,
                      bool passes) {
    *measurement = (struct measurement){unit, frames, passes, {.unit = unit}, {.unit = unit}};
}

void measurement_free(struct measurement *measurement) {
    pass_timer_free(&measurement->timer);
    tracker_free(&measurement->tracker);
    source_map_free(&measurement->sources);
}

struct bridge_pass_observer measure_optimizer(struct measurement *measurement) {
    if (!measurement->passes)
        return (struct bridge_pass_observer){0};
    pass_timer_begin_phase(&measurement->timer, PHASE_OPTIMIZE);
    measurement->tracker.timer = &measurement->timer;
    return measurement->tracker.request.function ? tracker_observer(&measurement->tracker)
                                                 : pass_timer_observer(&measurement->timer);
}

void measure_optimizer_end(struct measurement *measurement) {
    if (measurement->passes)
        pass_timer_end_phase(&measurement->timer);
}

static void take_function(void *user, const struct bridge_machine_function *function) {
    struct measurement *measurement = user;
    frame_record(&measurement->sources, function);
    pass_timer_discount(&measurement->timer, function->finished_ns);
}

static void note_removal(void *user) {
    struct measurement *measurement = user;
    if (measurement->on_removed)
        measurement->on_removed(measurement);
}

static void poll_timer(void *user) {
    pass_timer_poll(&((struct measurement *)user)->timer);
}

void measure_legacy(struct measurement *measurement, LLVMModuleRef module,
                    LLVMPassManagerRef manager, enum pass_phase phase) {
    bridge_observe_codegen(
        LLVMGetModuleContext(module),
        (struct bridge_codegen_observer){measurement, measurement->frames ? take_function : NULL,
                                         note_removal, measurement->passes ? poll_timer : NULL});
    if (!measurement->passes)
        return;
    LLVMValueRef function = LLVMGetFirstFunction(module);
    while (function && !ir_is_defined(function))
        function = LLVMGetNextFunction(function);
    measurement->has_code = function;
    pass_timer_begin_legacy(&measurement->timer, phase, manager);
}

void measure_codegen(struct measurement *measurement, LLVMModuleRef module) {
    // A function's code is found by its symbol.
    if (measurement->frames)
        instrument_name_addresses(module, false, false);
    measure_legacy(measurement, module, NULL, PHASE_CODEGEN);
}

void measure_codegen_end(struct measurement *measurement, LLVMContextRef context) {
    if (measurement->passes)
        pass_timer_end_legacy(&measurement->timer, measurement->has_code);
    measurement->on_removed = NULL;
    if (context)
        bridge_stop_observing_codegen(context);
}
