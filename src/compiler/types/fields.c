#include "compiler/types/fields.h"

#include "bridge/debug_types.h"

#include <llvm-c/DebugInfo.h>

enum { MOST_FIELDS = 4096, LONGEST_UNION_NAME = 48 };

struct lister {
    struct unit *unit;
    struct field_list *list;
    const struct data_type *outermost;
    uint32_t type_row;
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

// A union without a name is known by its members.
static void append_alternatives(struct text *path, const struct data_type *type, size_t start) {
    FOR_EACH (member, type->members) {
        if (path->length > start + LONGEST_UNION_NAME) {
            text_add(path, strcmp(path->bytes + path->length - strlen("…"), "…") ? "|…" : "");
            return;
        }
        if (!bridge_debug_node(member->node).name.length) {
            append_alternatives(path, member->type, start);
            continue;
        }
        text_add(path, path->length > start ? "|" : "");
        append_name(path, member->node);
    }
}

static void add_field(struct lister *lister, struct field field, LLVMMetadataRef declared,
                      const struct data_type *base) {
    struct unit *unit = lister->unit;
    name_id name = names_add(&unit->names, text_string(&lister->path), lister->path.length);
    SCOPED_TEXT struct text text = {0};
    // Two classes may have members of one name.
    if (map_get(&lister->names, name + 1UL)) {
        append_name(&text, base->node);
        text_add(&text, "::");
        text_append(&text, text_string(&lister->path), lister->path.length);
        name = names_add(&unit->names, text_string(&text), text.length);
        text_clear(&text);
    }
    if (declared)
        append_declared_type(&text, declared);
    unit->failed |= text.failed || lister->path.failed ||
                    map_put(&lister->names, name + 1UL, true) || PUSH(lister->list->fields, field);
    (void)UNIT_ADD(unit, fields,
                   {field.first_bit, field.bits, lister->type_row, name,
                    names_add(&unit->names, text_string(&text), text.length), field.is_bit_field});
}

// What the standard library keeps in a string or a vector is not the user's to arrange.
static bool is_one_field(const struct lister *lister, const struct data_member *member) {
    return member->type->kind != DATA_STRUCT ||
           (member->type->is_standard && !lister->outermost->is_standard);
}

static void add_members(struct lister *lister, const struct data_type *type, uint64_t first_bit,
                        bool is_open) {
    size_t start = lister->path.length;
    FOR_EACH (member, type->members) {
        if (lister->list->fields.count > MOST_FIELDS)
            return;
        LLVMMetadataRef declared = bridge_debug_node(member->node).base;
        bool ends = is_open && member == &LAST(type->members);
        lister->path.length = start;
        append_name(&lister->path, member->node);
        if (!is_one_field(lister, member)) {
            text_add(&lister->path, lister->path.length > start ? "." : "");
            add_members(lister, member->type, first_bit + member->first_bit, ends);
            continue;
        }
        if (member->is_base)
            append_name(&lister->path, declared);
        else if (lister->path.length == start)
            append_alternatives(&lister->path, member->type, start);
        add_field(lister,
                  (struct field){first_bit + member->first_bit, member->bits, member->type,
                                 member->is_bit_field, ends},
                  declared, type);
    }
}

static void list_fields(struct lister *lister) {
    const struct data_type *type = lister->outermost;
    __auto_type fields = &lister->list->fields;
    if (type->kind == DATA_UNION) {
        append_alternatives(&lister->path, type, 0);
        add_field(lister, (struct field){0, type->bytes * 8, type}, NULL, type);
        return;
    }
    add_members(lister, type, 0, type->is_open);
    // Where these lie depends on the class that is derived last.
    uint64_t end = fields->count ? (LAST(*fields).first_bit + LAST(*fields).bits + 7) / 8 : 0;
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
    struct lister lister = {unit, list, type, add_type(lists, type)};
    list_fields(&lister);
    text_free(&lister.path);
    map_free(&lister.names);
    if (list->fields.count > MOST_FIELDS || unit->failed) {
        list->fields.count = 0;
        unit->fields.count = list->first_row;
    }
    return list;
}
