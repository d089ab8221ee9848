#include "reader/code/code.h"

static llscope_error *walk_all(struct program_code *code, struct code_input *input) {
    TRY(code_open(code, input));
    struct code_file *file = input->procedures.file;
    SCOPED_ARRAY address_list entries = {0};
    const struct procedure *procedure = NULL;
    if (file && file->set)
        TRY(code_list_functions(file, &entries));
    FOR_EACH (entry, entries)
        TRY(*entry + 1 ? procedure_at(&input->procedures, *entry, &procedure) : NULL);
    return NULL;
}

// Any failure here only means that the work is done later.
bool ahead_walk_one(const struct recording *recording) {
    struct walks_ahead *ahead = recording->ahead;
    if (!ahead->waiting.count)
        return false;
    const struct image *image = ahead->waiting.items[--ahead->waiting.count];
    const struct unit *unit =
        image->unit < recording->units.count ? recording->units.items[image->unit] : NULL;
    uint64_t key = image->unit ? KEY(unit) : KEY(image);
    struct code_input *input = key && !map_get(&ahead->inputs, key) ? malloc(sizeof *input) : NULL;
    if (!input)
        return true;
    *input = unit ? (struct code_input){INPUT_OF_UNIT, .given = true} : input_of_jit_object(image);
    input->procedures.decoders = &ahead->decoders;
    struct program_code code = {recording->units.items, recording->units.count};
    llscope_error *error = unit ? PUSH(input->units, image->unit) : NULL;
    error = error ? error : walk_all(&code, input);
    error = error ? error : map_put(&ahead->inputs, key, KEY(input));
    if (error)
        input_destroy(input);
    llscope_error_destroy(error);
    return true;
}

struct code_input *ahead_take(struct walks_ahead *ahead, const void *unit_or_image) {
    return (struct code_input *)(uintptr_t)map_remove(&ahead->inputs, KEY(unit_or_image));
}

void ahead_forget(struct walks_ahead *ahead, const struct image *image) {
    input_destroy(ahead_take(ahead, image));
    for (uint32_t i = ahead->waiting.count; i--;) {
        if (ahead->waiting.items[i] == image) {
            ahead->waiting.items[i] = ahead->waiting.items[--ahead->waiting.count];
            break;
        }
    }
}

void ahead_free(struct walks_ahead *ahead) {
    FOR_MAP (entry, &ahead->inputs)
        input_destroy((struct code_input *)(uintptr_t)entry->value);
    map_free(&ahead->inputs);
    array_free(&ahead->waiting);
    decoders_free(&ahead->decoders);
}
