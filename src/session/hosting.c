// The public functions of jit.h, compile.h and remarks.h. Those that may load code first start the
// recording.
#include "session/session.h"

#include "compiler/describe/exact_frames.h"
#include "compiler/driver/clang.h"
#include "compiler/driver/llvm_version.h"
#include "compiler/remarks/listener.h"
#include "jit/tag.h"

// What is attached has a vtable of llscope's, which does not tell its maker.
static llscope_error *check_attachable(llscope_session *session, const void *object) {
    TRY(jit_check_unattached(&session->jit, object));
    return llvm_check_maker(object);
}

static llscope_error *finish_attaching(llscope_session *session, const void *jit) {
    llscope_error *error = jit_take_earlier_code(&session->jit, jit);
    if (error) {
        jit_detach(&session->jit, jit);
        return error;
    }
    // A child that has compiled files and now attaches a JIT is about to run them.
    if (!session_has_reader(session) && session->view.arena->units) {
        session->view.arena->code_is_final = true;
        arena_ring(session->view.arena);
    }
    return NULL;
}

static llscope_error *attach(llscope_session *session, void *jit, bool is_engine) {
    REQUIRE(session && jit);
    TRY(is_engine ? check_attachable(session, jit) : llvm_check_maker(jit));
    TRY(session_start_recording(session));
    TRY(jit_attach(&session->jit, jit, is_engine));
    return finish_attaching(session, jit);
}

llscope_error *llscope_attach_orc(llscope_session *session, llscope_compile_layer *compile_layer,
                                  LLVMOrcObjectLayerRef object_layer) {
    REQUIRE(session && compile_layer && object_layer);
    TRY(check_attachable(session, compile_layer));
    TRY(llvm_check_maker(object_layer));
    TRY(session_start_recording(session));
    TRY(jit_attach_layers(&session->jit, compile_layer, object_layer));
    return finish_attaching(session, compile_layer);
}

llscope_error *llscope_attach_lljit(llscope_session *session, LLVMOrcLLJITRef jit) {
    return attach(session, jit, false);
}

llscope_error *llscope_attach_mcjit(llscope_session *session, LLVMExecutionEngineRef engine) {
    return attach(session, engine, true);
}

llscope_error *llscope_detach(llscope_session *session, const void *jit) {
    REQUIRE(session && jit);
    return jit_detach(&session->jit, jit)
               ? NULL
               : error_new(LLSCOPE_ERROR_NOT_FOUND, "the JIT is not attached to this session");
}

llscope_error *llscope_session_emit(llscope_session *session, LLVMTargetMachineRef machine,
                                    LLVMModuleRef module, LLVMCodeGenFileType type,
                                    LLVMMemoryBufferRef *output) {
    REQUIRE(session && machine && module && output);
    TRY(llvm_check_maker(machine));
    TRY(llvm_check_module(module));
    return jit_emit(&session->jit, machine, module, type, output);
}

llscope_error *llscope_object_loaded(llscope_session *session, const void *object, size_t size,
                                     llscope_section_callback address_of, void *user,
                                     uint64_t key) {
    REQUIRE(session && object && address_of && key);
    TRY(session_start_recording(session));
    return jit_load_sections(&session->jit, (struct slice){object, size},
                             (struct placement){address_of, user}, (struct code_key){NULL, key});
}

llscope_error *llscope_object_removed(llscope_session *session, uint64_t key) {
    REQUIRE(session && key);
    jit_remove_code(&session->jit, (struct code_key){NULL, key});
    return NULL;
}

llscope_error *llscope_compile_files(llscope_session *session,
                                     const llscope_compile_options *options,
                                     const char *const *paths, size_t count,
                                     LLVMOrcThreadSafeModuleRef *modules) {
    REQUIRE(session && paths);
    if (modules && !session->view.arena->of_builds)
        TRY(session_reserve_recorder(session));
    return jit_compile_files(&session->jit, options, paths, count, modules);
}

int llscope_can_compile(const char *path) {
    return path && language_of(path) != LANGUAGE_NONE;
}

llscope_error *llscope_compilation_begin(llscope_session *session, LLVMModuleRef module,
                                         llscope_compilation **compilation) {
    REQUIRE(session && module && compilation);
    TRY(llvm_check_module(module));
    TRY(session_start_recording(session));
    return compilation_begin(&session->jit, module, false, compilation);
}

llscope_error *llscope_compilation_end(llscope_compilation *compilation, const void *object,
                                       size_t size, LLVMMemoryBufferRef *tagged) {
    REQUIRE(compilation);
    llscope_error *error =
        compilation_end(compilation, (struct slice){tagged ? object : NULL, size}, tagged);
    TRY(error);
    REQUIRE(tagged || !object);
    return NULL;
}

int llscope_can_cache(LLVMModuleRef module) {
    if (!module)
        return false;
    llscope_error *error = llvm_check_module(module);
    bool can = !error && !tag_module_has_mark(module);
    llscope_error_destroy(error);
    return can;
}

llscope_error *llscope_session_on_frame(llscope_session *session, llscope_frame_callback callback,
                                        void *user) {
    REQUIRE(session && (session->settings.collect & LLSCOPE_COLLECT_FRAMES));
    session->settings.on_frame = callback;
    session->settings.on_frame_user = user;
    return NULL;
}

llscope_error *llscope_keep_exact_frames(LLVMModuleRef module) {
    REQUIRE(module);
    TRY(llvm_check_module(module));
    ir_keep_exact_frames(module);
    return NULL;
}

llscope_error *llscope_remarks_begin(LLVMModuleRef module, llscope_listener **listener) {
    REQUIRE(module && listener);
    TRY(llvm_check_module(module));
    return listener_begin(module, listener);
}

llscope_error *llscope_remarks_end(llscope_listener *listener) {
    REQUIRE(listener);
    return listener_end(listener, TO_CODE);
}
