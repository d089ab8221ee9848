// What follows an object's bytes, so that it is known wherever and whenever it is loaded.
#pragma once

#include "bridge/orc.h"
#include "format/unit/unit.h"

#include <llvm-c/Types.h>

struct object_tag {
    uint64_t session, serial;
    uint32_t unit;
    uint16_t bound; // it has this session's counters or addresses in it
    uint16_t exact_frames;
};

// `unit` may be NULL.
llscope_error *tag_append(struct object_tag tag, struct slice object, const struct unit *unit,
                          struct text *bytes);

// Takes the tag off `*object`. False without one. `*unit` is empty unless this version can read it.
bool tag_split(struct slice *object, struct object_tag *tag, struct slice *unit);

bool tag_has_unit(struct slice object);

// The stubs of a lazy JIT follow the tag. They are this session's, so no cache is given them.
llscope_error *tag_append_stubs(uint64_t session, struct slice object,
                                const struct bridge_linked_symbol *stubs, size_t count,
                                struct text *bytes);
// Takes them off `*object`, and returns them for tag_next_stub.
struct slice tag_split_stubs(uint64_t session, struct slice *object);
bool tag_next_stub(struct slice *stubs, struct bridge_linked_symbol *stub);

// A cache within the host's compiler can answer with an object from another session. So a bound
// module has a string that names its compilation, and each object is checked for the right one.
void tag_mark_module(struct object_tag tag, LLVMModuleRef module);
void tag_unmark_module(LLVMModuleRef module);
bool tag_module_has_mark(LLVMModuleRef module);
bool tag_has_mark(struct slice object);
// Gives the session and the serial of a bound object. False for any other.
bool tag_from_mark(struct slice object, struct object_tag *tag);
llscope_error *tag_check_mark(struct object_tag tag, struct slice object);
