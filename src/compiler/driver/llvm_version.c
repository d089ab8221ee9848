#include "compiler/driver/llvm_version.h"

#include "base/loaded_file.h"
#include "bridge/ir.h"

#include <llvm-c/Core.h>

#include <dlfcn.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#define BUILT_FOR "this llscope was built for LLVM " LLSCOPE_LLVM_VERSION
#define SECOND_COPY BUILT_FOR ", in %s, but %s a second copy of LLVM: "
#define STATIC_ADVICE ". Where LLVM is linked statically, link a libllscope.a that is built for it"

// A copy of LLVM is known by the file that holds this constructor. Every user of LLVM needs it, and
// none can take its address, which would give it a second one in an executable.
#define LANDMARK "_ZN4llvm11LLVMContextC1Ev"
void llvm_landmark(void) __asm__(LANDMARK);

static const struct link_map *own_llvm(void) {
    return loaded_file_at((void *)llvm_landmark);
}

static const struct link_map *own_file(void) {
    return loaded_file_at((void *)own_file);
}

// The LLVM that llscope's file asks the loader for, or else the one that it is linked into.
static const struct link_map *needed_llvm(void) {
    static const struct link_map *_Atomic needed;
    if (!needed && own_llvm() != own_file())
        needed = loaded_file_at(loaded_file_lookup(own_file(), LANDMARK));
    if (!needed)
        needed = own_llvm();
    return needed;
}

static void *exported_by(const struct link_map *file, const char *symbol) {
    void *address = loaded_file_lookup(file, symbol);
    return loaded_file_at(address) == file ? address : NULL;
}

// `how` leads up to the words "a second copy".
static llscope_error *refuse(const char *how, const struct link_map *other) {
    const char *ours = loaded_file_name(needed_llvm()), *theirs = loaded_file_name(other);
    void (*get_version)(unsigned *, unsigned *, unsigned *) = exported_by(other, "LLVMGetVersion");
    const char *advice = strstr(basename(theirs), "libLLVM") ? "" : STATIC_ADVICE;
    if (get_version) {
        unsigned major = 0;
        get_version(&major, NULL, NULL);
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, SECOND_COPY "LLVM %u, in %s%s", ours, how,
                         major, theirs, advice);
    }
    bool is_old = exported_by(other, "LLVMContextCreate");
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, SECOND_COPY "%s %s%s", ours, how,
                     is_old ? "an LLVM before 16, in" : "the one inside", theirs, advice);
}

static llscope_error *check_loaded(const struct link_map *llvm) {
    return !llvm || llvm == needed_llvm() ? NULL : refuse("the process has loaded", llvm);
}

// An executable exports as much of its static LLVM as libllscope uses, and so takes those calls.
static llscope_error *check_binding(void) {
    return check_loaded(own_llvm());
}

llscope_error *llvm_check_version(void) {
    TRY(check_binding());
    // Where llscope and LLVM are linked into one file, the host's calls are bound there too.
    if (own_llvm() != own_file())
        TRY(check_loaded(loaded_file_at(dlsym(RTLD_DEFAULT, LANDMARK))));
    unsigned major = 0;
    LLVMGetVersion(&major, NULL, NULL);
    if (major == strtoul(LLSCOPE_LLVM_VERSION, NULL, 10))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, BUILT_FOR ", but it is linked with LLVM %u", major);
}

// A vtable may lie in a file that only uses LLVM: that of a subclass, or the executable's copy.
static const struct link_map *llvm_behind(const struct link_map *file) {
    if (file == own_llvm() || file == own_file())
        return own_llvm();
    if (!loaded_file_imports(file, "_ZN4llvm"))
        return file;
    void *landmark = loaded_file_lookup(file, LANDMARK);
    return loaded_file_at(landmark ? landmark : dlsym(RTLD_DEFAULT, LANDMARK)) ?: file;
}

static llscope_error *check_vtable(const struct link_map *file, const char *how) {
    TRY(check_binding());
    const struct link_map *maker = llvm_behind(file);
    return maker == own_llvm() ? NULL : refuse(how, maker);
}

llscope_error *llvm_check_maker(const void *object) {
    if (!object)
        return NULL;
    const struct link_map *file = loaded_file_at(*(void *const *)object);
    if (file)
        return check_vtable(file, "it was given an object of");
    // An LLJIT has not always had virtual functions.
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, BUILT_FOR
                     ", but this is either no object of LLVM's or one from an LLVM before 16");
}

// NULL if the address cannot be read.
static const void *peek(const void *address) {
    const void *word = NULL;
    struct iovec to = {(void *)&word, sizeof word}, from = {(void *)address, sizeof word};
    return process_vm_readv(gettid(), &to, 1, &from, 1, 0) == sizeof word ? word : NULL;
}

// NULL if `object`, which may be any word, has no virtual functions.
static const struct link_map *file_of_vtable(const void *object) {
    const void *vtable = peek(object);
    const struct link_map *file = loaded_file_at(vtable);
    return file && loaded_file_at(peek(vtable)) ? file : NULL;
}

// A context has no virtual functions, but its diagnostic handler has. Another version of LLVM may
// keep that in another word of the context's implementation.
llscope_error *llvm_check_context(LLVMContextRef context) {
    enum { EARLIEST_HANDLER_WORD = 7, LATEST_HANDLER_WORD = 16 };
    const void *const *implementation = *(const void *const *const *)context;
    const struct link_map *file = file_of_vtable(bridge_diagnostic_handler(context));
    for (size_t i = EARLIEST_HANDLER_WORD; !file && i <= LATEST_HANDLER_WORD; i++)
        file = file_of_vtable(implementation[i]);
    return file ? check_vtable(file, "it was given IR of") : NULL;
}

// Every version of LLVM keeps a module's context in its first word.
llscope_error *llvm_check_module(LLVMModuleRef module) {
    return llvm_check_context(LLVMGetModuleContext(module));
}
