// The hooks in MCJIT. It asks its cache just before it compiles a module and tells it just after,
// under its lock. So the hooks are its cache, and stand in front of the host's.
#include "bridge/jit_hooks.hpp"
#include "bridge/private_jit.hpp"
#include "bridge/vtable_copy.hpp"

#include <llvm/ExecutionEngine/ExecutionEngine.h>

#include <atomic>

using namespace llvm;

namespace {

class EngineAttachment final : public bridge_attachment, ObjectCache {
public:
    EngineAttachment(ExecutionEngine &engine, bridge_jit_observer observer)
        : observer(observer), listener(observer, wrap(&engine)), engine(&engine),
          host_cache(take_cache(engine, *this)), table(*this, &engine) {
        engine.RegisterJITEventListener(&listener);
        table.replace(slot_of(&ExecutionEngine::setObjectCache), set_host_cache);
        table.replace(deleting_slot_of_engines(), delete_engine);
    }

    ~EngineAttachment() override {
        ExecutionEngine *living = engine;
        if (!living)
            return;
        table.restore();
        living->setObjectCache(host_cache);
        living->UnregisterJITEventListener(&listener);
    }

    bool jit_lives() const override {
        return engine;
    }

    // The engine finds a symbol that it has loaded without compiling or finishing anything.
    void each_symbol(bridge_symbol_visitor *visit, void *user) const override {
        ExecutionEngine &host = *engine;
        std::scoped_lock hold(host.lock);
        for (const auto &object : loaded_objects(host)) {
            for (const object::SymbolRef &symbol : object->symbols()) {
                uint32_t flags = expectedToOptional(symbol.getFlags()).value_or(0);
                auto name = expectedToOptional(symbol.getName());
                if (name && (flags & object::SymbolRef::SF_Global) &&
                    !(flags & object::SymbolRef::SF_Undefined))
                    visit(
                        user, borrow(*name),
                        reinterpret_cast<uintptr_t>(host.getPointerToNamedFunction(*name, false)));
            }
        }
    }

private:
    using Table = VtableCopy<EngineAttachment>;

    static ObjectCache *take_cache(ExecutionEngine &engine, ObjectCache &replacement) {
        ObjectCache *cache = cache_of(engine);
        engine.setObjectCache(&replacement);
        return cache;
    }

    static void set_host_cache(ExecutionEngine *engine, ObjectCache *cache) {
        std::scoped_lock hold(engine->lock);
        Table::owner_of(engine).host_cache = cache;
    }

    // The listener is needed until the destructor ends, and the address is soon another engine's.
    static void delete_engine(ExecutionEngine *engine) {
        EngineAttachment &self = Table::owner_of(engine);
        self.table.restore();
        engine->~ExecutionEngine();
        self.engine = nullptr;
        ::operator delete(engine);
    }

    std::unique_ptr<MemoryBuffer> getObject(const Module *module) override {
        job = {};
        job.module = wrap(module);
        job.cache = host_cache ? BRIDGE_KNOWN_CACHE : BRIDGE_NO_CACHE;
        job.loads_original = true;
        auto cached = ask_cache(host_cache, observer, job);
        if (!cached)
            cantFail(unwrap(observer.compiling(observer.user, &job)));
        return cached;
    }

    void notifyObjectCompiled(const Module *, MemoryBufferRef object) override {
        cantFail(unwrap(observer.compiled(observer.user, &job, borrow(object.getBuffer()))));
        tell_cache(host_cache, job, object.getBufferIdentifier());
    }

    bridge_jit_observer observer;
    DyldObserver listener;
    std::atomic<ExecutionEngine *> engine;
    ObjectCache *host_cache;
    Table table;
    bridge_compile job = {};
};

} // namespace

bridge_attachment *bridge_observe_engine(LLVMExecutionEngineRef engine,
                                         bridge_jit_observer observer) {
    ExecutionEngine &host = *unwrap(engine);
    return host.getTargetMachine() ? new EngineAttachment(host, observer) : nullptr;
}

uint64_t bridge_engine_mapping(LLVMExecutionEngineRef engine, const char *symbol) {
    return unwrap(engine)->getAddressToGlobalIfAvailable(symbol);
}
