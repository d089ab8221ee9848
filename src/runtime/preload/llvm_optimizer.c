// Stands in for the calls that prepare and run LLVM's optimiser, so that the agent can time them.
#include "runtime/preload/llvm_calls.h"

// A compiler makes the same calls, and is left alone.
static const struct agent *agent_for(const struct llvm_call *call) {
    if (call->llvm->has_jit || call->may_make_jit)
        return llvm_library_agent(call->llvm);
    return NULL;
}

static const struct agent *agent_for_run(const struct llvm_call *call) {
    const struct agent *agent = agent_for(call);
    if (!agent)
        call->llvm->missed_passes = true;
    return agent;
}

// PassBuilder::registerModuleAnalyses(manager) and the like.
static void *register_analyses(const struct llvm_call *call, enum analysis_level level) {
    const struct agent *agent = agent_for(call);
    if (agent)
        agent->prepare_analyses(call->words[0], call->words[1], level);
    return llvm_call_real(call);
}

void *llvm_register_module_analyses(const struct llvm_call *call) {
    return register_analyses(call, OF_MODULES);
}

void *llvm_register_call_graph_analyses(const struct llvm_call *call) {
    return register_analyses(call, OF_CALL_GRAPHS);
}

void *llvm_register_function_analyses(const struct llvm_call *call) {
    return register_analyses(call, OF_FUNCTIONS);
}

void *llvm_register_loop_analyses(const struct llvm_call *call) {
    return register_analyses(call, OF_LOOPS);
}

static void *run_timed(const struct llvm_call *call, struct optimizer_run run) {
    const struct agent *agent = agent_for_run(call);
    if (!agent || !agent->begin_optimizing(run))
        return llvm_call_real(call);
    void *result = llvm_call_real(call);
    agent->end_optimizing();
    return result;
}

// PassManager::run(code, analyses), which returns a class.
void *llvm_run_module_passes(const struct llvm_call *call) {
    return run_timed(call, (struct optimizer_run){.module = call->words[2]});
}

void *llvm_run_function_passes(const struct llvm_call *call) {
    return run_timed(call, (struct optimizer_run){.function = call->words[2]});
}

// LLVMRunPassManager(manager, code) and the like.
void *llvm_run_legacy_module_passes(const struct llvm_call *call) {
    return run_timed(call, (struct optimizer_run){call->words[0], .module = call->words[1]});
}

void *llvm_run_legacy_function_passes(const struct llvm_call *call) {
    return run_timed(call, (struct optimizer_run){call->words[0], .function = call->words[1]});
}

// LLVMRunPasses(code, pipeline, machine, options) takes no callbacks, so the agent does its work.
static void *run_pipeline(const struct llvm_call *call, struct optimizer_run run) {
    const struct agent *agent = agent_for_run(call);
    void *error = NULL;
    if (agent && agent->run_passes(run, call->words[1], call->words[2], call->words[3], &error))
        return error;
    return llvm_call_real(call);
}

void *llvm_run_module_pipeline(const struct llvm_call *call) {
    return run_pipeline(call, (struct optimizer_run){.module = call->words[0]});
}

void *llvm_run_function_pipeline(const struct llvm_call *call) {
    return run_pipeline(call, (struct optimizer_run){.function = call->words[0]});
}
