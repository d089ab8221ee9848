// Stands in for the calls that make a JIT, and hands each new JIT to the agent.
#include "runtime/preload/llvm_calls.h"

#include "runtime/hooks.h"
#include "runtime/preload/llvm_listener.h"
#include "runtime/recorder.h"

// An LLVM that does not bind its functions within itself also brings its own calls here.
static THREAD_LOCAL bool is_making;

static const struct agent *agent_for(const struct llvm_call *call) {
    const struct agent *agent = llvm_library_agent_for_jit(call->llvm);
    if (agent && call->llvm->missed_passes)
        recorder_note("passes", "The program optimised some code before it made its JIT. The times "
                                "of those passes are missing.");
    return agent;
}

static void *make(const struct llvm_call *call) {
    is_making = true;
    void *result = llvm_call_real(call);
    is_making = false;
    return result;
}

static void follow_lljit(const struct llvm_call *call, const struct agent *agent, void *jit) {
    if (jit)
        llvm_debugger_end_lljit(call, jit, agent && agent->attach_lljit(jit));
}

// LLJIT(builder, error). An llvm::Error is a pointer, whose lowest bit may say that it is
// unchecked.
void *llvm_construct_lljit(const struct llvm_call *call) {
    if (is_making)
        return llvm_call_real(call);
    const struct agent *agent = agent_for(call);
    llvm_debugger_begin_lljit();
    void *result = make(call);
    follow_lljit(call, agent, *(const uintptr_t *)call->words[2] >> 1 ? NULL : call->words[0]);
    return result;
}

// LLVMOrcCreateLLJIT(&jit, builder)
void *llvm_create_lljit(const struct llvm_call *call) {
    if (is_making)
        return llvm_call_real(call);
    const struct agent *agent = agent_for(call);
    llvm_debugger_begin_lljit();
    void *error = make(call);
    follow_lljit(call, agent, error ? NULL : *(void **)call->words[0]);
    return error;
}

// IRCompileLayer(session, object_layer, compiler)
void *llvm_construct_compile_layer(const struct llvm_call *call) {
    if (is_making)
        return llvm_call_real(call);
    const struct agent *agent = agent_for(call);
    void *result = make(call);
    if (agent && agent->attach_layers(call->words[0], call->words[2]))
        llvm_listener_mute(call->words[2]);
    return result;
}

// EngineBuilder::create(machine). MCJIT always registers its code with gdb.
void *llvm_build_engine(const struct llvm_call *call) {
    if (is_making)
        return llvm_call_real(call);
    const struct agent *agent = agent_for(call);
    bool has_own_manager = agent && agent->has_own_memory_manager(call->words[0]);
    void *engine = make(call);
    if (agent && engine)
        agent->attach_engine(engine, has_own_manager);
    return engine;
}

// LLVMCreateMCJITCompilerForModule(&engine, ...) and the like, which return an int. The C API has
// no way to move code to another process, whatever the memory manager.
void *llvm_create_engine(const struct llvm_call *call) {
    if (is_making)
        return llvm_call_real(call);
    const struct agent *agent = agent_for(call);
    void *failed = make(call);
    if (agent && !(int)(uintptr_t)failed)
        agent->attach_engine(*(void **)call->words[0], false);
    return failed;
}
