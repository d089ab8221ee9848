// Keeps track of which JITs are attached, and to which session.
#include "jit/attachment.h"

// One list for all sessions, since no two may attach the same JIT.
static struct attachment *attachments;
static pthread_mutex_t attachments_lock = PTHREAD_MUTEX_INITIALIZER;

// A disposed JIT's address may be that of a new one.
static struct attachment *find_attachment(const void *observed) {
    struct attachment *one = attachments;
    while (one && (one->observed != observed || !bridge_is_attached(one->hooks)))
        one = one->next;
    return one;
}

static void move_to(struct attachment **list, struct attachment **link) {
    struct attachment *one = *link;
    *link = one->next;
    one->next = *list;
    *list = one;
    if (one->linking)
        one->linking->compile_layers--;
}

// Without the lock, since removing code waits for the session's reader.
static void release_all(struct attachment *list) {
    for (struct attachment *next = NULL; list; list = next) {
        next = list->next;
        bridge_detach(list->hooks);
        if (list->prune_earlier)
            list->prune_earlier(list, true);
        jit_remove_all_code(list->state, list);
        free(list);
    }
}

// A compile layer's comes before that of its linking layer, so one pass finds both.
static void release_disposed(const struct jit_state *state) {
    struct attachment *gone = NULL;
    pthread_mutex_lock(&attachments_lock);
    for (struct attachment **link = &attachments, *one; (one = *link);) {
        if (one->state == state && !one->compile_layers && !bridge_is_attached(one->hooks))
            move_to(&gone, link);
        else
            link = &one->next;
    }
    pthread_mutex_unlock(&attachments_lock);
    release_all(gone);
}

static llscope_error *check_unattached(const struct jit_state *state, const void *observed) {
    const struct attachment *found = find_attachment(observed);
    if (found)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the JIT is attached already%s",
                         found->state == state ? "" : ", to another session");
    if (bridge_has_hooks(observed))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "another copy of llscope has attached this JIT; under `llscope record`, "
                         "pass --no-jit");
    return NULL;
}

static void add_to_list(struct attachment *attachment) {
    attachment->next = attachments;
    attachments = attachment;
}

static llscope_error *attach_engine(struct jit_state *state, LLVMExecutionEngineRef engine) {
    TRY(check_unattached(state, engine));
    struct attachment *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (struct attachment){state, engine, engine, .is_engine = true};
    if (!(made->hooks = bridge_observe_engine(engine, attachment_observer(made)))) {
        free(made);
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the engine is an interpreter, not MCJIT");
    }
    add_to_list(made);
    return NULL;
}

static llscope_error *attach_linking(struct jit_state *state, LLVMOrcObjectLayerRef object_layer,
                                     struct attachment **attachment) {
    LLVMOrcObjectLayerRef layer = bridge_linking_layer(object_layer);
    if (!layer)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "the object layer is neither JITLink's nor RuntimeDyld's; attach the one "
                         "of those that lies below it, or use llscope_object_loaded");
    if ((*attachment = find_attachment(layer)))
        return (*attachment)->state == state ? NULL : check_unattached(state, layer);
    struct attachment *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (struct attachment){state, layer, .redirects = bridge_uses_jitlink(layer)};
    made->hooks = bridge_observe_linking(layer, attachment_observer(made));
    add_to_list(*attachment = made);
    return NULL;
}

static llscope_error *attach_layers(struct jit_state *state, const void *handle,
                                    void *compile_layer, LLVMOrcObjectLayerRef object_layer) {
    TRY(check_unattached(state, compile_layer));
    struct attachment *made = malloc(sizeof *made);
    struct attachment *linking = NULL;
    llscope_error *error = made ? attach_linking(state, object_layer, &linking) : error_no_memory();
    if (!linking || error) {
        free(made);
        return error;
    }
    linking->compile_layers++;
    *made = (struct attachment){state, compile_layer, handle, .linking = linking,
                                .redirects = linking->redirects};
    made->hooks = bridge_observe_compiling(compile_layer, attachment_observer(made));
    add_to_list(made);
    return NULL;
}

llscope_error *jit_attach(struct jit_state *state, void *jit, bool is_engine) {
    release_disposed(state);
    pthread_mutex_lock(&attachments_lock);
    llscope_error *error = is_engine ? attach_engine(state, jit)
                                     : attach_layers(state, jit, bridge_compile_layer_of(jit),
                                                     LLVMOrcLLJITGetObjLinkingLayer(jit));
    pthread_mutex_unlock(&attachments_lock);
    return error;
}

llscope_error *jit_attach_layers(struct jit_state *state, void *compile_layer,
                                 LLVMOrcObjectLayerRef object_layer) {
    release_disposed(state);
    pthread_mutex_lock(&attachments_lock);
    llscope_error *error = attach_layers(state, compile_layer, compile_layer, object_layer);
    pthread_mutex_unlock(&attachments_lock);
    return error;
}

llscope_error *jit_check_unattached(const struct jit_state *state, const void *observed) {
    pthread_mutex_lock(&attachments_lock);
    llscope_error *error = check_unattached(state, observed);
    pthread_mutex_unlock(&attachments_lock);
    return error;
}

struct attachment *attachment_that_loads(const struct jit_state *state, const void *handle) {
    pthread_mutex_lock(&attachments_lock);
    struct attachment *one = attachments;
    while (one && (one->state != state || one->handle != handle))
        one = one->next;
    pthread_mutex_unlock(&attachments_lock);
    return one && one->linking ? one->linking : one;
}

bool jit_detach(struct jit_state *state, const void *jit) {
    struct attachment *taken = NULL;
    pthread_mutex_lock(&attachments_lock);
    for (struct attachment **link = &attachments, *one; (one = *link);) {
        bool is_meant =
            !jit || (taken ? one == taken->linking && !one->compile_layers : one->handle == jit);
        if (one->state == state && is_meant)
            move_to(&taken, link);
        else
            link = &one->next;
    }
    pthread_mutex_unlock(&attachments_lock);
    release_all(taken);
    return taken != NULL;
}
