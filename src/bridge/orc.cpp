// The hooks in ORC's linking layers.
#include "bridge/jit_hooks.hpp"
#include "bridge/private_jit.hpp"
#include "bridge/vtable_copy.hpp"

#include <llvm/ExecutionEngine/JITLink/JITLink.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/ObjectTransformLayer.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>

#include <mutex>

using namespace llvm;
using namespace llvm::orc;

namespace {

StringRef name_of(const jitlink::Symbol &symbol) {
#if LLVM_VERSION_MAJOR >= 20
    return *symbol.getName();
#else
    return symbol.getName();
#endif
}

// Code refers to a static by its section, so the linker would drop the symbol that names it.
Error keep_local_symbols(jitlink::LinkGraph &graph) {
    for (jitlink::Symbol *symbol : graph.defined_symbols())
        if (symbol->hasName() && symbol->getSize() && symbol->getScope() == jitlink::Scope::Local)
            symbol->setLive(true);
    return Error::success();
}

class LinkObserver final : public ObjectLinkingLayer::Plugin {
public:
    LinkObserver(bridge_jit_observer observer, std::shared_ptr<bool> life)
        : observer(observer), life(std::move(life)) {}

    // LLVM 18 cannot remove a plugin.
    void retire() {
        observer = {};
    }

    void notifyMaterializing(MaterializationResponsibility &work, jitlink::LinkGraph &,
                             jitlink::JITLinkContext &, MemoryBufferRef object) override {
        std::scoped_lock hold(lock);
        if (observer.user)
            objects[&work] = object.getBuffer();
    }

    void modifyPassConfig(MaterializationResponsibility &work, jitlink::LinkGraph &,
                          jitlink::PassConfiguration &passes) override {
        if (!observer.user)
            return;
        passes.PrePrunePasses.emplace_back(keep_local_symbols);
        // First, because the target's own pass turns stubs into direct calls by their addresses.
        passes.PreFixupPasses.insert(passes.PreFixupPasses.begin(),
                                     [this](jitlink::LinkGraph &graph) { return redirect(graph); });
        passes.PostFixupPasses.emplace_back(
            [this, &work](jitlink::LinkGraph &graph) { return report(work, graph); });
    }

    Error notifyFailed(MaterializationResponsibility &work) override {
        take_object(work);
        return Error::success();
    }

    Error notifyRemovingResources(JITDylib &, ResourceKey key) override {
        if (observer.user)
            observer.moved(observer.user, key, 0);
        return Error::success();
    }

    void notifyTransferringResources(JITDylib &, ResourceKey to, ResourceKey from) override {
        if (observer.user)
            observer.moved(observer.user, from, to);
    }

private:
    StringRef take_object(MaterializationResponsibility &work) {
        std::scoped_lock hold(lock);
        StringRef object = objects.lookup(&work);
        objects.erase(&work);
        return object;
    }

    Error redirect(jitlink::LinkGraph &graph) const {
        for (jitlink::Symbol *symbol : graph.external_symbols())
            symbol->getAddressable().setAddress(
                ExecutorAddr(observer.redirect(observer.user, symbol->getAddress().getValue())));
        return Error::success();
    }

    Error report(MaterializationResponsibility &work, jitlink::LinkGraph &graph) {
        std::vector<bridge_linked_symbol> symbols;
        for (const jitlink::Symbol *symbol : graph.defined_symbols()) {
            MemProt access = symbol->getBlock().getSection().getMemProt();
            if (symbol->hasName() && symbol->getSize())
                symbols.push_back({borrow(name_of(*symbol)), symbol->getAddress().getValue(),
                                   symbol->getSize(), (access & MemProt::Exec) != MemProt::None,
                                   false});
        }
        for (const jitlink::Symbol *symbol : graph.external_symbols())
            symbols.push_back(
                {borrow(name_of(*symbol)), symbol->getAddress().getValue(), 0, false, true});
        bridge_linked_object object = {borrow(take_object(work)), symbols.data(), symbols.size(), 0,
                                       0};
        if (const jitlink::Section *section = graph.findSectionByName(".eh_frame")) {
            jitlink::SectionRange range(*section);
            object.eh_frame = range.getStart().getValue();
            object.eh_frame_size = range.getSize();
        }
        ResourceKey key = 0;
        if (Error error = work.withResourceKeyDo([&](ResourceKey found) { key = found; }))
            return error;
        return unwrap(observer.linked(observer.user, &object, key));
    }

    bridge_jit_observer observer;
    std::shared_ptr<bool> life;
    std::mutex lock;
    DenseMap<MaterializationResponsibility *, StringRef> objects;
};

class LinkingAttachment : public bridge_attachment {
public:
    explicit LinkingAttachment(ExecutionSession &execution) : execution(execution) {}

    void each_symbol(bridge_symbol_visitor *visit, void *user) const override {
        for (const auto &[name, address] : ready_symbols(execution))
            visit(user, borrow(*name), address);
    }

    bool has_symbol(const char *name, uint64_t address) const override {
        return defines(execution, execution.intern(name), address);
    }

private:
    ExecutionSession &execution;
};

class JitLinkAttachment final : public LinkingAttachment {
public:
    JitLinkAttachment(ObjectLinkingLayer &layer, bridge_jit_observer observer)
        : LinkingAttachment(layer.getExecutionSession()), layer(layer) {
        auto held = std::make_shared<bool>();
        auto made = std::make_unique<LinkObserver>(observer, held);
        life = held;
        plugin = made.get();
        layer.addPlugin(std::move(made));
    }

    ~JitLinkAttachment() override {
        if (life.expired())
            return;
        plugin->retire();
#if LLVM_VERSION_MAJOR >= 19
        layer.removePlugin(*plugin);
#endif
    }

    bool jit_lives() const override {
        return !life.expired();
    }

private:
    [[maybe_unused]] ObjectLinkingLayer &layer;
    LinkObserver *plugin;
    std::weak_ptr<bool> life;
};

// The layer says nothing when it is destroyed, but its function for memory managers goes with it.
class DyldAttachment final : public LinkingAttachment {
public:
    DyldAttachment(RTDyldObjectLinkingLayer &layer, bridge_jit_observer observer)
        : LinkingAttachment(layer.getExecutionSession()), layer(layer), listener(observer) {
        auto held = std::make_shared<Maker>(std::move(memory_maker_of(layer)));
        maker = held;
        memory_maker_of(layer) = [held](const auto &...object) { return (*held)(object...); };
        layer.registerJITEventListener(listener);
    }

    ~DyldAttachment() override {
        auto held = maker.lock();
        if (!held)
            return;
        layer.unregisterJITEventListener(listener);
        memory_maker_of(layer) = std::move(*held);
    }

    bool jit_lives() const override {
        return !maker.expired();
    }

private:
    using Maker = RTDyldObjectLinkingLayer::GetMemoryManagerFunction;

    RTDyldObjectLinkingLayer &layer;
    DyldObserver listener;
    std::weak_ptr<Maker> maker;
};

ObjectLayer *unwrap_layer(LLVMOrcObjectLayerRef layer) {
    return reinterpret_cast<ObjectLayer *>(layer);
}

} // namespace

LLVMOrcObjectLayerRef bridge_linking_layer(LLVMOrcObjectLayerRef given) {
    ObjectLayer *layer = unwrap_layer(given);
    while (auto *transforming = dyn_cast<ObjectTransformLayer>(layer))
        layer = &layer_below(*transforming);
    return isa<ObjectLinkingLayer, RTDyldObjectLinkingLayer>(layer)
               ? reinterpret_cast<LLVMOrcObjectLayerRef>(layer)
               : nullptr;
}

bool bridge_uses_jitlink(LLVMOrcObjectLayerRef linking_layer) {
    return isa<ObjectLinkingLayer>(unwrap_layer(linking_layer));
}

bridge_attachment *bridge_observe_linking(LLVMOrcObjectLayerRef linking_layer,
                                          bridge_jit_observer observer) {
    ObjectLayer *layer = unwrap_layer(linking_layer);
    if (auto *linker = dyn_cast<ObjectLinkingLayer>(layer))
        return new JitLinkAttachment(*linker, observer);
    return new DyldAttachment(*cast<RTDyldObjectLinkingLayer>(layer), observer);
}

bool bridge_has_hooks(const void *observed) {
    return has_vtable_copy(observed);
}

void bridge_each_symbol(const bridge_attachment *attachment, bridge_symbol_visitor *visit,
                        void *user) {
    attachment->each_symbol(visit, user);
}

bool bridge_has_symbol(const bridge_attachment *attachment, const char *name, uint64_t address) {
    return attachment->has_symbol(name, address);
}

bool bridge_is_attached(const bridge_attachment *attachment) {
    return attachment->jit_lives();
}

void bridge_detach(bridge_attachment *attachment) {
    delete attachment;
}
