#include "cli/loader.h"

#include "bridge/dwarf.h"
#include "bridge/jit_level.h"
#include "bridge/orc.h"
#include "cli/resolver.h"
#include "cli/runtimes.h"
#include "compile/level.h"
#include "describe/ir.h"

enum { CONSTRUCTORS, DESTRUCTORS, MOST_NAMED = 20 };

struct module_facts {
    unsigned list_lengths[2];
};

// A variable that the program itself puts in .init_array or .fini_array.
struct placed_list {
    uint32_t which, priority, length;
};

struct loader {
    struct child *child;
    LLVMOrcLLJITRef jit;
    LLVMOrcJITDylibRef library;
    struct resolver resolver;
    struct names names;
    struct map definers, users; // from a symbol to 1 + the first such file's index
    index_array functions;      // the exported ones that are not weak
    struct module_facts *modules;
    ARRAY(struct placed_list) placed;
    uint32_t current;
    llscope_error *error; // the first that a callback met
};

static const char *file_of(const struct loader *loader, uint64_t index) {
    return loader->child->files.items[index];
}

static void append_demangled(struct text *text, const char *symbol) {
    SCOPED_FREE char *name = bridge_demangle(symbol);
    text_add(text, name ? name : symbol);
}

static llscope_error *note_symbol(struct loader *loader, LLVMValueRef global) {
    const char *symbol = ir_name(global) + (ir_name(global)[0] == '\1');
    if (ir_is_local(global) || starts_with(symbol, "llvm."))
        return NULL;
    name_id name = names_intern(&loader->names, symbol);
    TRY(text_check(&loader->names.text));
    if (!ir_is_defined(global))
        return map_get(&loader->users, name) ? NULL
                                             : map_put(&loader->users, name, loader->current + 1);
    if (ir_is_weak(global))
        return NULL;
    uint64_t earlier = map_get(&loader->definers, name);
    if (earlier) {
        SCOPED_TEXT struct text text = {0};
        append_demangled(&text, symbol);
        return error_new(LLSCOPE_ERROR_INPUT, "'%s' is defined in %s too", text_string(&text),
                         file_of(loader, earlier - 1));
    }
    if (LLVMIsAFunction(global))
        TRY(PUSH(loader->functions, name));
    return map_put(&loader->definers, name, loader->current + 1);
}

static void name_for(char name[48], const char *what, uint32_t module) {
    snprintf(name, 48, "llscope.%s.%u", what, module);
}

static const char *const list_names[] = {"llvm.global_ctors", "llvm.global_dtors"};

// LLJIT would not run these lists, so each becomes an ordinary array that the loader reads.
static void export_list(struct loader *loader, LLVMModuleRef module, int which) {
    LLVMValueRef list = LLVMGetNamedGlobal(module, list_names[which]);
    if (!list || !LLVMGetInitializer(list))
        return;
    char name[48];
    name_for(name, list_names[which], loader->current);
    LLVMSetValueName2(list, name, strlen(name));
    LLVMSetLinkage(list, LLVMExternalLinkage);
    loader->modules[loader->current].list_lengths[which] =
        (unsigned)LLVMGetArrayLength2(LLVMGlobalGetValueType(list));
}

static llscope_error *export_if_placed(struct loader *loader, LLVMModuleRef module,
                                       LLVMValueRef global) {
    const char *section = LLVMGetSection(global);
    if (!section || !ir_is_defined(global) ||
        !(starts_with(section, ".init_array") || starts_with(section, ".fini_array")))
        return NULL;
    const char *suffix = section + strlen(".init_array");
    uint64_t bytes =
        LLVMABISizeOfType(LLVMGetModuleDataLayout(module), LLVMGlobalGetValueType(global));
    char name[48];
    name_for(name, "placed", loader->placed.count);
    TRY(PUSH(loader->placed, {section[1] == 'i' ? CONSTRUCTORS : DESTRUCTORS,
                              *suffix ? (uint32_t)strtoul(suffix + 1, NULL, 10) : UINT16_MAX,
                              (uint32_t)(bytes / sizeof(void *))}));
    LLVMSetSection(global, "");
    LLVMAddAlias2(module, LLVMGlobalGetValueType(global), 0, global, name);
    return NULL;
}

// What __builtin_cpu_supports reads, from the compiler's static library.
extern unsigned cpu_model[4] __asm__("__cpu_model");
extern unsigned cpu_features[3] __asm__("__cpu_features2");

// Code expects these variables within 2 GiB, so each module gets a copy.
static void define_locally(LLVMModuleRef module, const char *name, const void *bytes, size_t size) {
    LLVMValueRef declared = LLVMGetNamedGlobal(module, name);
    if (!declared || !LLVMIsDeclaration(declared))
        return;
    LLVMValueRef value = LLVMConstStringInContext2(LLVMGetModuleContext(module), bytes, size, true);
    LLVMValueRef copy = LLVMAddGlobal(module, LLVMTypeOf(value), "");
    LLVMSetInitializer(copy, value);
    LLVMSetLinkage(copy, LLVMPrivateLinkage);
    LLVMReplaceAllUsesWith(declared, copy);
    LLVMDeleteGlobal(declared);
}

static llscope_error *check_linkable(LLVMModuleRef module) {
    if (LLVMGetFirstGlobalIFunc(module))
        return error_new(
            LLSCOPE_ERROR_UNSUPPORTED,
            "'%s' is an ifunc or has target_clones, which the JIT cannot link. " USE_A_BUILD,
            ir_name(LLVMGetFirstGlobalIFunc(module)));
    // LLVM would crash on its thread-local, before any symbol is missed.
    FOR_FUNCTIONS (function, module)
        if (ir_has_attribute(function, "safestack"))
            return error_new(LLSCOPE_ERROR_UNSUPPORTED, NO_SANITIZERS);
    return NULL;
}

static llscope_error *adapt(struct loader *loader, LLVMModuleRef module) {
    TRY(check_linkable(module));
    __builtin_cpu_init();
    define_locally(module, "__dso_handle", &(void *){NULL}, sizeof(void *));
    define_locally(module, "__cpu_model", cpu_model, sizeof cpu_model);
    define_locally(module, "__cpu_features2", cpu_features, sizeof cpu_features);
    FOR_FUNCTIONS (function, module)
        TRY(note_symbol(loader, function));
    FOR_GLOBALS (global, module)
        TRY(note_symbol(loader, global));
    FOR_ALIASES (alias, module)
        TRY(note_symbol(loader, alias));
    FOR_GLOBALS (global, module)
        TRY(export_if_placed(loader, module, global));
    export_list(loader, module, CONSTRUCTORS);
    export_list(loader, module, DESTRUCTORS);
    // Looking this up loads the module, whether or not anything uses it.
    char name[48];
    name_for(name, "module", loader->current);
    LLVMTypeRef byte = LLVMInt8TypeInContext(LLVMGetModuleContext(module));
    LLVMSetInitializer(LLVMAddGlobal(module, byte, name), LLVMConstNull(byte));
    // The JIT's own layout for this target replaces it.
    LLVMSetDataLayout(module, "");
    return NULL;
}

static void keep_diagnostic(LLVMDiagnosticInfoRef diagnostic, void *user) {
    struct loader *loader = user;
    char *message = LLVMGetDiagInfoSeverity(diagnostic) == LLVMDSError
                        ? LLVMGetDiagInfoDescription(diagnostic)
                        : NULL;
    if (message)
        error_keep_first(&loader->error, error_new(LLSCOPE_ERROR_INPUT, "%s", message));
    LLVMDisposeMessage(message);
}

static LLVMErrorRef adapt_module(void *user, LLVMModuleRef module) {
    struct loader *loader = user;
    LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), keep_diagnostic, loader);
    error_keep_first(&loader->error, adapt(loader, module));
    return NULL;
}

static void keep_jit_error(void *user, LLVMErrorRef error) {
    error_keep_first(&((struct loader *)user)->error, error_from_llvm(error));
}

struct lookup {
    struct loader *loader;
    void *address;
};

static void take_address(LLVMErrorRef error, LLVMOrcCSymbolMapPairs found, size_t count,
                         void *user) {
    struct lookup *lookup = user;
    keep_jit_error(lookup->loader, error);
    if (count)
        lookup->address = (void *)(uintptr_t)found[0].Sym.Address;
}

static const char *file_needing(const struct loader *loader, const char *symbol) {
    uint64_t user = map_get(&loader->users, names_find(&loader->names, symbol));
    return file_of(loader, user ? user - 1 : loader->current);
}

static llscope_error *undefined_symbols(const struct loader *loader) {
    const struct resolver *resolver = &loader->resolver;
    FOR_EACH (name, resolver->missing) {
        const char *symbol = names_get(&resolver->missing_names, *name);
        const char *advice = runtimes_advice(symbol);
        if (advice)
            return error_new(LLSCOPE_ERROR_UNSUPPORTED, "%s: %s", file_needing(loader, symbol),
                             advice);
    }
    SCOPED_TEXT struct text text = {0};
    for (uint32_t i = 0; i < MIN_OF(resolver->missing.count, MOST_NAMED); i++) {
        const char *symbol = names_get(&resolver->missing_names, resolver->missing.items[i]);
        text_printf(&text, "%s: undefined symbol '", file_needing(loader, symbol));
        append_demangled(&text, symbol);
        text_add(&text, "'\n");
    }
    return error_new(LLSCOPE_ERROR_INPUT,
                     "%s%sGive the file that defines it, or its library with -l.",
                     text_string(&text), resolver->missing.count > MOST_NAMED ? "and more\n" : "");
}

// The JIT has no threads of its own, so the answer comes before the call returns.
static llscope_error *look_up(struct loader *loader, const char *symbol, void **address) {
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(loader->jit);
    LLVMOrcCJITDylibSearchOrderElement order = {loader->library,
                                                LLVMOrcJITDylibLookupFlagsMatchAllSymbols};
    LLVMOrcCLookupSetElement wanted = {LLVMOrcExecutionSessionIntern(session, symbol),
                                       LLVMOrcSymbolLookupFlagsWeaklyReferencedSymbol};
    struct lookup lookup = {loader};
    LLVMOrcExecutionSessionLookup(session, LLVMOrcLookupKindStatic, &order, 1, &wanted, 1,
                                  take_address, &lookup);
    *address = lookup.address;
    if (loader->resolver.refused_sections)
        return error_new(
            LLSCOPE_ERROR_UNSUPPORTED,
            "%s: a static library that it uses has constructors or thread-locals, which "
            "the JIT cannot honour; give the library's sources or its shared form",
            file_of(loader, loader->current));
    if (loader->resolver.missing.count)
        return undefined_symbols(loader);
    return error_about(file_of(loader, loader->current), loader->error);
}

static llscope_error *read_list(struct loader *loader, int which, initializer_list *list) {
    struct {
        uint32_t priority;
        void (*function)(int, char **, char **);
        void *associated;
    } *entries = NULL;
    char name[48];
    name_for(name, list_names[which], loader->current);
    unsigned length = loader->modules[loader->current].list_lengths[which];
    if (length)
        TRY(look_up(loader, name, (void **)&entries));
    for (unsigned i = 0; entries && i < length; i++)
        if (entries[i].function)
            TRY(PUSH(*list, {entries[i].priority, list->count, entries[i].function}));
    return NULL;
}

static llscope_error *read_placed_lists(struct loader *loader, struct loaded_program *program) {
    FOR_EACH (placed, loader->placed) {
        initializer_list *list =
            placed->which == CONSTRUCTORS ? &program->constructors : &program->destructors;
        void (**functions)(int, char **, char **) = NULL;
        char name[48];
        name_for(name, "placed", (uint32_t)(placed - loader->placed.items));
        TRY(look_up(loader, name, (void **)&functions));
        for (uint32_t i = 0; functions && i < placed->length; i++)
            if (functions[i])
                TRY(PUSH(*list, {placed->priority, list->count, functions[i]}));
    }
    return NULL;
}

static int by_priority(const void *a, const void *b) {
    const struct initializer *x = a, *y = b;
    return x->priority != y->priority ? COMPARE(x->priority, y->priority)
                                      : COMPARE(x->order, y->order);
}

static llscope_error *find_replacements(struct loader *loader, struct loaded_program *program) {
    const struct libraries *libraries = &loader->resolver.libraries;
    FOR_EACH (name, loader->functions) {
        struct replacement replacement = {loader->names.text.bytes + *name};
        if (!libraries->user_count && !libraries_find(libraries, replacement.symbol))
            continue;
        TRY(look_up(loader, replacement.symbol, &replacement.address));
        TRY(PUSH(program->replacements, replacement));
    }
    return NULL;
}

// A peak compares with the bounds only if the frames are clang's, so the level must be too. Probes
// change the frames in any case, and run faster at the JIT's usual level.
static llscope_error *create_jit(const struct options *options, LLVMOrcLLJITRef *jit) {
    LLVMOrcJITTargetMachineBuilderRef machine = NULL;
    TRY(error_from_llvm(LLVMOrcJITTargetMachineBuilderDetectHost(&machine)));
    if (!(options->collect & ~(uint32_t)LLSCOPE_COLLECT_SAMPLES) && !options->session.trace)
        bridge_set_jit_level(machine, codegen_level(options->compile.level));
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, machine);
    return error_from_llvm(LLVMOrcCreateLLJIT(jit, builder));
}

// A library of its own keeps LLJIT's versions of atexit and the like away from the program.
static llscope_error *start_jit(struct loader *loader) {
    TRY(create_jit(loader->child->options, &loader->jit));
    TRY(llscope_attach_lljit(loader->child->session, loader->jit));
    bridge_accept_extra_symbols(loader->jit);
    LLVMOrcExecutionSessionRef session = LLVMOrcLLJITGetExecutionSession(loader->jit);
    LLVMOrcExecutionSessionSetErrorReporter(session, keep_jit_error, loader);
    loader->library = LLVMOrcExecutionSessionCreateBareJITDylib(session, "program");
    return resolver_install(&loader->resolver, loader->child->options, loader->jit,
                            loader->library);
}

// Linking one module makes the JIT compile those that it uses.
static LLVMErrorRef note_module(void *user, LLVMModuleRef module) {
    struct loader *loader = user;
    for (uint32_t i = 0; i < loader->child->files.count; i++) {
        char name[48];
        name_for(name, "module", i);
        if (LLVMGetNamedGlobal(module, name))
            loader->child->status->file = i;
    }
    return NULL;
}

static LLVMErrorRef on_transform(void *user, LLVMOrcThreadSafeModuleRef *module,
                                 LLVMOrcMaterializationResponsibilityRef work) {
    (void)work;
    return LLVMOrcThreadSafeModuleWithModuleDo(*module, note_module, user);
}

llscope_error *loader_load(struct child *child, LLVMOrcThreadSafeModuleRef *modules,
                           struct loaded_program *program) {
    static struct loader the_loader;
    struct loader *loader = &the_loader;
    uint32_t count = child->files.count;
    *loader = (struct loader){child, .modules = calloc(count, sizeof *loader->modules)};
    if (!loader->modules)
        return error_no_memory();
    child->status->phase = CHILD_LOADING;
    TRY(start_jit(loader));
    LLVMOrcIRTransformLayerSetTransform(LLVMOrcLLJITGetIRTransformLayer(loader->jit), on_transform,
                                        loader);
    for (loader->current = 0; loader->current < count; loader->current++) {
        LLVMOrcThreadSafeModuleRef module = modules[loader->current];
        keep_jit_error(loader, LLVMOrcThreadSafeModuleWithModuleDo(module, adapt_module, loader));
        if (!loader->error)
            keep_jit_error(loader,
                           LLVMOrcLLJITAddLLVMIRModule(loader->jit, loader->library, module));
        TRY(error_about(file_of(loader, loader->current), loader->error));
    }
    loader->current = 0;
    TRY(look_up(loader, "main", (void **)&program->main));
    if (!program->main)
        return error_new(
            LLSCOPE_ERROR_INPUT,
            "%s%s: there is no main function; `llscope stack` and `llscope passes` need none",
            file_of(loader, 0), count > 1 ? " and the other files" : "");
    for (; loader->current < count; loader->current++) {
        char name[48];
        void *anchor = NULL;
        name_for(name, "module", loader->current);
        TRY(look_up(loader, name, &anchor));
        TRY(read_list(loader, CONSTRUCTORS, &program->constructors));
        TRY(read_list(loader, DESTRUCTORS, &program->destructors));
    }
    loader->current = 0;
    TRY(read_placed_lists(loader, program));
    SORT(program->constructors, by_priority);
    SORT(program->destructors, by_priority);
    return find_replacements(loader, program);
}
