#include "binary/symbolize/symbols.h"

#include <elf.h>

struct reading {
    struct file_symbols *symbols;
    uint64_t section;
    bool has_mapping_symbols, has_static_table;
    llscope_error *error;
};

static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    struct reading *reading = user;
    reading->has_static_table |= !symbol->dynamic;
    bool names_an_address = symbol->type == STT_NOTYPE || symbol->type == STT_FUNC ||
                            symbol->type == STT_OBJECT || symbol->type == STT_GNU_IFUNC;
    if (reading->error || !names_an_address || !(symbol->section_flags & SHF_ALLOC) ||
        (symbol->dynamic && reading->has_static_table) || !symbol->name.length ||
        (reading->has_mapping_symbols && symbol->name.bytes[0] == '$') ||
        (reading->section != BRIDGE_ANY_SECTION && reading->section != symbol->address.section))
        return;
    const char *source = symbol->local && symbol->source.length ? symbol->source.bytes : NULL;
    reading->error = PUSH(reading->symbols->list,
                          {symbol->address.value, symbol->size, symbol->name.bytes, source,
                           reading->symbols->list.count, symbol->type == STT_OBJECT});
}

static int by_start(const void *a, const void *b) {
    const struct file_symbol *x = a, *y = b;
    if (x->start != y->start)
        return COMPARE(x->start, y->start);
    // The last at an address is the one that names it.
    return x->size != y->size ? COMPARE(x->size, y->size) : COMPARE(x->order, y->order);
}

llscope_error *symbols_read(bridge_object *object, uint64_t section, struct file_symbols *symbols) {
    unsigned machine = bridge_object_describe(object).machine;
    struct reading reading = {symbols, section,
                              machine == EM_ARM || machine == EM_AARCH64 || machine == EM_RISCV};
    symbols->read = true;
    bridge_object_symbols(object, take_symbol, &reading);
    TRY(reading.error);
    SORT(symbols->list, by_start);
    for (uint32_t i = 0; i < symbols->list.count; i++)
        TRY(PUSH(symbols->last_before, {symbols->list.items[i].start, i + 1}));
    return NULL;
}

const struct file_symbol *symbols_find(const struct file_symbols *symbols, uint64_t address) {
    uint32_t row = spans_find(&symbols->last_before, address);
    return row ? &symbols->list.items[row - 1] : NULL;
}

void symbols_free(struct file_symbols *symbols) {
    array_free(&symbols->list);
    array_free(&symbols->last_before);
}
