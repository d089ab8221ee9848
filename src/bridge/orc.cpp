#include "bridge/jit_hooks.hpp"
#include "bridge/private_parts.hpp"

#include <llvm/ExecutionEngine/JITLink/JITLink.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/ObjectTransformLayer.h>
#include <llvm/ExecutionEngine/Orc/RTDyldObjectLinkingLayer.h>

#include <mutex>

using namespace llvm;
using namespace llvm::orc;

namespace {

// The transform layers give no way to run after a host's own transforms, so this wraps the
// compiler.
class ObservedCompiler final : public IRCompileLayer::IRCompiler {
public:
    ObservedCompiler(std::unique_ptr<IRCompiler> inner, bridge_jit_observer observer)
        : IRCompiler(inner->getManglingOptions()), inner(std::move(inner)), observer(observer) {}

    Expected<std::unique_ptr<MemoryBuffer>> operator()(Module &module) override {
        void *state = nullptr;
        if (Error error = unwrap(observer.compiling(observer.user, wrap(&module), &state)))
            return std::move(error);
        auto object = (*inner)(module);
        LLVMMemoryBufferRef tagged = nullptr;
        slice bytes = object ? borrow((*object)->getBuffer()) : slice();
        Error error = unwrap(observer.compiled(observer.user, state, bytes, &tagged));
        if (error || !object)
            return joinErrors(std::move(error), object.takeError());
        std::unique_ptr<MemoryBuffer> unnamed(unwrap(tagged));
        return MemoryBuffer::getMemBufferCopy(unnamed->getBuffer(),
                                              (*object)->getBufferIdentifier());
    }

    std::unique_ptr<IRCompiler> inner;
    const std::shared_ptr<bool> life = std::make_shared<bool>();

private:
    bridge_jit_observer observer;
};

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
    explicit LinkObserver(bridge_jit_observer observer) : observer(observer) {}

    void notifyMaterializing(MaterializationResponsibility &work, jitlink::LinkGraph &,
                             jitlink::JITLinkContext &, MemoryBufferRef object) override {
        std::scoped_lock hold(lock);
        objects[&work] = object.getBuffer();
    }

    void modifyPassConfig(MaterializationResponsibility &work, jitlink::LinkGraph &,
                          jitlink::PassConfiguration &passes) override {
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
        observer.moved(observer.user, key, 0);
        return Error::success();
    }

    void notifyTransferringResources(JITDylib &, ResourceKey to, ResourceKey from) override {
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
    std::mutex lock;
    DenseMap<MaterializationResponsibility *, StringRef> objects;
};

class JitAttachment final : public bridge_attachment {
public:
    JitAttachment(LLJIT &jit, bridge_jit_observer observer)
        : compiler(compiler_of<IRCompileLayer::IRCompiler>(jit.getIRCompileLayer())),
          linker(dyn_cast<ObjectLinkingLayer>(&jit.getObjLinkingLayer())),
          loader(dyn_cast<RTDyldObjectLinkingLayer>(&jit.getObjLinkingLayer())),
          listener(observer) {
        auto made = std::make_unique<LinkObserver>(observer);
        plugin = made.get();
        if (linker)
            linker->addPlugin(std::move(made));
        else if (loader)
            loader->registerJITEventListener(listener);
        // The layer keeps a pointer to the old compiler's options, which the wrapper keeps alive.
        auto wrapper = std::make_unique<ObservedCompiler>(std::move(compiler), observer);
        life = wrapper->life;
        compiler = std::move(wrapper);
    }

    ~JitAttachment() override {
        if (life.expired())
            return;
        compiler = std::move(static_cast<ObservedCompiler &>(*compiler).inner);
        if (linker)
            linker->removePlugin(*plugin);
        else
            loader->unregisterJITEventListener(listener);
    }

    bool jit_lives() const override {
        return !life.expired();
    }

private:
    std::unique_ptr<IRCompileLayer::IRCompiler> &compiler;
    ObjectLinkingLayer *linker;
    RTDyldObjectLinkingLayer *loader;
    LinkObserver *plugin;
    DyldObserver listener;
    std::weak_ptr<bool> life;
};

} // namespace

bool bridge_uses_jitlink(LLVMOrcLLJITRef jit) {
    return isa<ObjectLinkingLayer>(reinterpret_cast<LLJIT *>(jit)->getObjLinkingLayer());
}

bridge_attachment *bridge_observe_jit(LLVMOrcLLJITRef jit, bridge_jit_observer observer) {
    auto &host = *reinterpret_cast<LLJIT *>(jit);
    if (!isa<ObjectLinkingLayer, RTDyldObjectLinkingLayer>(host.getObjLinkingLayer()))
        return nullptr;
    return new JitAttachment(host, observer);
}

bool bridge_is_attached(const bridge_attachment *attachment) {
    return attachment->jit_lives();
}

void bridge_detach(bridge_attachment *attachment) {
    delete attachment;
}
