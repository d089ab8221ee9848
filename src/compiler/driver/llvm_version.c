#include "compiler/driver/llvm_version.h"

#include <llvm-c/Core.h>

#include <dlfcn.h>
#include <stdbool.h>

#define BUILT_FOR "this llscope was built for LLVM " LLSCOPE_LLVM_VERSION

static llscope_error *check(void (*get_version)(unsigned *, unsigned *, unsigned *)) {
    unsigned major = 0;
    if (get_version)
        get_version(&major, NULL, NULL);
    if (!major || major == strtoul(LLSCOPE_LLVM_VERSION, NULL, 10))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED, BUILT_FOR ", but the process has loaded LLVM %u",
                     major);
}

static llscope_error *check_library(const char *path) {
    void *library = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    if (!library)
        return NULL;
    void *get_version = dlsym(library, "LLVMGetVersion");
    bool cannot_tell = !get_version && dlsym(library, "LLVMContextCreate");
    llscope_error *error =
        cannot_tell
            ? error_new(LLSCOPE_ERROR_UNSUPPORTED,
                        BUILT_FOR ", but the process has loaded an LLVM before 16: %s", path)
            : check(get_version);
    dlclose(library);
    return error;
}

llscope_error *llvm_check_version(void) {
    TRY(check(LLVMGetVersion));
    TRY(check(dlsym(RTLD_DEFAULT, "LLVMGetVersion")));
    // An old LLVM lacks that function, so the look-up may have passed over one.
    Dl_info first;
    return dladdr(dlsym(RTLD_DEFAULT, "LLVMContextCreate"), &first) ? check_library(first.dli_fname)
                                                                    : NULL;
}

llscope_error *llvm_check_maker(const void *object) {
    Dl_info found;
    if (dladdr(*(void *const *)object, &found))
        return check_library(found.dli_fname);
    // An LLJIT has not always had virtual functions.
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     BUILT_FOR ", but this is either no JIT or one from an LLVM before 16");
}
