// The layer gets a relay in front of LLVM's listener. That can fall silent if the host adds the
// listener itself, and at exit, when the listener may be destroyed before the host's JIT is.
#include "runtime/preload/llvm_listener.h"

#include <stdlib.h>

#define CREATE_LISTENER "LLVMCreateGDBRegistrationListener"

// An llvm::JITEventListener, whose virtual functions have been the same since LLVM 8.
struct listener {
    const struct listener_methods *methods;
};

struct listener_methods {
    void *destructors[2]; // a layer does not own its listeners
    void (*loaded)(struct listener *self, uint64_t key, const void *object, const void *sections);
    void (*freeing)(struct listener *self, uint64_t key);
};

// It is never freed, because a layer does not say when it is destroyed.
struct relay {
    struct listener listener;
    struct listener *(*find_target)(void);
    const void *layer;
    _Atomic bool is_muted;
    struct relay *older;
};

static struct relay *_Atomic newest;
static _Atomic bool is_exiting;

// NULL for a silent one.
static struct listener *target_of(const struct listener *self) {
    const struct relay *relay = (const struct relay *)self;
    return relay->is_muted || is_exiting ? NULL : relay->find_target();
}

static void relay_loaded(struct listener *self, uint64_t key, const void *object,
                         const void *sections) {
    struct listener *target = target_of(self);
    if (target)
        target->methods->loaded(target, key, object, sections);
}

static void relay_freeing(struct listener *self, uint64_t key) {
    struct listener *target = target_of(self);
    if (target)
        target->methods->freeing(target, key);
}

static void begin_exiting(void) {
    is_exiting = true;
}

// Handlers run in reverse order, so this one comes before the destructor of the library's listener.
static bool watch_exit(const struct relay *relay) {
    for (const struct relay *other = newest; other; other = other->older)
        if (other->find_target == relay->find_target)
            return true;
    return relay->find_target() && atexit(begin_exiting) == 0;
}

bool llvm_listener_add(const struct llvm_library *llvm, void *layer) {
    static const struct listener_methods methods = {{0}, relay_loaded, relay_freeing};
    void (*add)(void *layer, struct listener *listener) =
        llvm_library_find(llvm, "LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener");
    struct relay facts = {{&methods}, llvm_library_find(llvm, CREATE_LISTENER), layer};
    struct relay *relay =
        add && facts.find_target && watch_exit(&facts) ? malloc(sizeof *relay) : NULL;
    if (!relay)
        return false;
    *relay = facts;
    while (!atomic_compare_exchange_weak(&newest, &relay->older, relay))
        continue;
    add(layer, &relay->listener);
    return true;
}

void llvm_listener_mute(const void *layer) {
    struct relay *relay = newest;
    while (relay && relay->layer != layer)
        relay = relay->older;
    if (relay)
        relay->is_muted = true;
}

bool llvm_listener_is_for_gdb(const struct llvm_library *llvm, const void *listener) {
    struct listener *(*create)(void) = llvm_library_find(llvm, CREATE_LISTENER);
    return create && create() == listener;
}
