// LLVM's three JITs behind one face, for the tests that attach to them.
#pragma once

#include "check.h"

#include "base/text.h"
#include "bridge/ir.h"
#include "llscope/llscope.h"

#include <llvm-c/Core.h>
#include <llvm-c/OrcEE.h>

enum jit_kind { WITH_JITLINK, WITH_RUNTIME_DYLD, WITH_MCJIT, JIT_KINDS };

struct jit {
    LLVMOrcLLJITRef orc;
    LLVMExecutionEngineRef engine;
    LLVMContextRef context; // the engine's
};

#define NO_ERROR(expression)                                                                       \
    do {                                                                                           \
        LLVMErrorRef llvm_error_ = (expression);                                                   \
        if (llvm_error_) {                                                                         \
            fail_msg("%s: %s", #expression, LLVMGetErrorMessage(llvm_error_));                     \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

static inline LLVMModuleRef parse(LLVMContextRef context, const char *ir) {
    char *message = NULL;
    LLVMModuleRef module =
        bridge_parse_ir(context, (struct slice){ir, strlen(ir)}, "module", &message);
    if (!module)
        fail_msg("%s", message);
    return module;
}

static inline LLVMOrcObjectLayerRef make_dyld_layer(void *user, LLVMOrcExecutionSessionRef session,
                                                    const char *triple) {
    (void)user, (void)triple;
    return LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
}

static inline void ignore_error(void *user, LLVMErrorRef error) {
    (void)user;
    LLVMConsumeError(error);
}

static inline struct jit jit_create(enum jit_kind kind) {
    struct jit jit = {0};
    if (kind == WITH_MCJIT) {
        char *message = NULL;
        LLVMLinkInMCJIT();
        jit.context = LLVMContextCreate();
        CHECK(!LLVMCreateMCJITCompilerForModule(&jit.engine, parse(jit.context, ""), NULL, 0,
                                                &message));
        return jit;
    }
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    if (kind == WITH_RUNTIME_DYLD)
        LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, make_dyld_layer, NULL);
    NO_ERROR(LLVMOrcCreateLLJIT(&jit.orc, builder));
    LLVMOrcExecutionSessionSetErrorReporter(LLVMOrcLLJITGetExecutionSession(jit.orc), ignore_error,
                                            NULL);
    return jit;
}

static inline struct jit jit_attached(llscope_session *session, enum jit_kind kind) {
    struct jit jit = jit_create(kind);
    OK(jit.orc ? llscope_attach_lljit(session, jit.orc)
               : llscope_attach_mcjit(session, jit.engine));
    return jit;
}

static inline void jit_dispose(struct jit jit) {
    if (jit.orc) {
        NO_ERROR(LLVMOrcDisposeLLJIT(jit.orc));
        return;
    }
    LLVMDisposeExecutionEngine(jit.engine);
    LLVMContextDispose(jit.context);
}

static inline void jit_add(struct jit jit, const char *ir) {
    if (jit.engine)
        LLVMAddModule(jit.engine, parse(jit.context, ir));
    else
        NO_ERROR(
            LLVMOrcLLJITAddLLVMIRModule(jit.orc, LLVMOrcLLJITGetMainJITDylib(jit.orc),
                                        bridge_thread_safe_module(parse(LLVMContextCreate(), ir))));
}

static inline LLVMOrcResourceTrackerRef jit_add_removable(struct jit jit, const char *ir) {
    LLVMOrcResourceTrackerRef tracker =
        LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit.orc));
    NO_ERROR(LLVMOrcLLJITAddLLVMIRModuleWithRT(
        jit.orc, tracker, bridge_thread_safe_module(parse(LLVMContextCreate(), ir))));
    return tracker;
}

static inline void jit_remove(LLVMOrcResourceTrackerRef tracker) {
    NO_ERROR(LLVMOrcResourceTrackerRemove(tracker));
    LLVMOrcReleaseResourceTracker(tracker);
}

typedef long jit_function(void *);

static inline jit_function *jit_find(struct jit jit, const char *symbol) {
    uint64_t address = jit.engine ? LLVMGetFunctionAddress(jit.engine, symbol) : 0;
    if (jit.orc)
        NO_ERROR(LLVMOrcLLJITLookup(jit.orc, &address, symbol));
    CHECK(address);
    return (jit_function *)address;
}

// Has an LLJIT that llscope is not attached to load the object, with the key 1.
static inline llscope_error *jit_load_code(struct jit jit, const llscope_code *code) {
    NO_ERROR(LLVMOrcLLJITAddObjectFile(
        jit.orc, LLVMOrcLLJITGetMainJITDylib(jit.orc),
        LLVMCreateMemoryBufferWithMemoryRangeCopy(code->object, code->object_size, "object")));
    uint64_t addresses[16];
    CHECK(code->anchor_count <= LENGTH(addresses));
    for (size_t i = 0; i < code->anchor_count; i++)
        NO_ERROR(LLVMOrcLLJITLookup(jit.orc, &addresses[i], code->anchors[i]));
    return llscope_code_loaded(code, addresses, 1);
}

static inline llscope_session *session_with(llscope_session_options options) {
    llscope_session *session = NULL;
    options.size = sizeof options;
    OK(llscope_session_create(&options, &session));
    return session;
}

static inline void add_jit_name(void *user, const llscope_trace_frame *frame) {
    if (!frame->library && frame->kind != LLSCOPE_FRAME_GAP)
        text_printf(user, "%s%s ", frame->name ? frame->name : "?", frame->frame_bytes ? "+" : "");
}
