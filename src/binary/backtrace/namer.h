// Names captured stacks, and remembers each call, since the same ones come again and again.
#pragma once

#include "binary/backtrace/trace.h"

// The frames that one captured address stands for.
struct named_call {
    uint64_t inner, address;          // `inner` is the address before it, or 0
    uint64_t valid_from, valid_until; // the first epoch in which it is right, and the first not
    uint32_t process;                 // 1 + the one that it is right for, or 0 for any
    uint32_t first, count;            // in the namer's frames
};

struct frame_facts {
    name_id name; // demangled
    uint64_t frame_bytes;
};

// A zeroed namer is empty.
struct namer {
    struct trace trace;
    ARRAY(struct frame_facts) facts; // for each frame
    uint32_t sized;                  // how many of them the caller has given their bytes
    ARRAY(struct named_call) calls;
    struct map by_addresses;
};

// Call this too when code is removed. It leaves the namer empty.
void namer_free(struct namer *namer);

// NULL when it has to be named first.
static inline const struct named_call *namer_known(const struct namer *namer, uint64_t epoch,
                                                   uint64_t inner, uint64_t address) {
    uint64_t number =
        map_get(&namer->by_addresses, (inner * 0x9e3779b97f4a7c15 ^ address) | 1ULL << 62);
    const struct named_call *call = number ? &namer->calls.items[number - 1] : NULL;
    return call && call->inner == inner && call->address == address && epoch >= call->valid_from &&
                   epoch < call->valid_until
               ? call
               : NULL;
}

llscope_error *namer_name(struct namer *namer, struct images *images, uint64_t epoch,
                          uint64_t inner, uint64_t address, struct named_call *call);
llscope_error *namer_gap(struct namer *namer, const char *note, struct named_call *call);

#define NOTE_INCOMPLETE "the stack is damaged or has no unwind table from here on"
