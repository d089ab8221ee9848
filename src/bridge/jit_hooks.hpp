// What the hooks in LLJIT and in MCJIT share.
#pragma once

#include "bridge/orc.h"
#include "bridge/support.hpp"

#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/Object/ObjectFile.h>

#include <vector>

struct bridge_attachment {
    bridge_attachment() = default;
    bridge_attachment(const bridge_attachment &) = delete;
    bridge_attachment &operator=(const bridge_attachment &) = delete;
    virtual ~bridge_attachment() = default;
    virtual bool jit_lives() const = 0;
};

class DyldObserver final : public llvm::JITEventListener {
public:
    explicit DyldObserver(bridge_jit_observer observer) : observer(observer) {}

    void notifyObjectLoaded(ObjectKey key, const llvm::object::ObjectFile &object,
                            const llvm::RuntimeDyld::LoadedObjectInfo &loaded) override {
        std::vector<uint64_t> addresses;
        for (const llvm::object::SectionRef &section : object.sections()) {
            addresses.resize(section.getIndex() + 1);
            addresses.back() = loaded.getSectionLoadAddress(section);
        }
        observer.loaded(observer.user, borrow(object.getData()), addresses.data(), addresses.size(),
                        key);
    }

    void notifyFreeingObject(ObjectKey key) override {
        observer.moved(observer.user, key, 0);
    }

private:
    bridge_jit_observer observer;
};
