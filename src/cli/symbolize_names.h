// From a symbol's name to its addresses.
#pragma once

#include "base/array.h"
#include "base/names.h"

typedef ARRAY(uint64_t) address_list;

// A zeroed one is unread.
struct symbol_names {
    bool read;
    struct names names;
    ARRAY(struct named_address {
        name_id name;
        uint64_t address;
    })
    list; // in that order
};

// Appends each address once, in rising order. The first call reads the file at `path`.
llscope_error *symbol_names_find(struct symbol_names *symbols, const char *path, const char *name,
                                 address_list *addresses);
void symbol_names_free(struct symbol_names *symbols);
