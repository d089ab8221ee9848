// Tells the debug info of code that the linker kept from that of code that it discarded. Linkers
// move the latter to -1, or to 0, where firmware has real code too.
#pragma once

#include "binary/symbolize/entries.h"
#include "binary/symbolize/symbols.h"

// A zeroed one holds everything.
struct kept_code {
    uint64_t start;
    // Only where a linked file has code at 0: where that section ends, and the symbols.
    uint64_t first_end;
    struct file_symbols symbols;
};

// `sections` are the binary's, and `holder` has its debug info.
llscope_error *kept_code_read(struct kept_code *code, const section_list *sections,
                              bridge_object *holder);
void kept_code_free(struct kept_code *code);

bool kept_code_holds(const struct kept_code *code, struct bridge_address start, uint64_t end);
// Whether the code at 0 is known to be another function's, or another unit's.
bool kept_code_denies_function(const struct kept_code *code, struct bridge_die function);
bool kept_code_denies_unit(const struct kept_code *code, void *unit, bridge_dwarf *supplement);
// Empties each span from 0 that reaches into another, since real functions do not overlap.
void kept_code_drop_overlaps(const struct kept_code *code, span_list *spans);
