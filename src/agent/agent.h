// The agent is what the preloaded runtime loads into a program that makes a JIT with a shared LLVM.
// It attaches to that JIT as a host would, and publishes to the arena. Each LLVM needs its own.
#pragma once

#include "jit/jit.h"
#include "runtime/agent.h"

// Set once, before anything else is called.
extern struct agent_services services;
extern struct jit_state agent_state;
// For engines whose code may outlive them, as Mesa's does. The runtime sees when that is unmapped.
extern struct jit_state agent_lasting_state;

// Makes a note of the error, which it consumes and which may be NULL. `loss` starts the sentence.
void agent_admit(const char *topic, const char *loss, llscope_error *error);

// These are the members of `struct agent`. In jits.c:
bool agent_attach_lljit(void *jit);
bool agent_attach_layers(void *compile_layer, void *object_layer);
bool agent_attach_engine(void *engine, bool has_own_memory_manager);
bool agent_has_own_memory_manager(void *builder);
// In optimizer.c:
void agent_prepare_analyses(void *builder, void *manager, enum analysis_level level);
bool agent_begin_optimizing(struct optimizer_run run);
void agent_end_optimizing(void);
bool agent_run_passes(struct optimizer_run run, const char *pipeline, void *machine, void *options,
                      void **error);
