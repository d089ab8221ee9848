// What is needed to follow a host's JITs: modules as they are compiled, and objects as they are
// loaded and removed. All results leave through a publisher.
#pragma once

#include "binary/wrappers.h"
#include "bridge/orc.h"
#include "jit/publisher.h"
#include "llscope/compile.h"
#include "llscope/jit.h"
#include "llscope/passes.h"
#include "llscope/stack.h"

#include <pthread.h>

// None of these changes once a module has been compiled, except for the callbacks.
struct jit_settings {
    uint64_t id; // random, and not 0
    uint32_t collect, expose, pass_details;
    uint32_t recorder; // its index, from when the first module is given probes or is loaded
    const wrapper_list *allocators;
    llscope_frame_callback on_frame;
    void *on_frame_user;
    llscope_pass_times_callback on_pass_times;
    void *on_pass_times_user;
    // Optional. Consumes the errors of attached JITs, which then go on as if there were none.
    void (*on_error)(llscope_error *error);
    // Optional. Once this is nonzero, attached JITs compile as they would alone.
    const _Atomic uint32_t *is_over;
};

// One for all of a session's JITs.
struct jit_state {
    const struct jit_settings *settings;
    // Asked each time, because the answer changes in a forked child.
    struct publisher (*choose_publisher)(void *owner);
    void *owner;
    _Atomic uint64_t compilations;
    _Atomic bool has_unexpected; // some object with probes could not be tagged or expected

    pthread_mutex_t code_lock; // guards the rest
    struct map expected;       // objects that are compiled and not loaded yet
    struct map codes;          // loaded ones, by their keys
    llscope_error *error;      // the first that had nobody to be returned to
};

void jit_init(struct jit_state *state, const struct jit_settings *settings,
              struct publisher (*choose_publisher)(void *owner), void *owner);
// Detaches from every JIT, and counts all code as removed.
void jit_finish(struct jit_state *state);

// Both consume the error, which may be NULL. The first makes it a note, for what must not fail the
// host's compile or link. The second keeps it for the profile to fail with, unless memory ran out.
void jit_fall_short(struct jit_state *state, enum shortfall_kind kind, llscope_error *cause);
void jit_keep_error(struct jit_state *state, llscope_error *error);
llscope_error *jit_copy_error(struct jit_state *state);

static inline struct publisher jit_publisher(const struct jit_state *state) {
    return state->choose_publisher(state->owner);
}

// Numbers and publishes a unit that has no probes. It may take `*unit`.
llscope_error *jit_add_plain_unit(struct jit_state *state, struct unit **unit);
// Publishes one that jit_prepare_module has numbered.
llscope_error *jit_add_unit(struct jit_state *state, struct unit **unit);

// In attach.c. `jit` is an LLJIT or an engine.
llscope_error *jit_attach(struct jit_state *state, void *jit, bool is_engine);
// As llscope_attach_orc.
llscope_error *jit_attach_layers(struct jit_state *state, void *compile_layer,
                                 LLVMOrcObjectLayerRef object_layer);
// For an engine or a layer.
llscope_error *jit_check_unattached(const struct jit_state *state, const void *observed);
// `jit` may also be a compile layer. NULL detaches from all.
bool jit_detach(struct jit_state *state, const void *jit);

// In earlier.c. For a JIT that has just been attached.
llscope_error *jit_take_earlier_code(struct jit_state *state, const void *jit);

// In module.c. Describes and numbers the module in `unit`. With `to_run`, also adds the probes.
llscope_error *jit_prepare_module(struct jit_state *state, LLVMModuleRef module, struct unit *unit,
                                  bool to_run);
// The same for a module that a host is compiling, which goes without whatever cannot be had. The
// caller owns the unit, which is NULL when not even that could be made.
struct unit *jit_prepare_hosted(struct jit_state *state, LLVMModuleRef module);
// For a unit that may be numbered, and whose code will never run.
void jit_return_numbers(struct jit_state *state, const struct unit *unit);
// Names it after the module.
llscope_error *jit_create_unit(LLVMModuleRef module, struct unit **unit);

// In files.c. As llscope_compile_files.
llscope_error *jit_compile_files(struct jit_state *state, const llscope_compile_options *options,
                                 const char *const *paths, size_t count,
                                 LLVMOrcThreadSafeModuleRef *modules);

// In compilation.c. `redirects` says that the linker will bind hooks, and `tagged` may be NULL.
// Only the host's own refusal fails, and an object with probes that a cache has answered with.
llscope_error *compilation_begin(struct jit_state *state, LLVMModuleRef module, bool redirects,
                                 llscope_compilation **compilation);
llscope_error *compilation_end(llscope_compilation *compilation, struct slice object,
                               LLVMMemoryBufferRef *tagged);
// As llscope_session_emit.
llscope_error *jit_emit(struct jit_state *state, LLVMTargetMachineRef machine, LLVMModuleRef module,
                        LLVMCodeGenFileType type, LLVMMemoryBufferRef *output);

// In loading.c. An object that could not be tagged is known by its address.
struct code_key {
    const void *owner;
    uint64_t value;
};
struct object_tag;
llscope_error *jit_expect_object(struct jit_state *state, const struct object_tag *tag,
                                 const void *untagged);
// The object will be loaded from `untagged`, and the tagged copy is only for a cache.
llscope_error *jit_expect_instead(struct jit_state *state, struct slice tagged,
                                  const void *untagged);
llscope_error *jit_load(struct jit_state *state, const struct bridge_linked_object *object,
                        struct code_key key);
llscope_error *jit_move_code(struct jit_state *state, struct code_key key, uint64_t new_key);
void jit_remove_code(struct jit_state *state, struct code_key key);
void jit_remove_all_code(struct jit_state *state, const void *owner);

// In sections.c. For a linker that tells only where it put the object's sections.
struct placement {
    llscope_section_callback address_of;
    void *user;
    // Either of these tells what the object's external symbols are bound to.
    bool is_relocated;
    LLVMExecutionEngineRef engine;
};
llscope_error *jit_load_sections(struct jit_state *state, struct slice bytes,
                                 struct placement placement, struct code_key key);
