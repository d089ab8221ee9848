// Works out a file's relocations as far as the file alone allows, and leaves the rest as imports.
#pragma once

#include "bridge/object_tables.h"
#include "machine/code_file.h"
#include "machine/search.h"

// Fills in the fixups and imports. The file has its sections and symbols.
llscope_error *fixups_read(struct code_file *file);

// For one that lies in a section that the file has.
static inline uint64_t code_symbol_address(const struct code_file *file,
                                           const struct bridge_table_symbol *symbol) {
    return symbol->value + (file->relocatable ? file->sections.items[symbol->section].address : 0);
}
