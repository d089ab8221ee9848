// The start and end of every pass, in the optimiser and in code generation.
#pragma once

#include "bridge/api.h"

#include <llvm-c/Error.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>

enum bridge_pass_kind { BRIDGE_TRANSFORM, BRIDGE_ANALYSIS, BRIDGE_LEGACY };

struct bridge_pass {
    struct slice name; // static text, unless the pass is a legacy one
    enum bridge_pass_kind kind;
    uint32_t memo; // the observer's, kept between a legacy pass's runs; 0 at first
};

// What a pass runs on: some functions, or without any the whole module.
struct bridge_pass_input {
    LLVMModuleRef module;
    const LLVMValueRef *functions;
    size_t function_count;
    bool replaceable; // the pass may delete the functions, or make others of their names
    uint32_t memo;    // the observer's, kept while legacy passes follow on one function; 0 at first
    const void *machine_code; // for bridge_count_instructions
    bool is_loop;             // only one loop of the function
};

// Times are those of clock_ns.
struct bridge_pass_observer {
    void *user;
    // `now` is 0 when the bridge has not read the clock.
    void (*begin)(void *user, struct bridge_pass *pass, struct bridge_pass_input *input,
                  uint64_t now);
    void (*end)(void *user, bool changed, uint64_t now);
    // A legacy pass's work on a module, known only afterwards: a run, or else its finalisation.
    void (*worked)(void *user, struct bridge_pass *pass, bool run, uint64_t start, uint64_t end);
    // A legacy manager's passes, before any has run. A manager among them has a null name.
    void (*meet)(void *user, struct bridge_pass *passes, size_t count);
};

// Hooks an llvm::PassInstrumentationCallbacks.
BRIDGE_API void bridge_observe_passes(void *callbacks, struct bridge_pass_observer observer);

enum bridge_analysis_level {
    BRIDGE_OF_MODULES,
    BRIDGE_OF_CALL_GRAPHS,
    BRIDGE_OF_FUNCTIONS,
    BRIDGE_OF_LOOPS
};

// For an llvm::PassBuilder that is about to register its analyses with this manager. Hooks the
// builder's callbacks unless that has been done, or gives the manager some if the builder has none.
// The observer must always be the same.
BRIDGE_API void bridge_observe_builder(void *builder, void *manager,
                                       enum bridge_analysis_level level,
                                       struct bridge_pass_observer observer);

struct bridge_pipeline {
    const char *text;
    LLVMTargetMachineRef machine;
    LLVMPassBuilderOptionsRef options;
    const char *const *plugins; // their paths
    size_t plugin_count;
    LLVMValueRef function; // to run on instead of the whole module, or NULL
};

// False for an LLVM whose layout of the options is not known, where running passes is an error.
BRIDGE_API bool bridge_can_read_options(LLVMPassBuilderOptionsRef options);

// LLVMRunPasses, observed unless the observer is empty.
BRIDGE_API LLVMErrorRef bridge_run_passes(LLVMModuleRef module,
                                          const struct bridge_pipeline *pipeline,
                                          struct bridge_pass_observer observer);

// The pipeline with all its passes spelled out, and the name that it has for a pass of this class,
// which is empty if there is none, as always in LLVM 18. Both are for LLVMDisposeMessage.
BRIDGE_API LLVMErrorRef bridge_spell_pipeline(const struct bridge_pipeline *pipeline,
                                              const char *pass_class, char **text, char **name);

// The function's IR instructions, and its machine instructions while it has any.
BRIDGE_API uint64_t bridge_count_instructions(LLVMValueRef function, const void *machine_code);

// The legacy pass manager, which generates code, has no callbacks. Markers between its passes
// stand in for them.
typedef struct bridge_markers bridge_markers;
BRIDGE_API bridge_markers *bridge_markers_create(struct bridge_pass_observer observer);
// Takes the markers out again. Returns whether they were ever in a manager.
BRIDGE_API bool bridge_markers_destroy(bridge_markers *markers);
// For a manager that is not running, and that outlives the markers.
BRIDGE_API void bridge_markers_insert(bridge_markers *markers, LLVMPassManagerRef manager);
// For a manager that LLVM keeps to itself: call this from a codegen observer's `poll`. The markers
// go in as it starts on its first function, and come out as it finishes.
BRIDGE_API void bridge_markers_seek(bridge_markers *markers);
