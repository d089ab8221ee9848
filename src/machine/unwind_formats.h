// The formats behind unwind_tables.h: DWARF's call frames, and Arm's index.
#pragma once

#include "machine/unwind_cursor.h"
#include "machine/unwind_tables.h"

// Where the entry for a range of code lies. Nothing more is read until it is asked for.
struct unwind_place {
    uint64_t start, end;
    uint64_t offset;
    uint32_t section;
};

struct unwind_index {
    ARRAY(struct unwind_place) places;
    bool incomplete; // some entry could not be read, and it might be any function's
};

struct unwind_facts {
    uint64_t deepest; // these two as for an entry
    bool starts_function;
    bool says_nothing;   // it only marks code that cannot be unwound
    bool pads_unknown;   // it may have some that cannot be found
    uint64_t call_sites; // the address of the table of landing pads, or 0
};

// For .eh_frame and .debug_frame.
llscope_error *call_frames_list(const struct code_file *file, uint32_t section,
                                struct unwind_index *index);
// Leaves out what needs the rules to be run, unless `with_rules` is set.
struct unwind_facts call_frames_read(const struct code_file *file, const struct unwind_place *place,
                                     bool with_rules);
// False when the rules cannot be read.
bool call_frames_argument_bytes(const struct code_file *file, const struct unwind_place *place,
                                uint64_t after, uint64_t *bytes);

// Each place ends with its section of code, since the index gives no ends.
llscope_error *arm_index_list(const struct code_file *file, uint32_t section,
                              struct unwind_index *index);
struct unwind_facts arm_index_read(const struct code_file *file, const struct unwind_place *place);
