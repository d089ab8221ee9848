#include "cli/resolver.h"

#include "bridge/orc.h"
#include "describe/ir.h"

#include <llvm-c/Object.h>

#include <dlfcn.h>

// The JIT emulates thread-locals: code passes a variable's control block to a function. A shared
// library's variable, such as std::call_once uses, gets a block that no real one can be taken for.
#define CONTROL_PREFIX "__emutls_v."

struct library_variable {
    size_t size; // SIZE_MAX
    char name[];
};

static void *(*emulated_address)(void *control);

static void *thread_local_address(struct library_variable *control) {
    return control->size == SIZE_MAX ? dlsym(RTLD_DEFAULT, control->name)
                                     : emulated_address(control);
}

static void *resolve(const struct resolver *resolver, const char *symbol) {
    if (starts_with(symbol, CONTROL_PREFIX)) {
        const char *name = symbol + strlen(CONTROL_PREFIX);
        struct library_variable *control = libraries_find(&resolver->libraries, name)
                                               ? malloc(sizeof *control + strlen(name) + 1)
                                               : NULL;
        if (control) {
            control->size = SIZE_MAX;
            memcpy(control->name, name, strlen(name) + 1);
        }
        return control;
    }
    void *address = libraries_find(&resolver->libraries, symbol);
    if (!address || !equal(symbol, "__emutls_get_address"))
        return address;
    emulated_address = (void *(*)(void *))address;
    return (void *)thread_local_address;
}

static LLVMErrorRef generate(LLVMOrcDefinitionGeneratorRef generator, void *user,
                             LLVMOrcLookupStateRef *state, LLVMOrcLookupKind kind,
                             LLVMOrcJITDylibRef library, LLVMOrcJITDylibLookupFlags flags,
                             LLVMOrcCLookupSet wanted, size_t count) {
    (void)generator, (void)state, (void)kind, (void)flags;
    struct resolver *resolver = user;
    SCOPED_FREE LLVMOrcCSymbolMapPair *found = calloc(count + 1, sizeof *found);
    size_t found_count = 0;
    bool failed = !found;
    for (size_t i = 0; i < count && !failed; i++) {
        const char *symbol = LLVMOrcSymbolStringPoolEntryStr(wanted[i].Name);
        void *address = resolve(resolver, symbol);
        if (address) {
            LLVMOrcRetainSymbolStringPoolEntry(wanted[i].Name);
            found[found_count++] = (LLVMOrcCSymbolMapPair){
                wanted[i].Name, {(uintptr_t)address, {LLVMJITSymbolGenericFlagsExported, 0}}};
        } else if (wanted[i].LookupFlags == LLVMOrcSymbolLookupFlagsRequiredSymbol) {
            symbol += starts_with(symbol, CONTROL_PREFIX) ? strlen(CONTROL_PREFIX) : 0;
            if (!names_find(&resolver->missing_names, symbol))
                failed = PUSH(resolver->missing, names_intern(&resolver->missing_names, symbol));
        }
    }
    if (failed)
        return LLVMCreateStringError("out of memory");
    return found_count ? LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(found, found_count))
                       : NULL;
}

// The JIT would load such an archive member and silently leave its constructors out.
static LLVMErrorRef refuse_unsupported_sections(void *user, LLVMMemoryBufferRef *object) {
    char *message = NULL;
    LLVMBinaryRef binary = LLVMCreateBinary(*object, NULL, &message);
    LLVMDisposeMessage(message);
    LLVMSectionIteratorRef section = binary ? LLVMObjectFileCopySectionIterator(binary) : NULL;
    bool refused = false;
    for (; section && !LLVMObjectFileIsSectionIteratorAtEnd(binary, section);
         LLVMMoveToNextSection(section)) {
        const char *name = LLVMGetSectionName(section);
        refused |= name && (starts_with(name, ".init_array") || starts_with(name, ".fini_array") ||
                            starts_with(name, ".tdata") || starts_with(name, ".tbss"));
    }
    LLVMDisposeSectionIterator(section);
    LLVMDisposeBinary(binary);
    if (!refused)
        return NULL;
    LLVMDisposeMemoryBuffer(*object);
    *object = NULL;
    ((struct resolver *)user)->refused_sections = true;
    return LLVMCreateStringError("unsupported section");
}

llscope_error *resolver_install(struct resolver *resolver, const struct options *options,
                                LLVMOrcLLJITRef jit, LLVMOrcJITDylibRef library) {
    TRY(libraries_load(&resolver->libraries, options));
    FOR_EACH (path, resolver->libraries.archives)
        TRY(error_about(*path, error_from_llvm(bridge_add_archive(jit, library, *path))));
    LLVMOrcJITDylibAddGenerator(
        library, LLVMOrcCreateCustomCAPIDefinitionGenerator(generate, resolver, NULL));
    LLVMOrcObjectTransformLayerSetTransform(LLVMOrcLLJITGetObjTransformLayer(jit),
                                            refuse_unsupported_sections, resolver);
    return NULL;
}
