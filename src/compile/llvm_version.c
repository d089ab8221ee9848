#include "compile/llvm_version.h"

#include <llvm-c/Core.h>

#include <dlfcn.h>

static llscope_error *check(void (*get_version)(unsigned *, unsigned *, unsigned *)) {
    unsigned major = 0;
    if (get_version)
        get_version(&major, NULL, NULL);
    if (!major || major == strtoul(LLSCOPE_LLVM_VERSION, NULL, 10))
        return NULL;
    return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                     "this llscope was built for LLVM %s, but the process has loaded LLVM %u",
                     LLSCOPE_LLVM_VERSION, major);
}

llscope_error *llvm_check_version(void) {
    TRY(check(LLVMGetVersion));
    return check(dlsym(RTLD_DEFAULT, "LLVMGetVersion"));
}

llscope_error *llvm_check_maker(const void *object) {
    Dl_info found;
    void *library = dladdr(*(void *const *)object, &found) && found.dli_fname
                        ? dlopen(found.dli_fname, RTLD_LAZY | RTLD_NOLOAD)
                        : NULL;
    if (!library)
        return NULL;
    llscope_error *error = check(dlsym(library, "LLVMGetVersion"));
    dlclose(library);
    return error;
}
