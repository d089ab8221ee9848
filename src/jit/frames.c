#include "jit/frames.h"

#include "binary/unit_code.h"

static llscope_error *find_procedure(struct procedures_of_file *procedures, const struct unit *unit,
                                     const struct unit_frame *frame, bool walks,
                                     const struct procedure **procedure) {
    const struct code_file *file = procedures->file;
    const struct code_symbol *symbol =
        file && file->set ? unit_find_in_code(unit, frame->function, file) : NULL;
    if (!symbol)
        return NULL;
    return walks ? procedure_at(procedures, symbol->address, procedure)
                 : procedures_hint(procedures, symbol->address, unit_frame_hints(unit, frame));
}

static llscope_error *offer_all(const struct jit_state *state, const struct unit *unit,
                                struct procedures_of_file *procedures) {
    FOR_ROWS (layout, unit->frames)
        TRY(find_procedure(procedures, unit, layout, false, NULL));
    SCOPED_TEXT struct text refusal = {0};
    FOR_ROWS (layout, unit->frames) {
        const struct procedure *procedure = NULL;
        TRY(find_procedure(procedures, unit, layout, true, &procedure));
        llscope_frame frame = {sizeof frame,
                               unit_name(unit, unit->functions.items[layout->function].symbol),
                               layout->llvm_bytes,
                               frame_bytes_of(procedures->file, procedure, layout),
                               procedure ? procedure->grows : layout->dynamic,
                               !!(unit->header.flags & UNIT_FRAMES_INSTRUMENTED)};
        if (state->settings->on_frame(state->settings->on_frame_user, &frame) && !refusal.length)
            text_printf(&refusal, "the host refused %s, whose frame is %lu bytes", frame.symbol,
                        frame.frame_bytes);
    }
    TRY(text_check(&refusal));
    return refusal.length ? error_new(LLSCOPE_ERROR_INPUT, "%s", refusal.bytes) : NULL;
}

llscope_error *jit_offer_frames(const struct jit_state *state, const struct unit *unit) {
    if (!state->settings->on_frame)
        return NULL;
    struct decoders decoders = {0};
    struct procedures_of_file procedures = {.decoders = &decoders};
    TRY(unit_open_code(unit, &procedures.file));
    llscope_error *error = offer_all(state, unit, &procedures);
    procedures_free(&procedures);
    code_file_destroy(procedures.file);
    decoders_free(&decoders);
    return error;
}
