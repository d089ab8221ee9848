// Attaches to a JIT that the program has made, if its code is going to run in this process.
#include "agent/agent.h"

#include "bridge/jit_parts.h"
#include "compiler/describe/target.h"
#include "compiler/driver/ir_file.h"
#include "format/collectors.h"

// The user's word that a JIT with parts of its own runs its code in this process.
#define IN_PROCESS_VARIABLE "LLSCOPE_JIT_IN_PROCESS"

// An object points past the first two words of its class's virtual table. LLVM may have no RTTI.
extern const void *const this_process[] __asm__("_ZTVN4llvm3orc26SelfExecutorProcessControlE");
extern const void *const section_manager[] __asm__("_ZTVN4llvm20SectionMemoryManagerE");

static bool is_exactly(const void *object, const void *const *table) {
    return *(const void *const *const *)object == table + 2;
}

// A probe would crash any other process, and no address there means anything here.
static llscope_error *check_process(bool is_known, const char *part) {
    const char *word = getenv(IN_PROCESS_VARIABLE);
    if (is_known || (word && equal(word, "1")))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "its %s may run the code in another process. If it does not, "
                     "set " IN_PROCESS_VARIABLE "=1",
                     part);
}

static llscope_error *check_executor(void *object_layer) {
    return check_process(is_exactly(bridge_executor_of(object_layer), this_process), "executor");
}

static llscope_error *check_target(const char *triple) {
    if (target_runs_here(triple))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, "it compiles for %s", triple);
}

static void expect_probes(void) {
    // Probes are inline assembly, for which the program may have no parser.
    if (agent_state.settings->collect & COLLECT_COUNTED)
        llvm_initialize();
    services.preload_expect_probes(collectors_gates(agent_state.settings->collect));
}

static llscope_error *attach_lljit(LLVMOrcLLJITRef jit) {
    TRY(check_target(LLVMOrcLLJITGetTripleString(jit)));
    TRY(check_executor(LLVMOrcLLJITGetObjLinkingLayer(jit)));
    expect_probes();
    return jit_attach(&agent_state, jit, false);
}

static llscope_error *attach_layers(void *compile_layer, void *object_layer) {
    TRY(check_executor(object_layer));
    if (!bridge_linking_layer(object_layer))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "it has a linking layer of its own");
    expect_probes();
    return jit_attach_layers(&agent_state, compile_layer, object_layer);
}

static llscope_error *attach_engine(LLVMExecutionEngineRef engine, bool has_own_memory_manager) {
    LLVMTargetMachineRef machine = LLVMGetExecutionEngineTargetMachine(engine);
    if (!machine)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "it is LLVM's interpreter");
    char *triple = LLVMGetTargetMachineTriple(machine);
    llscope_error *error = check_target(triple);
    LLVMDisposeMessage(triple);
    TRY(error);
    TRY(check_process(!has_own_memory_manager, "own memory manager"));
    expect_probes();
    return jit_attach(has_own_memory_manager ? &agent_lasting_state : &agent_state, engine, true);
}

static bool succeeds(llscope_error *error) {
    bool is_attached = !error;
    agent_admit("all",
                "llscope did not attach to one of the JITs, which therefore has no counts, "
                "accesses or pass times",
                error);
    return is_attached;
}

bool agent_attach_lljit(void *jit) {
    return succeeds(attach_lljit(jit));
}

bool agent_attach_layers(void *compile_layer, void *object_layer) {
    return succeeds(attach_layers(compile_layer, object_layer));
}

bool agent_attach_engine(void *engine, bool has_own_memory_manager) {
    return succeeds(attach_engine(engine, has_own_memory_manager));
}

bool agent_has_own_memory_manager(void *builder) {
    const void *manager = bridge_memory_manager_of(builder);
    return manager && !is_exactly(manager, section_manager);
}
