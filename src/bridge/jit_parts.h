// The parts of a JIT that decide where its code runs. Each points to an object with a virtual
// table.
#pragma once

#include "bridge/api.h"

// The ExecutorProcessControl of an ObjectLayer's session.
BRIDGE_API const void *bridge_executor_of(void *object_layer);
// The memory manager that an EngineBuilder has been given, or NULL.
BRIDGE_API const void *bridge_memory_manager_of(void *builder);
