// Makes an ORC JIT that no agent follows register its code with gdb, which gives that code its
// names. It needs only LLVM's C API. A host that then asks for the same is not served twice.
#include "runtime/preload/llvm_calls.h"

#include "runtime/hooks.h"
#include "runtime/preload/llvm_listener.h"
#include "runtime/recorder.h"

#include <stdio.h>

// The latest LLJITs whose JITLink has been served. A host asks soon after it has made one.
enum { REMEMBERED = 64 };
static const void *_Atomic served[REMEMBERED];
static _Atomic size_t served_count;

// The layer that was last given gdb's listener on this thread, by the host or here.
static THREAD_LOCAL const void *last_listened;

static bool was_served(const void *jit) {
    for (size_t i = 0; i < REMEMBERED; i++)
        if (served[i] == jit)
            return true;
    return false;
}

// For a JIT that is new, and may have the address of an earlier one.
static void forget(const void *jit) {
    for (size_t i = 0; i < REMEMBERED; i++)
        atomic_compare_exchange_strong(&served[i], &(const void *){jit}, NULL);
}

static void admit_failure(const struct llvm_library *llvm, const char *reason) {
    char note[1024];
    snprintf(note, sizeof note,
             "Some JIT code may have no names, because %.256s could not be made to register it "
             "with gdb: %.512s.",
             llvm->file->l_name, reason);
    recorder_note("all", note);
}

static void serve_loader(const struct llvm_library *llvm, void *layer) {
    if (!llvm_listener_add(llvm, layer))
        admit_failure(llvm, "llscope could not add a listener to its linking layer");
    last_listened = layer;
}

static void serve_linker(const struct llvm_library *llvm, void *jit) {
    void *(*enable)(void *jit) = llvm_library_find(llvm, "LLVMOrcLLJITEnableDebugSupport");
    char *(*take_message)(void *error) = llvm_library_find(llvm, "LLVMGetErrorMessage");
    void (*dispose)(char *message) = llvm_library_find(llvm, "LLVMDisposeErrorMessage");
    if (!enable || !take_message || !dispose) {
        admit_failure(llvm, "its C API has no way to ask JITLink for that");
        return;
    }
    void *error = enable(jit);
    if (!error) {
        served[served_count++ % REMEMBERED] = jit;
        return;
    }
    char *message = take_message(error);
    admit_failure(llvm, message);
    dispose(message);
}

// An object points past the first two words of its class's virtual table.
static bool is_loader(const struct llvm_library *llvm, const void *layer) {
    void **table = (void **)llvm_library_find(llvm, "_ZTVN4llvm3orc24RTDyldObjectLinkingLayerE");
    return table && *(void **const *)layer == table + 2;
}

void llvm_debugger_begin_lljit(void) {
    last_listened = NULL;
}

void llvm_debugger_end_lljit(const struct llvm_call *call, void *jit, bool is_followed) {
    forget(jit);
    void *(*layer_of)(void *jit) = llvm_library_find(call->llvm, "LLVMOrcLLJITGetObjLinkingLayer");
    void *layer = layer_of ? layer_of(jit) : NULL;
    if (is_followed)
        llvm_listener_mute(layer);
    if (is_followed || (last_listened && (!layer || layer == last_listened)))
        return;
    if (layer && is_loader(call->llvm, layer))
        serve_loader(call->llvm, layer);
    else
        serve_linker(call->llvm, jit);
}

// An agent may never learn of it: the host may make its objects without a compile layer.
static void meet_loader(const struct llvm_call *call, void *layer) {
    llvm_library_agent_for_jit(call->llvm);
    serve_loader(call->llvm, layer);
}

// If the constructor inside it has come here too, the layer has been served.
void *llvm_create_loader(const struct llvm_call *call) {
    last_listened = NULL;
    void *layer = llvm_call_real(call);
    if (layer != last_listened)
        meet_loader(call, layer);
    return layer;
}

void *llvm_construct_loader(const struct llvm_call *call) {
    void *result = llvm_call_real(call);
    meet_loader(call, call->words[0]);
    return result;
}

// registerJITEventListener(listener)
void *llvm_add_listener(const struct llvm_call *call) {
    if (llvm_listener_is_for_gdb(call->llvm, call->words[1])) {
        last_listened = call->words[0];
        llvm_listener_mute(call->words[0]);
    }
    return llvm_call_real(call);
}

// enableDebuggerSupport(jit), which returns an llvm::Error.
void *llvm_enable_debugger(const struct llvm_call *call) {
    if (!was_served(call->words[1]))
        return llvm_call_real(call);
    *(void **)call->words[0] = NULL;
    return call->words[0];
}

void *llvm_enable_debugger_in_c(const struct llvm_call *call) {
    return was_served(call->words[0]) ? NULL : llvm_call_real(call);
}
