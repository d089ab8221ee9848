// Connects a JIT's hooks to compiling and loading.
#include "jit/attachment.h"

#include "compiler/instrument/instrument.h"
#include "jit/caches.h"
#include "jit/hook_lists.h"
#include "jit/tag.h"

// For an error, or NULL, that the JIT has no way to be told.
static void keep(const struct attachment *attachment, llscope_error *error) {
    if (error && attachment->state->settings->on_error)
        attachment->state->settings->on_error(error);
    else if (error)
        jit_keep_error(attachment->state, error);
}

static LLVMErrorRef to_llvm(const struct attachment *attachment, llscope_error *error) {
    if (!error || attachment->state->settings->on_error || attachment->is_engine) {
        keep(attachment, error);
        return NULL;
    }
    error = error_about("llscope", error);
    LLVMErrorRef converted = LLVMCreateStringError(llscope_error_message(error));
    llscope_error_destroy(error);
    return converted;
}

static void note_no_unit(struct attachment *attachment) {
    if (atomic_exchange(&attachment->has_noted_cache, true))
        return;
    struct publisher publisher = jit_publisher(attachment->state);
    publisher.note(publisher.self, "all",
                   "Some code came from the host's object cache, where llscope had not put it, so "
                   "its IR and its compile are not known.");
}

static void note_no_probes(const struct attachment *attachment) {
    jit_fall_short(attachment->state, SHORTFALL_PROBES,
                   error_new(LLSCOPE_ERROR_UNSUPPORTED,
                             "code that could only be had from the host's object cache has no "
                             "probes. Empty that cache, or turn it off, to record the code"));
}

// Sets what the JIT loads, unless that is the object as it is.
static void pass_on(const struct attachment *attachment, struct bridge_compile *compile,
                    struct slice object, bool is_original) {
    SCOPED_TEXT struct text bytes = {0};
    if (compile->stub_count) {
        llscope_error *error = tag_append_stubs(attachment->state->settings->id, object,
                                                compile->stubs, compile->stub_count, &bytes);
        object = error ? object : (struct slice){bytes.bytes, bytes.length};
        jit_fall_short(attachment->state, SHORTFALL_PART, error);
    }
    if (compile->stub_count || !is_original)
        compile->to_load =
            LLVMCreateMemoryBufferWithMemoryRangeCopy(object.bytes, object.length, "object");
}

static bool is_over(const struct attachment *attachment) {
    const _Atomic uint32_t *flag = attachment->state->settings->is_over;
    return flag && *flag;
}

static bool on_cached(void *user, struct bridge_compile *compile, struct slice object) {
    struct attachment *attachment = user;
    if (is_over(attachment))
        return !tag_has_mark(object);
    bool wants_probes = attachment->state->settings->collect & COLLECT_COUNTED;
    if (tag_has_mark(object) || (wants_probes && cache_can_be_passed_over(compile->module, object)))
        return false;
    if (wants_probes)
        note_no_probes(attachment);
    else if (!tag_has_unit(object))
        note_no_unit(attachment);
    pass_on(attachment, compile, object, true);
    return true;
}

static bool is_hidden_from_cache(const struct bridge_compile *compile) {
    return compile->cache == BRIDGE_UNKNOWN_CACHE && tag_module_has_mark(compile->module);
}

static llscope_error *begin(struct attachment *attachment, struct bridge_compile *compile) {
    struct jit_state *state = attachment->state;
    for (size_t i = 0; (state->settings->collect & COLLECT_CALL_TRACE) && i < compile->stub_count;
         i++)
        instrument_tell_stub(compile->module, compile->stubs[i].name.bytes,
                             compile->stubs[i].address);
    llscope_compilation *compilation = NULL;
    TRY(compilation_begin(state, compile->module, attachment->redirects, &compilation));
    if (is_hidden_from_cache(compile))
        cache_disguise(compile->module, state->settings->id + ++state->compilations);
    compile->state = compilation;
    return NULL;
}

static LLVMErrorRef on_compiling(void *user, struct bridge_compile *compile) {
    return is_over(user) ? NULL : to_llvm(user, begin(user, compile));
}

static llscope_error *end(struct attachment *attachment, struct bridge_compile *compile,
                          struct slice object) {
    bool is_bound = tag_module_has_mark(compile->module);
    if (is_hidden_from_cache(compile))
        cache_undisguise(compile->module);
    if (object.bytes && is_bound && !tag_has_mark(object)) {
        note_no_probes(attachment);
        TRY(compilation_end(compile->state, (struct slice){0}, NULL));
        pass_on(attachment, compile, object, true);
        return NULL;
    }
    bool is_cached = compile->cache == BRIDGE_KNOWN_CACHE && !is_bound;
    if (!object.bytes || (compile->loads_original && !is_cached))
        return compilation_end(compile->state, object, NULL);
    LLVMMemoryBufferRef tagged = NULL;
    TRY(compilation_end(compile->state, object, &tagged));
    struct slice bytes = {LLVMGetBufferStart(tagged), LLVMGetBufferSize(tagged)};
    if (compile->loads_original)
        jit_fall_short(attachment->state, SHORTFALL_PART,
                       jit_expect_instead(attachment->state, bytes, object.bytes));
    else
        pass_on(attachment, compile, bytes, false);
    if (is_cached)
        compile->to_cache = tagged;
    else
        LLVMDisposeMemoryBuffer(tagged);
    return NULL;
}

static LLVMErrorRef on_compiled(void *user, struct bridge_compile *compile, struct slice object) {
    if (compile->state)
        return to_llvm(user, end(user, compile, object));
    // The module was left alone.
    if (object.bytes && compile->cache == BRIDGE_KNOWN_CACHE && is_over(user))
        compile->to_cache =
            LLVMCreateMemoryBufferWithMemoryRange(object.bytes, object.length, "object", false);
    return NULL;
}

static uint64_t on_redirect(void *user, uint64_t address) {
    const struct hook *lists[MOST_HOOK_LISTS];
    for (size_t i = hook_lists_for(((struct attachment *)user)->state->settings, lists); i--;)
        for (const struct hook *hook = lists[i]; hook->name; hook++)
            if (KEY(hook->real) == address)
                return KEY(hook->replacement);
    return address;
}

static LLVMErrorRef on_linked(void *user, const struct bridge_linked_object *object,
                              uintptr_t key) {
    return to_llvm(
        user, jit_load(((struct attachment *)user)->state, object, (struct code_key){user, key}));
}

static uint64_t address_of(void *user, uint32_t index, const char *name) {
    (void)name;
    const struct bridge_loaded_object *object = user;
    return index < object->section_count ? object->sections[index] : 0;
}

static void on_loaded(void *user, const struct bridge_loaded_object *object, uintptr_t key) {
    struct placement placement = {address_of, (void *)object, !object->engine, object->engine};
    keep(user, jit_load_sections(((struct attachment *)user)->state, object->bytes, placement,
                                 (struct code_key){user, key}));
}

static void on_moved(void *user, uintptr_t key, uintptr_t new_key) {
    struct attachment *attachment = user;
    struct jit_state *state = attachment->state;
    if (!new_key && attachment->prune_earlier)
        attachment->prune_earlier(attachment, false);
    if (new_key)
        keep(user, jit_move_code(state, (struct code_key){user, key}, new_key));
    else
        jit_remove_code(state, (struct code_key){user, key});
}

struct bridge_jit_observer attachment_observer(struct attachment *attachment) {
    return (struct bridge_jit_observer){attachment,  on_cached, on_compiling, on_compiled,
                                        on_redirect, on_linked, on_loaded,    on_moved};
}
