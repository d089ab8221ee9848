#include "cli/symbolize_names.h"

#include "bridge/object.h"

#include <elf.h>

struct reading {
    struct symbol_names *symbols;
    // In an object file, an address means the first section of code that is long enough.
    ARRAY(uint64_t) code_before; // for each section, the size of the longest before it
    uint64_t longest;
    bool failed;
};

static void take_section(void *user, const struct bridge_section_header *section) {
    struct reading *reading = user;
    bool is_code = section->flags & SHF_EXECINSTR;
    reading->failed |= !!PUSH(reading->code_before, is_code ? reading->longest : UINT64_MAX);
    reading->longest = MAX_OF(reading->longest, is_code ? section->size : 0);
}

static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    struct reading *reading = user;
    struct bridge_address in_file = symbol->address;
    bool is_hidden = in_file.section < reading->code_before.count &&
                     in_file.value < reading->code_before.items[in_file.section];
    if (is_hidden || !(symbol->section_flags & SHF_ALLOC) || symbol->type == STT_TLS ||
        symbol->type == STT_SECTION)
        return;
    name_id name = names_add(&reading->symbols->names, symbol->name.bytes, symbol->name.length);
    reading->failed |= !!PUSH(reading->symbols->list, {name, in_file.value});
}

static int by_name(const void *a, const void *b) {
    const struct named_address *x = a, *y = b;
    return x->name != y->name ? COMPARE(x->name, y->name) : COMPARE(x->address, y->address);
}

static llscope_error *read_symbols(struct symbol_names *symbols, const char *path) {
    symbols->read = true;
    bridge_object *object = bridge_object_from_file(path);
    if (!object)
        return error_new(LLSCOPE_ERROR_INPUT, "%s: cannot read its symbols", path);
    struct reading reading = {symbols};
    bridge_object_sections(object, take_section, &reading);
    bridge_object_symbols(object, take_symbol, &reading);
    bridge_object_destroy(object);
    array_free(&reading.code_before);
    SORT(symbols->list, by_name);
    return reading.failed ? error_no_memory() : text_check(&symbols->names.text);
}

llscope_error *symbol_names_find(struct symbol_names *symbols, const char *path, const char *name,
                                 address_list *addresses) {
    if (!symbols->read)
        TRY(read_symbols(symbols, path));
    name_id id = names_find(&symbols->names, name);
    const struct named_address *list = symbols->list.items;
    uint32_t at = 0;
    for (uint32_t high = symbols->list.count; at < high;) {
        uint32_t middle = at + (high - at) / 2;
        if (list[middle].name < id)
            at = middle + 1;
        else
            high = middle;
    }
    for (; id && at < symbols->list.count && list[at].name == id; at++)
        if (!addresses->count || LAST(*addresses) != list[at].address)
            TRY(PUSH(*addresses, list[at].address));
    return NULL;
}

void symbol_names_free(struct symbol_names *symbols) {
    names_free(&symbols->names);
    array_free(&symbols->list);
}
