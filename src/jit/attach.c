// Connects a JIT's hooks to compiling and loading.
#include "jit/jit.h"

#include "bridge/llvm_error.h"
#include "jit/hook_lists.h"

struct attachment {
    struct jit_state *state;
    const void *jit;
    bridge_attachment *hooks;
    bool redirects; // its linker lets external symbols be rebound
    struct attachment *next;
};

static LLVMErrorRef to_llvm(llscope_error *error) {
    if (!error)
        return NULL;
    error = error_about("llscope", error);
    LLVMErrorRef converted = LLVMCreateStringError(llscope_error_message(error));
    llscope_error_destroy(error);
    return converted;
}

static LLVMErrorRef on_compiling(void *user, LLVMModuleRef module, void **state) {
    const struct attachment *attachment = user;
    return to_llvm(compilation_begin(attachment->state, module, attachment->redirects,
                                     (llscope_compilation **)state));
}

static LLVMErrorRef on_compiled(void *user, void *state, struct slice object,
                                LLVMMemoryBufferRef *tagged) {
    (void)user;
    return to_llvm(compilation_end(state, object, tagged));
}

static uint64_t on_redirect(void *user, uint64_t address) {
    const struct hook *lists[MOST_HOOK_LISTS];
    for (size_t i = hook_lists_for(((struct attachment *)user)->state->settings->collect, lists);
         i--;)
        for (const struct hook *hook = lists[i]; hook->name; hook++)
            if (KEY(hook->real) == address)
                return KEY(hook->replacement);
    return address;
}

static LLVMErrorRef on_linked(void *user, const struct bridge_linked_object *object,
                              uintptr_t key) {
    return to_llvm(
        jit_load(((struct attachment *)user)->state, object, (struct code_key){user, key}));
}

static void on_failed(void *user, LLVMErrorRef error) {
    if (error)
        jit_keep_error(((struct attachment *)user)->state, error_from_llvm(error));
}

struct section_addresses {
    const uint64_t *items;
    size_t count;
};

static uint64_t address_of(void *user, uint32_t index, const char *name) {
    (void)name;
    const struct section_addresses *addresses = user;
    return index < addresses->count ? addresses->items[index] : 0;
}

static void on_loaded(void *user, struct slice object, const uint64_t *sections, size_t count,
                      uintptr_t key) {
    on_failed(user,
              to_llvm(jit_load_sections(((struct attachment *)user)->state, object, address_of,
                                        &(struct section_addresses){sections, count},
                                        (struct code_key){user, key})));
}

static void on_moved(void *user, uintptr_t key, uintptr_t new_key) {
    struct jit_state *state = ((struct attachment *)user)->state;
    if (new_key)
        jit_keep_error(state, jit_move_code(state, (struct code_key){user, key}, new_key));
    else
        jit_remove_code(state, (struct code_key){user, key});
}

static struct attachment *take_attachment(struct jit_state *state, const void *jit) {
    pthread_mutex_lock(&state->attachments_lock);
    struct attachment **link = &state->attachments;
    while (*link && jit && (*link)->jit != jit)
        link = &(*link)->next;
    struct attachment *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&state->attachments_lock);
    return found;
}

static void release(struct attachment *attachment) {
    bridge_detach(attachment->hooks);
    jit_remove_all_code(attachment->state, attachment);
    free(attachment);
}

// A disposed JIT's address may be that of a new one.
static llscope_error *check_unattached(struct jit_state *state, const void *jit) {
    bool attached = false;
    struct attachment *gone = NULL;
    pthread_mutex_lock(&state->attachments_lock);
    for (struct attachment **link = &state->attachments, *one; (one = *link);) {
        attached |= one->jit == jit && bridge_is_attached(one->hooks);
        if (bridge_is_attached(one->hooks)) {
            link = &one->next;
            continue;
        }
        *link = one->next;
        one->next = gone;
        gone = one;
    }
    pthread_mutex_unlock(&state->attachments_lock);
    for (struct attachment *next = NULL; gone; gone = next) {
        next = gone->next;
        release(gone);
    }
    return attached ? error_new(LLSCOPE_ERROR_ARGUMENT, "the JIT is attached already") : NULL;
}

llscope_error *jit_attach(struct jit_state *state, void *jit, bool is_engine) {
    TRY(check_unattached(state, jit));
    struct attachment *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (struct attachment){state, jit, .redirects = !is_engine && bridge_uses_jitlink(jit)};
    struct bridge_jit_observer observer = {made,      on_compiling, on_compiled, on_redirect,
                                           on_linked, on_loaded,    on_moved,    on_failed};
    made->hooks =
        is_engine ? bridge_observe_engine(jit, observer) : bridge_observe_jit(jit, observer);
    if (!made->hooks) {
        free(made);
        return error_new(
            LLSCOPE_ERROR_UNSUPPORTED,
            is_engine ? "the engine is an interpreter, not MCJIT"
                      : "the JIT has a linking layer of its own; use the functions in jit.h");
    }
    pthread_mutex_lock(&state->attachments_lock);
    made->next = state->attachments;
    state->attachments = made;
    pthread_mutex_unlock(&state->attachments_lock);
    return NULL;
}

bool jit_detach(struct jit_state *state, const void *jit) {
    struct attachment *attachment = take_attachment(state, jit);
    if (attachment)
        release(attachment);
    return attachment;
}
