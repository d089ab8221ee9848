// As private_parts.hpp, for LLVM's JITs.
#pragma once

#include <llvm/ExecutionEngine/ExecutionEngine.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/ObjectTransformLayer.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>

// The host's object cache, or null.
llvm::ObjectCache *cache_of(const llvm::orc::SimpleCompiler &compiler);
llvm::ObjectCache *cache_of(const llvm::orc::ConcurrentIRCompiler &compiler);
llvm::ObjectCache *cache_of(const llvm::ExecutionEngine &mcjit);

// Null unless the host has given it one.
const llvm::MCJITMemoryManager *memory_manager_of(const llvm::EngineBuilder &builder);

llvm::ArrayRef<std::unique_ptr<llvm::object::ObjectFile>>
loaded_objects(const llvm::ExecutionEngine &mcjit);

// Both look in all the session's dylibs, and materialise nothing.
std::vector<std::pair<llvm::orc::SymbolStringPtr, uint64_t>>
ready_symbols(llvm::orc::ExecutionSession &session);
bool defines(llvm::orc::ExecutionSession &session, const llvm::orc::SymbolStringPtr &name,
             uint64_t address);

// Where an engine's vtable has the destructor that `delete` calls.
size_t deleting_slot_of_engines();

llvm::orc::ObjectLayer &layer_below(llvm::orc::ObjectTransformLayer &layer);

llvm::orc::RTDyldObjectLinkingLayer::GetMemoryManagerFunction &
memory_maker_of(llvm::orc::RTDyldObjectLinkingLayer &layer);
