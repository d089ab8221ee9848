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
    ASSUME_CREATOR,
    ASSUME_EXCEPTION_FRAME,
    ASSUME_FIRMWARE,
};

// Which arguments of a call, from 1, are a new task's function and its stack's size. 0 for none.
struct task_arguments {
    uint32_t entry, stack;
    bool in_words;
};

struct assumption {
    enum assumption_kind kind;
    name_id subject, text, origin;
    uint64_t amount;       // bytes, a depth, or a budget (LLSCOPE_UNKNOWN_BYTES for none)
    index_array targets;   // their names
    name_id observed_mark; // for targets seen in a run: where the call was
    int64_t priority;
    bool has_priority, process_stack;
    struct task_arguments arguments;
};

struct llscope_assumptions {
    ARRAY(struct assumption) list;
    struct names names;
};

// Appends a name as the file needs it written.
void assumptions_append_word(struct text *line, const char *word);
