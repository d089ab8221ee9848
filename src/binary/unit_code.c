#include "binary/unit_code.h"

#include "machine/excerpt.h"

llscope_error *unit_keep_code(struct unit *unit, struct slice object) {
    SCOPED_TEXT struct text excerpt = {0};
    TRY(excerpt_append(&excerpt, object));
    size_t words = (excerpt.length + sizeof *unit->code.items - 1) / sizeof *unit->code.items;
    TRY(EXTEND(unit->code, words + 1));
    memcpy(unit->code.items + 1, text_string(&excerpt), excerpt.length);
    return NULL;
}

llscope_error *unit_open_code(const struct unit *unit, struct code_file **file) {
    struct slice bytes = {(const char *)(unit->code.items + 1),
                          (unit->code.count - 1) * sizeof *unit->code.items};
    bridge_object *object = bytes.length ? bridge_object_from_bytes(bytes) : NULL;
    if (!object)
        return NULL;
    TRY(code_file_open(object, unit_name(unit, unit->header.name), file));
    (*file)->has_probes = unit->header.flags & UNIT_FRAMES_INSTRUMENTED;
    return NULL;
}

const char *unit_symbol_in_code(const struct unit *unit, uint32_t function) {
    const char *symbol = unit_name(unit, unit->functions.items[function].symbol);
    return symbol + (*symbol == '\1');
}

const struct code_symbol *unit_find_in_code(const struct unit *unit, uint32_t function,
                                            const struct code_file *file) {
    return code_next_named(file, unit_symbol_in_code(unit, function), NULL);
}

struct procedure_hints unit_frame_hints(const struct unit *unit, const struct unit_frame *frame) {
    bool has_assembly = unit->functions.items[frame->function].flags & FUNCTION_HAS_ASSEMBLY;
    return (struct procedure_hints){
        (uint16_t)frame->vector_bytes, frame->jumps_to_labels && !has_assembly,
        !has_assembly && unit->functions.items[frame->function].signature};
}

static const struct code_symbol *symbol_of(const struct walked_unit *walked,
                                           const struct unit_frame *frame) {
    const struct code_file *file = walked->procedures.file;
    return file && file->set ? unit_find_in_code(walked->unit, frame->function, file) : NULL;
}

llscope_error *walked_unit_open(struct walked_unit *walked, const struct unit *unit,
                                struct decoders *decoders) {
    *walked = (struct walked_unit){unit, {.decoders = decoders}};
    TRY(unit_open_code(unit, &walked->procedures.file));
    FOR_ROWS (frame, unit->frames) {
        const struct code_symbol *symbol = symbol_of(walked, frame);
        if (symbol)
            TRY(procedures_hint(&walked->procedures, symbol->address,
                                unit_frame_hints(unit, frame)));
    }
    return NULL;
}

llscope_error *walked_unit_procedure(struct walked_unit *walked, const struct unit_frame *frame,
                                     const struct procedure **procedure) {
    const struct code_symbol *symbol = symbol_of(walked, frame);
    return symbol ? procedure_at(&walked->procedures, symbol->address, procedure) : NULL;
}

void walked_unit_close(struct walked_unit *walked) {
    procedures_free(&walked->procedures);
    code_file_destroy(walked->procedures.file);
}

uint64_t frame_bytes_of(const struct code_file *file, const struct procedure *procedure,
                        const struct unit_frame *layout) {
    if (!procedure)
        return layout->frame_bytes + layout->realign_bytes;
    uint64_t bytes = MAX_OF(procedure->frame_bytes, procedure->unwind_bytes);
    if (layout)
        return MAX_OF(bytes, layout->frame_bytes);
    // Only the compiler knows how far an array there reaches.
    uint64_t red_zone = procedure->may_fill_red_zone ? file->set->red_zone_bytes : 0;
    return MAX_OF(bytes, procedure->lowest_pointer + red_zone);
}
