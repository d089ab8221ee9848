// Tells debuggers and profilers about JIT code.
#pragma once

#include "base/error.h"
#include "bridge/orc.h"

struct gdb_entry;

llscope_error *gdb_register(const struct bridge_linked_object *object, struct gdb_entry **entry);
// Accepts NULL.
void gdb_unregister(struct gdb_entry *entry);

// Makes this process's perf map and jitdump file, with no code in them yet.
llscope_error *perf_start(void);
// Appends to this process's perf map and jitdump file. The object must be relocated.
llscope_error *perf_register(const struct bridge_linked_object *object);

// perf maps each function's unwind table right after its code, so functions need this much between
// them.
#define PERF_GAP_BYTES "1024"
