// A file's symbols by address, chosen as llvm-symbolizer chooses them.
#pragma once

#include "binary/symbolize/sections.h"
#include "binary/symbolize/spans.h"

struct file_symbol {
    uint64_t start, size;
    const char *name, *source; // `source` may be NULL
    uint32_t order;
    bool data;
};

struct file_symbols {
    bool read;
    ARRAY(struct file_symbol) list;
    span_table last_before; // to 1 + an index of `list`
};

// `section` is the only one to take them from, or BRIDGE_ANY_SECTION.
llscope_error *symbols_read(bridge_object *object, uint64_t section, struct file_symbols *symbols);
// The last at or before the address, or NULL.
const struct file_symbol *symbols_find(const struct file_symbols *symbols, uint64_t address);
void symbols_free(struct file_symbols *symbols);

static inline bool symbol_covers(const struct file_symbol *symbol, uint64_t address) {
    return symbol && address - symbol->start < symbol->size;
}
