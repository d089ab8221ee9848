// LLVM gives no unwind table to a function that cannot throw, unless its host asks for one. So the
// reader derives the rules from the machine code, and leaves them in the arena for the unwinder.
#include "reader/reader.h"

#include "machine/unwind_tables.h"

_Static_assert(SAVED_NOWHERE == DERIVED_FP_LOST, "a step's word is a rule's");

typedef ARRAY(struct derived_rule) rule_list;

static llscope_error *add_rule(rule_list *rules, struct derived_rule rule) {
    if (rules->count && LAST(*rules).start == rule.start)
        rules->count--;
    const struct derived_rule *last = rules->count ? &LAST(*rules) : &(struct derived_rule){0};
    bool is_same = last->cfa_bytes == rule.cfa_bytes && last->fp_bytes == rule.fp_bytes &&
                   last->pc_bytes == rule.pc_bytes && last->base == rule.base;
    return is_same ? NULL : PUSH(*rules, rule);
}

static struct derived_rule rule_of(const struct frame_step *step, uint64_t start) {
    bool from_fp = step->sp_depth == VARYING_DEPTH;
    uint32_t depth = from_fp ? step->fp_depth : step->sp_depth;
    if (depth == VARYING_DEPTH || step->saved_pc == SAVED_NOWHERE)
        return (struct derived_rule){start};
    return (struct derived_rule){start, depth, step->saved_fp, step->saved_pc,
                                 from_fp ? DERIVED_FROM_FP : DERIVED_FROM_SP};
}

static llscope_error *add_function(struct procedures_of_file *procedures, bool has_table,
                                   const char *name, uint64_t address, rule_list *rules) {
    const struct code_symbol *symbol = code_next_named(procedures->file, name, NULL);
    struct unwind_entry entry;
    if (!symbol || code_next_named(procedures->file, name, symbol) ||
        (has_table && unwind_entry_at(procedures->file, symbol->address, &entry)))
        return NULL;
    const struct procedure *procedure = NULL;
    TRY(procedure_at(procedures, symbol->address, &procedure));
    FOR_EACH (step, procedure->steps) {
        uint64_t start = step->address - symbol->address + address;
        TRY(add_rule(rules, rule_of(step, start)));
        TRY(add_rule(rules, (struct derived_rule){start + step->size}));
    }
    return NULL;
}

static llscope_error *derive(struct procedures_of_file *procedures, const struct image *image,
                             bool has_table, rule_list *rules) {
    bridge_object *object = image_open_object(image);
    TRY(object ? code_file_open(object, "", &procedures->file) : NULL);
    if (!procedures->file || !procedures->file->set)
        return NULL;
    TRY(unwind_tables_read(procedures->file));
    // A .debug_frame is not loaded.
    has_table &= code_section_named(procedures->file, ".eh_frame") != NULL;
    FOR_EACH (symbol, image->symbols)
        if (symbol->code && (!rules->count || symbol->address >= LAST(*rules).start))
            TRY(add_function(procedures, has_table, names_get(&image->names, symbol->name),
                             symbol->address, rules));
    return NULL;
}

llscope_error *reader_derive_rules(struct reader *reader, const struct image *image,
                                   bool has_table) {
    _Atomic uint64_t *word = arena_checked(reader->view, image->answer, sizeof *word);
    SCOPED_ARRAY rule_list rules = {0};
    struct procedures_of_file procedures = {.decoders = &reader->decoders, .notes_steps = true};
    llscope_error *error = word ? derive(&procedures, image, has_table, &rules) : NULL;
    procedures_free(&procedures);
    code_file_destroy(procedures.file);
    size_t size = sizeof(struct derived_rules) + rules.count * sizeof *rules.items;
    uint64_t offset = !error && rules.count ? arena_allocate(reader->view.arena, size, 8) : 0;
    struct derived_rules *derived = arena_checked(reader->view, offset, size);
    if (!derived)
        return error;
    derived->count = rules.count;
    memcpy(derived->rules, rules.items, rules.count * sizeof *rules.items);
    *word = offset;
    return NULL;
}
