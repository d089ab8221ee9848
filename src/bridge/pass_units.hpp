// Pass callbacks tell the kinds of IR apart by the address of a template's static member. LLVM 19
// leaves each library to instantiate its own, and a hidden copy never equals LLVM's.
#pragma once

#include "bridge/support.hpp"

#include <llvm/ADT/Any.h>
#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Module.h>

#if LLVM_VERSION_MAJOR < 20
#define USE_LLVMS_TYPE_ID(type)                                                                    \
    extern template struct __attribute__((                                                         \
        visibility("default"))) llvm::Any::TypeId<const llvm::type *>
USE_LLVMS_TYPE_ID(Module);
USE_LLVMS_TYPE_ID(Function);
USE_LLVMS_TYPE_ID(Loop);
USE_LLVMS_TYPE_ID(LazyCallGraph::SCC);
#endif
