// What the hooks in ORC and in MCJIT share.
#pragma once

#include "bridge/orc.h"
#include "bridge/support.hpp"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/ObjectFile.h>

#include <vector>

struct bridge_attachment {
    bridge_attachment() = default;
    bridge_attachment(const bridge_attachment &) = delete;
    bridge_attachment &operator=(const bridge_attachment &) = delete;
    virtual ~bridge_attachment() = default;
    virtual bool jit_lives() const = 0;
    virtual void each_symbol(bridge_symbol_visitor *, void *) const {}
    // An engine only removes code as it is destroyed.
    virtual bool has_symbol(const char *, uint64_t) const {
        return false;
    }
};

class DyldObserver final : public llvm::JITEventListener {
public:
    explicit DyldObserver(bridge_jit_observer observer, LLVMExecutionEngineRef engine = nullptr)
        : observer(observer), engine(engine) {}

    void notifyObjectLoaded(ObjectKey key, const llvm::object::ObjectFile &object,
                            const llvm::RuntimeDyld::LoadedObjectInfo &loaded) override {
        std::vector<uint64_t> addresses;
        for (const llvm::object::SectionRef &section : object.sections()) {
            addresses.resize(section.getIndex() + 1);
            addresses.back() = loaded.getSectionLoadAddress(section);
        }
        bridge_loaded_object placed = {borrow(object.getData()), addresses.data(), addresses.size(),
                                       engine};
        observer.loaded(observer.user, &placed, key);
    }

    void notifyFreeingObject(ObjectKey key) override {
        observer.moved(observer.user, key, 0);
    }

private:
    bridge_jit_observer observer;
    LLVMExecutionEngineRef engine;
};

// Null unless the host's cache has an object that the observer takes.
inline std::unique_ptr<llvm::MemoryBuffer>
ask_cache(llvm::ObjectCache *cache, const bridge_jit_observer &observer, bridge_compile &compile) {
    auto object = cache ? cache->getObject(llvm::unwrap(compile.module)) : nullptr;
    if (object && !observer.cached(observer.user, &compile, borrow(object->getBuffer())))
        return nullptr;
    return object;
}

inline void tell_cache(llvm::ObjectCache *cache, const bridge_compile &compile,
                       llvm::StringRef name) {
    std::unique_ptr<llvm::MemoryBuffer> object(llvm::unwrap(compile.to_cache));
    if (cache && object)
        cache->notifyObjectCompiled(llvm::unwrap(compile.module), {object->getBuffer(), name});
}
