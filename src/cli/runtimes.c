#include "cli/runtimes.h"

bool runtimes_want_openmp(const struct options *options) {
    bool wanted = false;
    FOR_EACH (argument, options->clang_arguments)
        wanted = equal(*argument, "-fopenmp") || starts_with(*argument, "-fopenmp=") ||
                 (wanted && !equal(*argument, "-fno-openmp"));
    return wanted;
}

llscope_error *runtimes_check(const struct options *options) {
    bool leak = false;
    FOR_EACH (argument, options->clang_arguments) {
        if (starts_with(*argument, "-fsanitize=") && strstr(*argument, "leak"))
            leak = true;
        else if (starts_with(*argument, "-fno-sanitize="))
            leak &= !strstr(*argument, "leak") && !strstr(*argument, "=all");
    }
    return leak ? error_new(LLSCOPE_ERROR_UNSUPPORTED, "-fsanitize=leak: " NO_SANITIZERS) : NULL;
}

const char *runtimes_advice(const char *symbol) {
    static const char *const sanitizers[] = {"__asan_", "__dfsan_", "__hwasan_",
                                             "__msan_", "__nsan_",  "__rtsan_",
                                             "__tsan_", "__tysan_", "__ubsan_"};
    for (size_t i = 0; i < LENGTH(sanitizers); i++)
        if (starts_with(symbol, sanitizers[i]))
            return NO_SANITIZERS;
    return starts_with(symbol, "__kmpc_") ? "it uses OpenMP; give -fopenmp" : NULL;
}
