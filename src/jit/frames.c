#include "jit/frames.h"

#include "binary/unit_code.h"

llscope_error *jit_offer_frames(const struct jit_state *state, const struct unit *unit,
                                llscope_error **refusal) {
    if (!state->settings->on_frame)
        return NULL;
    SCOPED(decoders_free) struct decoders decoders = {0};
    SCOPED(walked_unit_close) struct walked_unit walked = {0};
    TRY(walked_unit_open(&walked, unit, &decoders));
    FOR_ROWS (layout, unit->frames) {
        const struct procedure *procedure = NULL;
        TRY(walked_unit_procedure(&walked, layout, &procedure));
        llscope_frame frame = {sizeof frame,
                               unit_name(unit, unit->functions.items[layout->function].symbol),
                               layout->llvm_bytes,
                               frame_bytes_of(walked.procedures.file, procedure, layout),
                               procedure ? procedure->grows : layout->dynamic,
                               !!(unit->header.flags & UNIT_FRAMES_INSTRUMENTED)};
        if (state->settings->on_frame(state->settings->on_frame_user, &frame) && !*refusal)
            *refusal =
                error_new(LLSCOPE_ERROR_INPUT, "the host refused %s, whose frame is %lu bytes",
                          frame.symbol, frame.frame_bytes);
    }
    return NULL;
}
