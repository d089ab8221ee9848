// One set of hooks in a JIT, and what they call.
#pragma once

#include "jit/jit.h"

// An engine has one. In ORC each compile layer has one, and so has the linking layer below them.
struct attachment {
    struct jit_state *state;
    const void *observed; // the layer or the engine
    const void *handle;   // what the host detaches it by; NULL for a linking layer's
    bridge_attachment *hooks;
    struct attachment *linking; // of a compile layer's
    uint32_t compile_layers;    // of a linking layer's
    bool is_engine;
    bool redirects; // its linker lets external symbols be rebound
    _Atomic bool has_noted_cache;
    // Both are optional. The second removes what the JIT no longer has, and with `all` frees it.
    struct earlier_code *earlier;
    void (*prune_earlier)(struct attachment *attachment, bool all);
    struct attachment *next;
};

// In attach.c. That of the engine, or of the linking layer behind the handle. NULL without one.
struct attachment *attachment_that_loads(const struct jit_state *state, const void *handle);

// In observer.c.
struct bridge_jit_observer attachment_observer(struct attachment *attachment);
