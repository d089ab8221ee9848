// All that jit/ knows of whoever reads its results. One publisher writes them to the arena, for a
// reader in any process. A session has another, which hands them straight to a reader of its own.
#pragma once

#include "base/slice.h"
#include "format/arena/layout.h"
#include "format/unit/unit.h"

// Each function gets `self` first, and is thread-safe.
struct publisher {
    void *self;
    // As numbering_assign does.
    llscope_error *(*number_unit)(void *self, struct unit *unit, uint32_t probes);
    // May take `*unit`, which saves a copy, and then sets it to NULL.
    llscope_error *(*add_unit)(void *self, struct unit **unit);
    // `record` is an object_record with all that follows it. `*handle` may stay NULL.
    llscope_error *(*add_object)(void *self, struct slice record, void **handle);
    // `epoch` is the first without the object. `is_shared`: a forked process may still have it.
    llscope_error *(*remove_object)(void *self, void *handle, uint64_t epoch, bool is_shared);
    // Puts a sentence in the profile, once however often it is said.
    void (*note)(void *self, const char *topic, const char *text);
    struct arena *arena;
};

struct publisher arena_publisher(struct arena *arena);
// The reader must know of a library before it meets an address in it. These tell it of those in
// which a unit calls constant addresses, and of those that an object was linked to.
void arena_note_callees(struct arena *arena, const struct unit *unit);
void arena_note_imports(struct arena *arena, struct slice record);
