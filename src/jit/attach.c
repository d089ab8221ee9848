// Connects a JIT's hooks to the steps of compiling and loading.
#include "session/session.h"

#include "compiler/describe/ir.h"
#include "compiler/driver/llvm_version.h"

#include <unistd.h>

struct attachment {
    llscope_session *session;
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
    return to_llvm(compilation_begin(attachment->session, module, attachment->redirects,
                                     (llscope_compilation **)state));
}

static LLVMErrorRef on_compiled(void *user, void *state, struct slice object,
                                LLVMMemoryBufferRef *tagged) {
    (void)user;
    return to_llvm(compilation_end(state, object, tagged));
}

static uint64_t on_redirect(void *user, uint64_t address) {
    const struct hook *lists[MOST_HOOK_LISTS];
    for (size_t i = session_hooks(((struct attachment *)user)->session, lists); i--;)
        for (const struct hook *hook = lists[i]; hook->name; hook++)
            if (KEY(hook->real) == address)
                return KEY(hook->replacement);
    return address;
}

static LLVMErrorRef on_linked(void *user, const struct bridge_linked_object *object,
                              uintptr_t key) {
    return to_llvm(
        session_load(((struct attachment *)user)->session, object, (struct code_key){user, key}));
}

static void on_failed(void *user, LLVMErrorRef error) {
    if (error)
        session_keep_error(((struct attachment *)user)->session, error_from_llvm(error));
}

static void on_loaded(void *user, struct slice object, const uint64_t *sections, size_t count,
                      uintptr_t key) {
    on_failed(user, to_llvm(session_load_sections(((struct attachment *)user)->session, object,
                                                  sections, count, (struct code_key){user, key})));
}

static void on_moved(void *user, uintptr_t key, uintptr_t new_key) {
    llscope_session *session = ((struct attachment *)user)->session;
    if (new_key)
        session_keep_error(session,
                           session_move_code(session, (struct code_key){user, key}, new_key));
    else
        session_remove_code(session, (struct code_key){user, key});
}

static struct attachment *take_attachment(llscope_session *session, const void *jit) {
    session_lock(session);
    struct attachment **link = &session->attachments;
    while (*link && jit && (*link)->jit != jit)
        link = &(*link)->next;
    struct attachment *found = *link;
    if (found)
        *link = found->next;
    session_unlock(session);
    return found;
}

static void release(struct attachment *attachment) {
    bridge_detach(attachment->hooks);
    session_remove_all_code(attachment->session, attachment);
    free(attachment);
}

// A disposed JIT's address may be that of a new one.
static llscope_error *check_unattached(llscope_session *session, const void *jit) {
    bool attached = false;
    struct attachment *gone = NULL;
    session_lock(session);
    for (struct attachment **link = &session->attachments, *one; (one = *link);) {
        attached |= one->jit == jit && bridge_is_attached(one->hooks);
        if (bridge_is_attached(one->hooks)) {
            link = &one->next;
            continue;
        }
        *link = one->next;
        one->next = gone;
        gone = one;
    }
    session_unlock(session);
    for (struct attachment *next = NULL; gone; gone = next) {
        next = gone->next;
        release(gone);
    }
    return attached ? error_new(LLSCOPE_ERROR_ARGUMENT, "the JIT is attached already") : NULL;
}

static llscope_error *attach(llscope_session *session, void *jit, bool is_engine) {
    TRY(llvm_check_maker(jit));
    TRY(check_unattached(session, jit));
    TRY(session_start_recording(session));
    struct attachment *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (struct attachment){session, jit, .redirects = !is_engine && bridge_uses_jitlink(jit)};
    struct bridge_jit_observer observer = {made,      on_compiling, on_compiled, on_redirect,
                                           on_linked, on_loaded,    on_moved,    on_failed};
    made->hooks =
        is_engine ? bridge_observe_engine(jit, observer) : bridge_observe_jit(jit, observer);
    if (!made->hooks) {
        free(made);
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         is_engine
                             ? "the engine is an interpreter, not MCJIT"
                             : "the JIT has a linking layer of its own; use the steps in jit.h");
    }
    session_lock(session);
    made->next = session->attachments;
    session->attachments = made;
    session_unlock(session);
    // A child that has compiled files and now attaches a JIT is about to run them.
    if (getpid() != session->reader_pid && session->view.arena->units) {
        session->view.arena->code_is_final = true;
        arena_ring(session->view.arena);
    }
    return NULL;
}

llscope_error *llscope_attach_lljit(llscope_session *session, LLVMOrcLLJITRef jit) {
    REQUIRE(session && jit);
    return attach(session, jit, false);
}

llscope_error *llscope_attach_mcjit(llscope_session *session, LLVMExecutionEngineRef engine) {
    REQUIRE(session && engine);
    return attach(session, engine, true);
}

llscope_error *llscope_detach(llscope_session *session, const void *jit) {
    REQUIRE(session && jit);
    struct attachment *attachment = take_attachment(session, jit);
    if (!attachment)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "the JIT is not attached to this session");
    release(attachment);
    return NULL;
}

void session_detach_all(llscope_session *session) {
    for (struct attachment *attachment; (attachment = take_attachment(session, NULL));)
        release(attachment);
    session_remove_all_code(session, NULL);
}
