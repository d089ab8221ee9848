#include "compiler/types/fields.h"

#include "bridge/debug_types.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_FIELDS = 4096, LONGEST_ALTERNATIVES = 40 };

struct lister {
    struct unit *unit;
    struct field_list *list;
    const struct data_type *outermost;
    uint32_t seen; // fields, before any are joined
    struct text path;
    struct map names; // those in use
};

void field_lists_free(struct field_lists *lists) {
    FOR_MAP (entry, &lists->by_identity) {
        struct field_list *list = (struct field_list *)(uintptr_t)entry->value;
        array_free(&list->fields);
        free(list);
    }
    map_free(&lists->by_identity);
}

static void append_name(struct text *text, LLVMMetadataRef node) {
    struct slice name = bridge_debug_node(node).name;
    if (name.length)
        text_append(text, name.bytes, name.length);
}

static name_id name_of(struct lister *lister, const struct text *text) {
    lister->unit->failed |= text->failed;
    return names_add(&lister->unit->names, text_string(text), text->length);
}

static void add_alternative(struct text *name, const char *alternative) {
    if (name->length <= LONGEST_ALTERNATIVES)
        text_printf(name, "%s%s", name->length ? "|" : "", alternative);
    else if (!strstr(name->bytes, "|…"))
        text_add(name, "|…");
}

static bool are_alike(const struct data_type *a, const struct data_type *b) {
    return a->kind == b->kind && a->bytes == b->bytes && a->identity == b->identity &&
           (a->kind != DATA_ARRAY || are_alike(a->element, b->element));
}

// Returns whether the field was joined with one of another member of a union.
static bool join_field(struct lister *lister, const struct field *field) {
    FOR_EACH (other, lister->list->fields) {
        if (!other->is_in_union || other->first_bit != field->first_bit ||
            other->bits != field->bits || other->is_bit_field != field->is_bit_field ||
            !are_alike(other->type, field->type))
            continue;
        SCOPED_TEXT struct text name = {0};
        text_add(&name, unit_name(lister->unit, other->name));
        add_alternative(&name, unit_name(lister->unit, field->name));
        other->name = name_of(lister, &name);
        other->declared = other->declared == field->declared ? other->declared : 0;
        return true;
    }
    return false;
}

static void add_field(struct lister *lister, struct field field, LLVMMetadataRef declared,
                      const struct data_type *holder) {
    SCOPED_TEXT struct text text = {0};
    field.name = name_of(lister, &lister->path);
    // Two classes may have members of one name.
    if (map_get(&lister->names, field.name + 1UL)) {
        append_name(&text, holder->node);
        text_printf(&text, "::%s", unit_name(lister->unit, field.name));
        field.name = name_of(lister, &text);
        text_clear(&text);
    }
    if (declared)
        append_declared_type(&text, declared);
    field.declared = name_of(lister, &text);
    lister->unit->failed |= !!map_put(&lister->names, field.name + 1UL, true);
    if (++lister->seen <= MOST_FIELDS && !(field.is_in_union && join_field(lister, &field)))
        lister->unit->failed |= !!PUSH(lister->list->fields, field);
}

// What the standard library keeps in a string or a vector is not the user's to arrange.
static bool is_one_field(const struct lister *lister, const struct data_type *type) {
    return !data_has_members(type) || type->has_variants ||
           (type->is_standard && !lister->outermost->is_standard);
}

// `around` is the holder as a field.
static void add_members(struct lister *lister, struct field around) {
    const struct data_type *type = around.type;
    size_t start = lister->path.length;
    FOR_EACH (member, type->members) {
        if (lister->seen > MOST_FIELDS)
            return;
        LLVMMetadataRef declared = bridge_debug_node(member->node).base;
        struct field field = {around.first_bit + member->first_bit,
                              member->bits,
                              member->type,
                              .is_bit_field = member->is_bit_field,
                              .is_open = around.is_open && member == &LAST(type->members),
                              .is_in_union = around.is_in_union || type->kind == DATA_UNION};
        lister->path.length = start;
        append_name(&lister->path, member->node);
        if (is_one_field(lister, member->type)) {
            append_name(&lister->path, member->is_base ? declared : NULL);
            add_field(lister, field, declared, type);
        } else {
            text_add(&lister->path, lister->path.length > start ? "." : "");
            add_members(lister, field);
        }
    }
}

static void add_variants(struct lister *lister) {
    const struct data_type *type = lister->outermost;
    FOR_EACH (variant, type->members) {
        SCOPED_TEXT struct text name = {0};
        append_name(&name, variant->node);
        add_alternative(&lister->path, text_string(&name));
    }
    add_field(lister, (struct field){0, type->bytes * 8, type}, NULL, type);
}

static void list_fields(struct lister *lister) {
    const struct data_type *type = lister->outermost;
    if (type->has_variants) {
        add_variants(lister);
        return;
    }
    add_members(lister, (struct field){.type = type, .is_open = type->is_open});
    uint64_t end = 0;
    FOR_EACH (field, lister->list->fields)
        end = MAX_OF(end, (field->first_bit + field->bits + 7) / 8);
    // Where these lie depends on the class that is derived last.
    if (type->has_virtual_base && end < type->bytes) {
        text_clear(&lister->path);
        text_add(&lister->path, "(virtual bases)");
        add_field(lister, (struct field){end * 8, (type->bytes - end) * 8}, NULL, type);
    }
}

static uint32_t add_type(struct field_lists *lists, const struct data_type *type) {
    struct unit *unit = lists->sources->unit;
    SCOPED_TEXT struct text name = {0};
    append_type_name(lists->types, &name, type->node);
    unit->failed |= name.failed;
    // rustc gives types no place.
    uint32_t line = bridge_debug_node(type->node).line;
    name_id file = line ? source_file(lists->sources, type->node).path : 0;
    return UNIT_ADD(unit, types,
                    {type->identity, type->bytes, names_intern(&unit->names, text_string(&name)),
                     file, line, type->is_standard});
}

const struct field_list *fields_of(struct field_lists *lists, const struct data_type *type) {
    struct field_list *list = map_get_pointer(&lists->by_identity, type->identity);
    struct unit *unit = lists->sources->unit;
    if (list)
        return list;
    if (!(list = calloc(1, sizeof *list)) ||
        map_put(&lists->by_identity, type->identity, KEY(list))) {
        free(list);
        unit->failed = true;
        return NULL;
    }
    list->first_row = unit->fields.count;
    struct lister lister = {unit, list, type};
    list_fields(&lister);
    text_free(&lister.path);
    map_free(&lister.names);
    list->fields.count = lister.seen > MOST_FIELDS ? 0 : list->fields.count;
    uint32_t row = add_type(lists, type);
    FOR_EACH (field, list->fields)
        (void)UNIT_ADD(unit, fields,
                       {field->first_bit, field->bits, row, field->name, field->declared,
                        field->is_bit_field});
    return list;
}
