#include "bridge/private_jit.hpp"

#include "bridge/private_access.hpp"
#include "bridge/vtable_copy.hpp"

using namespace llvm;
using namespace llvm::orc;

namespace {

EXPOSE(SimpleCache, &SimpleCompiler::ObjCache);
EXPOSE(ConcurrentCache, &ConcurrentIRCompiler::ObjCache);
EXPOSE(Dylibs, &ExecutionSession::JDs);
EXPOSE(Symbols, &JITDylib::Symbols);
EXPOSE(MemoryMaker, &RTDyldObjectLinkingLayer::GetMemoryManager);
EXPOSE(EngineMemory, &EngineBuilder::MemMgr);

// MCJIT is declared in no header, and its cache has no getter. The setter only takes a lock and
// stores, so it can show the place in a block of zeros, where the lock is a free one.
ObjectCache *const *find_cache(const ExecutionEngine &mcjit) {
    static const size_t index = [&] {
        std::vector<void *> blank(4096);
        auto *set = reinterpret_cast<void (*)(void *, void *)>(
            vtable_of(&mcjit)[slot_of(&ExecutionEngine::setObjectCache)]);
        set(static_cast<void *>(blank.data()), &blank);
        return static_cast<size_t>(llvm::find(blank, &blank) - blank.begin());
    }();
    return reinterpret_cast<ObjectCache *const *>(&mcjit) + index;
}

} // namespace

ObjectCache *cache_of(const SimpleCompiler &compiler) {
    return compiler.*member(SimpleCache());
}

ObjectCache *cache_of(const ConcurrentIRCompiler &compiler) {
    return compiler.*member(ConcurrentCache());
}

ObjectCache *cache_of(const ExecutionEngine &mcjit) {
    return *find_cache(mcjit);
}

const MCJITMemoryManager *memory_manager_of(const EngineBuilder &builder) {
    return (builder.*member(EngineMemory())).get();
}

// They come just before the cache.
ArrayRef<std::unique_ptr<object::ObjectFile>> loaded_objects(const ExecutionEngine &mcjit) {
    using Objects = SmallVector<std::unique_ptr<object::ObjectFile>, 2>;
    return reinterpret_cast<const Objects *>(find_cache(mcjit))[-1];
}

std::vector<std::pair<SymbolStringPtr, uint64_t>> ready_symbols(ExecutionSession &session) {
    return session.runSessionLocked([&] {
        std::vector<std::pair<SymbolStringPtr, uint64_t>> symbols;
        for (const auto &dylib : session.*member(Dylibs()))
            for (const auto &[name, entry] : *dylib.*member(Symbols()))
                if (entry.getState() == SymbolState::Ready)
                    symbols.emplace_back(name, entry.getAddress().getValue());
        return symbols;
    });
}

bool defines(ExecutionSession &session, const SymbolStringPtr &name, uint64_t address) {
    return session.runSessionLocked([&] {
        return any_of(session.*member(Dylibs()), [&](const auto &dylib) {
            const auto &symbols = *dylib.*member(Symbols());
            auto found = symbols.find(name);
            return found != symbols.end() && found->second.getAddress().getValue() == address;
        });
    });
}

// A destructor has no pointer, but this function is declared next.
size_t deleting_slot_of_engines() {
    return slot_of(&ExecutionEngine::addModule) - 1;
}

// No pointer can name a member that is a reference. It is the first of two.
ObjectLayer &layer_below(ObjectTransformLayer &layer) {
    static_assert(sizeof layer == sizeof(ObjectLayer) + sizeof(void *) +
                                      sizeof(ObjectTransformLayer::TransformFunction));
    return **reinterpret_cast<ObjectLayer **>(reinterpret_cast<char *>(&layer) +
                                              sizeof(ObjectLayer));
}

RTDyldObjectLinkingLayer::GetMemoryManagerFunction &
memory_maker_of(RTDyldObjectLinkingLayer &layer) {
    return layer.*member(MemoryMaker());
}
