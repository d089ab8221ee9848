// The runtime as a library of its own, which `llscope record` preloads into every program.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Joins the recording that the environment names, once. False when there is none.
bool preload_attach(void);
// Call this just before `main`, in a process that has joined.
void preload_reach_main(void);
// Call this before code runs whose probes these GATE_ flags turn on.
void preload_expect_probes(uint32_t gates);
