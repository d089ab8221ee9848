// Finds symbols that the loader does not know, in the file that it loaded.
#pragma once

#include <link.h>
#include <stdbool.h>

struct file_symbol {
    const char *name;
    void *address; // NULL when the file does not define it
    size_t size;
    bool is_dynamic; // the file exports or imports it
    bool is_shared;  // the linker has folded another function into it
};

// Fills in all but the names. A file that has changed since it was loaded has no symbols.
void file_symbols_find(const struct link_map *file, struct file_symbol *symbols, size_t count);
