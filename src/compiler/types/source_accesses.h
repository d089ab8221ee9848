// What the source says of its accesses. The optimiser turns members into numbers of bytes and loses
// casts, but keeps each access's place in the source, and its alias tag. So before it runs, the
// spot of every access is noted in the module's metadata under those two.
#pragma once

#include "compiler/types/spots.h"

// If memory runs out, it leaves none.
void ir_note_accesses(LLVMModuleRef module);

// Most accesses are of these, until the optimiser removes them. They get no notes, so the notes of
// their places are not about them.
static inline bool is_plain_variable(LLVMValueRef address) {
    LLVMTypeKind kind = LLVMIsAAllocaInst(address) ? LLVMGetTypeKind(LLVMGetAllocatedType(address))
                                                   : LLVMStructTypeKind;
    return kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind;
}

struct source_access {
    struct spot spot; // without a type where the source has a plain pointer
    uint64_t bytes;   // 0 for a length that is not a constant
    bool is_call;
    enum data_kind kind; // of the value: an integer, a float, a pointer, or else opaque
    LLVMValueRef tag;
    uint32_t earlier; // 1 + the index of the last with the same key
};

struct source_accesses {
    ARRAY(struct source_access) list;
    struct map by_place, by_tag;
    unsigned tag_kind;
};

void source_accesses_read(struct source_accesses *accesses, struct data_types *types);
void source_accesses_free(struct source_accesses *accesses);

enum { MOST_ORIGINS = 32 };

// The accesses in the source that an instruction may have come from. All of a macro's have one
// place.
struct origins {
    const struct source_access *items[MOST_ORIGINS];
    uint32_t count;
};

#define FOR_ORIGINS(origin, origins)                                                               \
    for (const struct source_access *const *origin##_at = (origins)->items, *origin;               \
         origin##_at < (origins)->items + (origins)->count && (origin = *origin##_at);             \
         origin##_at++)

void source_accesses_find(const struct source_accesses *accesses, LLVMValueRef instruction,
                          bool writes, struct origins *origins);
