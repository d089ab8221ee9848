#include "bridge/jit_hooks.hpp"

#include <llvm/ExecutionEngine/ExecutionEngine.h>
#include <llvm/ExecutionEngine/ObjectCache.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace {

// MCJIT asks its cache just before it compiles a module and tells it just after, under its lock.
class EngineAttachment final : public bridge_attachment, ObjectCache {
public:
    EngineAttachment(ExecutionEngine &engine, bridge_jit_observer observer)
        : observer(observer), listener(observer),
          engine(std::make_shared<ExecutionEngine *>(&engine)),
          host_creator(engine.*Access::creator()) {
        engine.setObjectCache(this);
        engine.RegisterJITEventListener(&listener);
        engine.InstallLazyFunctionCreator(
            [held = std::make_shared<Held>(this->engine, host_creator)](const std::string &name) {
                return held->creator ? held->creator(name) : nullptr;
            });
    }

    ~EngineAttachment() override {
        if (!*engine)
            return;
        (*engine)->setObjectCache(nullptr);
        (*engine)->UnregisterJITEventListener(&listener);
        (*engine)->InstallLazyFunctionCreator(host_creator);
    }

    bool jit_lives() const override {
        return *engine;
    }

private:
    // The engine says nothing when it is destroyed, but its function creator goes with it.
    struct Held {
        Held(std::shared_ptr<ExecutionEngine *> engine, FunctionCreator creator)
            : engine(std::move(engine)), creator(std::move(creator)) {}
        Held(const Held &) = delete;
        Held &operator=(const Held &) = delete;
        ~Held() {
            *engine = nullptr;
        }
        std::shared_ptr<ExecutionEngine *> engine;
        FunctionCreator creator;
    };

    struct Access : ExecutionEngine {
        static FunctionCreator ExecutionEngine::*creator() {
            return &Access::LazyFunctionCreator;
        }
    };

    std::unique_ptr<MemoryBuffer> getObject(const Module *module) override {
        state = nullptr;
        observer.failed(observer.user, observer.compiling(observer.user, wrap(module), &state));
        return nullptr;
    }

    void notifyObjectCompiled(const Module *, MemoryBufferRef object) override {
        if (state)
            observer.failed(observer.user, observer.compiled(observer.user, state,
                                                             borrow(object.getBuffer()), nullptr));
    }

    bridge_jit_observer observer;
    DyldObserver listener;
    std::shared_ptr<ExecutionEngine *> engine;
    FunctionCreator host_creator;
    void *state = nullptr;
};

} // namespace

bridge_attachment *bridge_observe_engine(LLVMExecutionEngineRef engine,
                                         bridge_jit_observer observer) {
    ExecutionEngine &host = *unwrap(engine);
    return host.getTargetMachine() ? new EngineAttachment(host, observer) : nullptr;
}
