// What the user vouches for. docs/stack.md describes the file.
#pragma once

#include "base/array.h"
#include "base/names.h"
#include "llscope/stack.h"

enum assumption_kind {
    ASSUME_EXTERNAL,
    ASSUME_RECURSION,
    ASSUME_DYNAMIC,
    ASSUME_ASM,
    ASSUME_TARGETS,
    ASSUME_TASK,
    ASSUME_INTERRUPT,
    ASSUME_EXCEPTION_FRAME,
};

struct assumption {
    enum assumption_kind kind;
    name_id subject, text, origin;
    uint64_t amount;       // bytes, a depth, or a budget (LLSCOPE_UNKNOWN_BYTES for none)
    index_array targets;   // their names
    name_id observed_mark; // for targets seen in a run: where the call was
    int64_t priority;
    bool has_priority, process_stack;
};

struct llscope_assumptions {
    ARRAY(struct assumption) list;
    struct names names;
};

// Appends a name as the file needs it written.
void assumptions_append_word(struct text *line, const char *word);
