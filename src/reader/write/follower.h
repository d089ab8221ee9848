// Follows the machine code of one scope from its roots, and gives each function that it reaches a
// row. A function whose IR is known keeps its own row, and so does one that the IR declares.
#pragma once

#include "reader/write/writer.h"

// Where a function's code lies.
struct reached {
    uint32_t function;
    struct destination destination;
};

// One of the functions that lie at an address.
struct tenant {
    uint32_t function, next;
};

struct follower {
    struct writer *writer;
    struct program_code *code;
    struct map tenancies; // from an input to its map from 1 + an entry, to 1 + a tenant's index
    ARRAY(struct tenant) tenants;
    struct map sizes;       // from an input to its map of LLVM's sizes
    struct map written;     // hashes of the rows that an earlier scope may have written
    struct map debug_infos; // by input
    struct map described;   // the functions whose row says where they are prebuilt

    struct link_scope *scope;
    bool has_main_input, has_image;
    struct map homes; // from a function with IR to 1 + an index in the list
    ARRAY(struct destination) home_list;
    struct map queued; // by function
    ARRAY(struct reached) queue;
};

// What a call leads to.
struct callees {
    index_array functions;
    bool lazy;
    bool are_folded; // they are one piece of code
};

// In reach.c.
llscope_error *follower_begin_scope(struct follower *follower, struct link_scope *scope);
void follower_free(struct follower *follower);
// The input's own map in one of the follower's.
llscope_error *follower_map_of(struct map *maps, const struct code_input *input, struct map **map);
// Whether all the functions of an input are wanted, and not only those that are reached.
bool follower_wants_whole(const struct follower *follower, const struct code_input *input);
llscope_error *follower_reach(struct follower *follower, uint32_t function,
                              struct destination destination);
// Where the code of a function with IR is. The input is NULL when there is none to be decoded.
struct destination follower_home_of(const struct follower *follower, uint32_t function);
// These append the functions that a call of a definition leads to, or one of an address or an
// import in an input's code, and see to it that they are written.
llscope_error *follower_callees_of(struct follower *follower, struct destination destination,
                                   uint32_t named, struct callees *callees);
llscope_error *follower_callees_at(struct follower *follower, struct code_input *from,
                                   uint64_t target, struct callees *callees);
llscope_error *follower_callees_of_row(struct follower *follower, const struct unit *unit,
                                       uint32_t row, struct callees *callees);
// Gives the functions that a unit declares the addresses that they are bound to.
llscope_error *follower_place_declarations(struct follower *follower, const struct unit *unit);

// A function whose rows are being written.
struct caller {
    struct follower *follower;
    uint32_t function;
    struct code_input *input;          // NULL when its code is not decoded
    const struct procedure *procedure; // likewise
    uint64_t frame_bytes;
    // The rest is for a function with IR. Both tables list a function's rows together.
    const struct unit *unit;
    const struct unit_frame *layout;
    uint32_t first_site, end_site, first_call, end_call;
};

// In write_frames.c.
void write_frame(const struct caller *caller, struct db_value llvm_bytes, bool is_known);
llscope_error *write_gaps(const struct caller *caller);

// In write_prebuilt.c.
llscope_error *write_prebuilt(struct caller *caller, struct destination destination);
// A weak function also leads to an archive's strong one, which the linker may have taken.
llscope_error *write_rival(const struct caller *caller, const char *name);

// In write_calls.c.
llscope_error *write_calls(const struct caller *caller);

// In call_rows.c. `site` and `location` are rows of the caller's unit.
llscope_error *write_call(const struct caller *caller, const struct procedure_call *call,
                          uint32_t callee, uint32_t site, uint32_t location);
llscope_error *write_tail_calls(struct follower *follower, uint32_t function,
                                const struct callees *callees);
// False when an earlier scope has written the same.
llscope_error *follower_is_new(struct follower *follower, const void *row, size_t size,
                               bool *is_new);
llscope_error *write_premise(struct follower *follower, uint32_t function, const char *text);
// As the profile shows an instruction's.
uint64_t shown_address(const struct code_file *file, uint64_t address);

// In prebuilt_lines.c. The first gives the function its file and line. `*location` may become 0.
llscope_error *write_prebuilt_line(const struct caller *caller);
llscope_error *write_prebuilt_location(const struct caller *caller, uint64_t address,
                                       uint32_t *location);
void follower_close_lines(struct follower *follower);

// In write_firmware.c.
llscope_error *write_firmware(struct follower *follower);
llscope_error *write_call_arguments(const struct caller *caller);
