// From return addresses to the source-level stack.
#pragma once

#include "binary/backtrace/images.h"

enum frame_kind { FRAME_PHYSICAL, FRAME_INLINED, FRAME_TAIL, FRAME_GAP };

// Unknown parts are 0.
struct source_frame {
    enum frame_kind kind;
    name_id symbol, file, library, note;
    name_id spelling; // of a unit's file, without the folder that it was compiled in
    uint32_t line, column;
    uint32_t unit;            // of a JIT frame
    uint64_t jit_function;    // see located_jit_function
    uint64_t address, offset; // the offset is within the library
    uint64_t symbol_offset;   // from the start of the symbol that covers the address
};

// A zeroed trace is empty.
struct trace {
    ARRAY(struct source_frame) frames; // innermost first
    struct names names;
    bool failed;
};

// Appends the function that holds the address, after those inlined there.
void trace_add_address(struct trace *trace, struct images *images, uint64_t address,
                       enum frame_kind kind);
// Appends a run of captured frames, and those that tail calls removed between them. Where some
// may have been removed, the caller's physical frame has a note. What an address adds depends on
// it and the one before it alone.
void trace_add_stack(struct trace *trace, struct images *images, const uint64_t *addresses,
                     size_t count);
void trace_add_gap(struct trace *trace, const char *note);

llscope_error *trace_check(const struct trace *trace);
void trace_free(struct trace *trace);
