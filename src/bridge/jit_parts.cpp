#include "bridge/jit_parts.h"
#include "bridge/private_jit.hpp"

#include <llvm/ExecutionEngine/Orc/ExecutorProcessControl.h>
#include <llvm/ExecutionEngine/Orc/Layer.h>

using namespace llvm;

const void *bridge_executor_of(void *object_layer) {
    return &static_cast<orc::ObjectLayer *>(object_layer)
                ->getExecutionSession()
                .getExecutorProcessControl();
}

const void *bridge_memory_manager_of(void *builder) {
    return memory_manager_of(*static_cast<EngineBuilder *>(builder));
}
