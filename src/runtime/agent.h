// All that the preloaded runtime and an agent know of each other. The runtime has no LLVM, and the
// agent no state of the recording. The two come from one build, so none of this is versioned.
#pragma once

#include "format/arena/layout.h"
#include "runtime/jit_code.h"

// The runtime's functions of the same names.
struct agent_services {
    struct arena *arena;
    int32_t (*recorder_thread_offset)(void);
    struct record *(*recorder_new_record)(enum record_kind kind, uint64_t size);
    void (*recorder_ask)(void);
    void (*recorder_note)(const char *topic, const char *text);
    struct jit_code *(*jit_code_add)(struct jit_layout layout, uint64_t *epoch);
    uint64_t (*jit_code_remove)(struct jit_code *code);
    bool (*cfi_next_fde)(struct cfi_span table, const uint8_t **at, struct fde_range *range);
    bool (*cfi_programs)(struct cfi_span table, const uint8_t *fde, struct cfi_span programs[2]);
    void (*library_note)(uintptr_t address);
    void (*preload_expect_probes)(uint32_t gates);
};

enum analysis_level { OF_MODULES, OF_CALL_GRAPHS, OF_FUNCTIONS, OF_LOOPS };

// One run of a pass manager.
struct optimizer_run {
    void *legacy_manager; // NULL for the new one
    void *module, *function;
};

// The pointers are to LLVM's objects. What goes wrong becomes a note, and all are thread-safe.
struct agent {
    const void *llvm; // an address in the LLVM that the loader has bound it to

    // Each is for a JIT that has just been made, and says whether the agent follows it.
    bool (*attach_lljit)(void *jit);
    bool (*attach_layers)(void *compile_layer, void *object_layer);
    bool (*attach_engine)(void *engine, bool has_own_memory_manager);
    // For an EngineBuilder that has yet to make its engine.
    bool (*has_own_memory_manager)(void *builder);

    // Before a PassBuilder registers its analyses with the manager.
    void (*prepare_analyses)(void *builder, void *manager, enum analysis_level level);
    // False, and not to be ended, inside another run on this thread.
    bool (*begin_optimizing)(struct optimizer_run run);
    void (*end_optimizing)(void);
    // Does the work of LLVMRunPasses or its twin for a function, unless it returns false.
    bool (*run_passes)(struct optimizer_run run, const char *pipeline, void *machine, void *options,
                       void **error);
};

// An agent's only export. It may be called any number of times.
typedef const struct agent *agent_starter(const struct agent_services *services);
#define AGENT_STARTER "llscope_start_agent"
