// The hooks in ORC's compile layer. The transform layers give no way to run after a host's own
// transforms, and a host may keep using its compiler as the class that it is. So the layer and the
// compiler stay, and each has a function overridden.
#include "bridge/jit_hooks.hpp"
#include "bridge/private_jit.hpp"
#include "bridge/vtable_copy.hpp"

#include <llvm/ExecutionEngine/Orc/LLJIT.h>

#include <atomic>

using namespace llvm;
using namespace llvm::orc;

// Only by its address can a virtual function be told from one that overrides it.
void simple_compile() __asm__("_ZN4llvm3orc14SimpleCompilerclERNS_6ModuleE");
void concurrent_compile() __asm__("_ZN4llvm3orc20ConcurrentIRCompilerclERNS_6ModuleE");

namespace {

using Compiler = IRCompileLayer::IRCompiler;
using Object = Expected<std::unique_ptr<MemoryBuffer>>;
using Work = std::unique_ptr<MaterializationResponsibility>;

// The dylib in which a CompileOnDemandLayer has the stubs for this one's functions, or null.
JITDylib *dylib_of_stubs(JITDylib &bodies) {
    StringRef name = bodies.getName();
    if (!name.consume_back(".impl"))
        return nullptr;
    return bodies.withLinkOrderDo([&](const JITDylibSearchOrder &order) {
        return !order.empty() && order.front().first->getName() == name ? order.front().first
                                                                        : nullptr;
    });
}

// The functions that ORC adds or renames have no stubs.
SymbolLookupSet names_of_stubs(const MaterializationResponsibility &work) {
    SymbolLookupSet names;
    for (const auto &[name, flags] : work.getSymbols())
        if (flags.isCallable() && !(*name).starts_with("__orc_"))
            names.add(name, SymbolLookupFlags::WeaklyReferencedSymbol);
    return names;
}

// The layer calls its compiler on the same thread.
thread_local ArrayRef<bridge_linked_symbol> stubs_of_module;

class CompileAttachment final : public bridge_attachment {
public:
    CompileAttachment(IRCompileLayer &layer, bridge_jit_observer observer)
        : observer(observer), layer_table(*this, &layer),
          compiler_table(*this, &layer.getCompiler()) {
        layer_table.replace(slot_of(&IRCompileLayer::emit), emit);
        compiler_table.replace(slot_of(&Compiler::operator()), compile);
        compiler_table.replace(deleting_slot, delete_compiler);
    }

    ~CompileAttachment() override {
        if (lives)
            unhook();
    }

    bool jit_lives() const override {
        return lives;
    }

private:
    using Table = VtableCopy<CompileAttachment>;
    static constexpr size_t deleting_slot = 1;

    void unhook() {
        layer_table.restore();
        compiler_table.restore();
    }

    // The layer owns its compiler, so this is the end of both.
    static void delete_compiler(Compiler *compiler) {
        CompileAttachment &self = Table::owner_of(compiler);
        self.unhook();
        self.lives = false;
        delete compiler;
    }

    static void emit(IRCompileLayer *layer, Work work, ThreadSafeModule module) {
        auto *original = Table::owner_of(layer).layer_table.replaced<decltype(emit)>(
            slot_of(&IRCompileLayer::emit));
        JITDylib *front = dylib_of_stubs(work->getTargetJITDylib());
        SymbolLookupSet names = front ? names_of_stubs(*work) : SymbolLookupSet();
        if (names.empty()) {
            original(layer, std::move(work), std::move(module));
            return;
        }
        // Waiting for the answer could take the last of the JIT's threads.
        auto go_on = [=, work = std::move(work),
                      module = std::move(module)](Expected<SymbolMap> found) mutable {
            std::vector<bridge_linked_symbol> stubs;
            if (found)
                for (const auto &[name, stub] : *found)
                    stubs.push_back({borrow(*name), stub.getAddress().getValue(), 0, true, true});
            consumeError(found.takeError());
            stubs_of_module = stubs;
            original(layer, std::move(work), std::move(module));
            stubs_of_module = {};
        };
        front->getExecutionSession().lookup(
            LookupKind::Static, {{front, JITDylibLookupFlags::MatchAllSymbols}}, std::move(names),
            SymbolState::Resolved, std::move(go_on), NoDependenciesToRegister);
    }

    static Object compile(Compiler *compiler, Module &module) {
        const CompileAttachment &self = Table::owner_of(compiler);
        auto *original =
            self.compiler_table.replaced<decltype(compile)>(slot_of(&Compiler::operator()));
        if (reinterpret_cast<void (*)()>(original) == simple_compile)
            return self.compile_as(static_cast<SimpleCompiler &>(*compiler), module);
        if (reinterpret_cast<void (*)()>(original) == concurrent_compile)
            return self.compile_as(static_cast<ConcurrentIRCompiler &>(*compiler), module);
        return self.observe(module, BRIDGE_UNKNOWN_CACHE, nullptr,
                            [&] { return original(compiler, module); });
    }

    // Other threads may be using the compiler, so it is a copy that goes without the cache.
    template <typename Known> Object compile_as(Known &compiler, Module &module) const {
        ObjectCache *cache = cache_of(compiler);
        Known uncached(compiler);
        uncached.setObjectCache(nullptr);
        return observe(module, cache ? BRIDGE_KNOWN_CACHE : BRIDGE_NO_CACHE, cache,
                       [&] { return uncached(module); });
    }

    Object observe(Module &module, bridge_cache kind, ObjectCache *cache,
                   function_ref<Object()> generate) const {
        auto stubs = std::exchange(stubs_of_module, {});
        bridge_compile job = {wrap(&module), kind,    false,   stubs.data(),
                              stubs.size(),  nullptr, nullptr, nullptr};
        if (auto cached = ask_cache(cache, observer, job))
            return object_to_load(job, std::move(cached));
        if (Error error = unwrap(observer.compiling(observer.user, &job)))
            return std::move(error);
        Object object = generate();
        slice bytes = object ? borrow((*object)->getBuffer()) : slice();
        Error error = unwrap(observer.compiled(observer.user, &job, bytes));
        if (error || !object)
            return joinErrors(std::move(error), object.takeError());
        tell_cache(cache, job, (*object)->getBufferIdentifier());
        return object_to_load(job, std::move(*object));
    }

    static std::unique_ptr<MemoryBuffer> object_to_load(const bridge_compile &job,
                                                        std::unique_ptr<MemoryBuffer> original) {
        std::unique_ptr<MemoryBuffer> unnamed(unwrap(job.to_load));
        if (!unnamed)
            return original;
        return MemoryBuffer::getMemBufferCopy(unnamed->getBuffer(),
                                              original->getBufferIdentifier());
    }

    bridge_jit_observer observer;
    Table layer_table, compiler_table;
    std::atomic<bool> lives = true;
};

} // namespace

void *bridge_compile_layer_of(LLVMOrcLLJITRef jit) {
    return &reinterpret_cast<LLJIT *>(jit)->getIRCompileLayer();
}

bridge_attachment *bridge_observe_compiling(void *compile_layer, bridge_jit_observer observer) {
    return new CompileAttachment(*static_cast<IRCompileLayer *>(compile_layer), observer);
}
