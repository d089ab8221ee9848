#include "cli/libraries.h"

#include "base/file.h"
#include "cli/runtimes.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

bool is_library(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (is_one_of(dot, ".a .so") || strstr(path, ".so.")) && !llscope_can_compile(path);
}

static llscope_error *open_shared(struct libraries *libraries, const char *path) {
    void *handle = dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
    return handle ? PUSH(libraries->shared, handle)
                  : error_new(LLSCOPE_ERROR_INPUT, "%s", dlerror());
}

// A linker script, as libm.so is, lists the real libraries.
static llscope_error *load_script(struct libraries *libraries, const char *path) {
    SCOPED_TEXT struct text script = {0};
    TRY(error_about(path, file_read(path, &script)));
    uint32_t before = libraries->shared.count;
    char *rest = script.length ? script.bytes : NULL;
    for (const char *word; (word = strsep(&rest, " \t\r\n(),"));)
        if (strstr(word, ".so"))
            TRY(open_shared(libraries, word));
    return libraries->shared.count > before
               ? NULL
               : error_new(LLSCOPE_ERROR_INPUT, "%s: not a library", path);
}

static llscope_error *load_file(struct libraries *libraries, const char *path) {
    char start[9] = "";
    SCOPED_DESCRIPTOR int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0 || read(file, start, sizeof start - 1) < 0)
        return error_from_errno("%s: cannot open", path);
    if (starts_with(start, ELFMAG))
        return open_shared(libraries, path);
    if (!starts_with(start, "!<arch>"))
        return load_script(libraries, path);
    char *copy = strdup(path);
    return copy ? PUSH(libraries->archives, copy) : error_no_memory();
}

static llscope_error *load_named(struct libraries *libraries, const string_list *folders,
                                 const char *name) {
    // These are part of the C library, or loaded anyway.
    if (is_one_of(name, "c m pthread dl rt util stdc++ gcc gcc_s"))
        return NULL;
    SCOPED_TEXT struct text path = {0};
    FOR_EACH (folder, *folders) {
        for (int archive = 0; archive < 2; archive++) {
            text_clear(&path);
            if (name[0] == ':')
                text_printf(&path, "%s/%s", *folder, name + 1);
            else
                text_printf(&path, "%s/lib%s.%s", *folder, name, archive ? "a" : "so");
            TRY(text_check(&path));
            if (access(path.bytes, F_OK) == 0)
                return load_file(libraries, path.bytes);
        }
    }
    return error_new(LLSCOPE_ERROR_INPUT, "cannot find the library -l%s; add its folder with -L",
                     name);
}

// Debian's libomp.so is in a package that conflicts with those of other LLVM versions.
static llscope_error *load_openmp(struct libraries *libraries, const string_list *folders) {
    llscope_error *error = load_named(libraries, folders, "omp");
    if (!error)
        return NULL;
    llscope_error_destroy(error);
    return error_about("-fopenmp needs LLVM's OpenMP runtime",
                       open_shared(libraries, "libomp.so.5"));
}

static llscope_error *load_users(struct libraries *libraries, const struct options *options) {
    const char *variable = getenv("LIBRARY_PATH");
    SCOPED_TEXT struct text defaults = {0};
    text_printf(&defaults, "%s:" LLSCOPE_LIBRARY_PATH ":/usr/local/lib", variable ? variable : "");
    TRY(text_check(&defaults));
    SCOPED_ARRAY string_list folders = {0};
    FOR_EACH (folder, options->library_folders)
        TRY(PUSH(folders, *folder));
    char *rest = defaults.bytes;
    for (const char *folder; (folder = strsep(&rest, ":"));)
        if (*folder)
            TRY(PUSH(folders, folder));
    FOR_EACH (input, options->inputs) {
        SCOPED_FREE char *path = is_library(*input) ? realpath(*input, NULL) : NULL;
        if (is_library(*input))
            TRY(load_file(libraries, path ? path : *input));
    }
    FOR_EACH (name, options->libraries)
        TRY(load_named(libraries, &folders, *name));
    return runtimes_want_openmp(options) ? load_openmp(libraries, &folders) : NULL;
}

llscope_error *libraries_load(struct libraries *libraries, const struct options *options) {
    TRY(load_users(libraries, options));
    libraries->user_count = libraries->shared.count;
    // This one brings libm, libgcc_s and libc.
    return open_shared(libraries, "libstdc++.so.6");
}

static bool is_own_symbol(void *library, void *address) {
    struct link_map *expected = NULL;
    struct dl_find_object found;
    return dlinfo(library, RTLD_DI_LINKMAP, (void *)&expected) == 0 &&
           _dl_find_object(address, &found) == 0 && found.dlfo_link_map == expected;
}

static void detect_processor(void) {
    __builtin_cpu_init();
}

void *libraries_find(const struct libraries *libraries, const char *symbol) {
    // The C library leaves these to each program's static part.
    if (equal(symbol, "atexit"))
        return (void *)atexit;
    if (equal(symbol, "at_quick_exit"))
        return (void *)at_quick_exit;
    if (equal(symbol, "pthread_atfork"))
        return (void *)pthread_atfork;
    if (equal(symbol, "__cpu_indicator_init"))
        return (void *)detect_processor;
    if (is_one_of(symbol, "llscope_pool_allocated llscope_pool_freed llscope_recording_start "
                          "llscope_recording_stop"))
        return dlsym(RTLD_DEFAULT, symbol);
    // Only the program's libraries may answer, not all that llscope has loaded.
    bool known = false;
    FOR_EACH (library, libraries->shared) {
        void *address = dlsym(*library, symbol);
        bool is_users = library - libraries->shared.items < libraries->user_count;
        if (address && is_users && is_own_symbol(*library, address))
            return address;
        known |= address != NULL;
    }
    dlerror();
    // The global scope has a preloaded library's version, and the executable's copy of a variable.
    return known ? dlsym(RTLD_DEFAULT, symbol) : NULL;
}
