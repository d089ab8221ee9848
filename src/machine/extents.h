// Where functions start and end, by their symbols or else by the unwind tables, which must have
// been read.
#pragma once

#include "machine/code_file.h"

typedef ARRAY(uint64_t) address_list;

// Also drops those that repeat.
void address_list_sort(address_list *addresses);

// Appends the code address of every function, in order. It reads the unwind tables.
llscope_error *code_list_functions(struct code_file *file, address_list *entries);

// The range is empty when nothing tells it.
struct address_range code_extent_at(const struct code_file *file, uint64_t address);
// The array of constructors or destructors, or the variable, that holds the address. Or none.
struct address_range code_array_around(const struct code_file *file, uint64_t address);
struct address_range code_variable_around(const struct code_file *file, uint64_t address);
// Whether a function starts there, as against a label or a part that was split off one.
bool code_starts_function(const struct code_file *file, uint64_t code_address);
bool code_is_split_part(const struct code_file *file, uint64_t address);
bool code_is_in_plt(const struct code_file *file, uint64_t address);

static inline bool range_holds(struct address_range range, uint64_t address) {
    return address - range.start < range.end - range.start;
}
