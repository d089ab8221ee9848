// Exports the stand-ins for LLVM's functions, and finds the real ones.
//
// A shared LLVM gives all its symbols one version, such as LLVM_22.1, and its users ask for that.
// Each stand-in is exported once for each version that is known, as a hidden version. The loader
// binds only a reference of just that version to it. So a static LLVM never meets a stand-in, dlsym
// never finds one, and each call says which LLVM it was meant for, even if it was a tail call.
#include "runtime/preload/llvm_calls.h"

#include "runtime/preload/attach.h"
#include "runtime/preload/exports.h"
#include "runtime/preload/llvm_versions.h"
#include "runtime/preload/loaded_files.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
#define LLVM_STAND_IN(name, result, work, symbol) FUNCTION_##name,
#include "runtime/preload/llvm_stand_ins.def"
#undef LLVM_STAND_IN
    FUNCTION_COUNT
};

enum { RETURNS_WORD, RETURNS_CLASS };

static const struct {
    llvm_stand_in *work;
    const char *symbol;
    bool returns_class;
} functions[] = {
#define LLVM_STAND_IN(name, result, work, symbol) {work, symbol, RETURNS_##result},
#include "runtime/preload/llvm_stand_ins.def"
#undef LLVM_STAND_IN
};

#define NUMBER(version, ...) VERSION_##version,
#define SPELL(version, spelling, ...) #spelling,
enum { FOR_LLVM_VERSIONS(NUMBER, ) };
static const char *const versions[] = {FOR_LLVM_VERSIONS(SPELL, )};

// Two libraries may have one version, each for a part of the program, so the caller counts too.
struct binding_key {
    void *caller_start, *caller_end; // of its file
    uintptr_t function, version;
};

struct binding {
    struct binding_key key;
    struct llvm_call call; // without its words
    bool is_agents;
};

// Entries are only added, and no lock is held, because the loader's may be taken or waited for.
enum { MOST_BINDINGS = 256 };
static struct binding bindings[MOST_BINDINGS];
static _Atomic bool is_bound[MOST_BINDINGS];
static _Atomic size_t binding_count;

static bool makes_jits(const char *symbol) {
    for (size_t i = 0; i <= FUNCTION_c_mcjit; i++)
        if (strcmp(symbol, functions[i].symbol) == 0)
            return true;
    return false;
}

// clang's library has the code of clang-repl too, so it says nothing about the program.
static bool may_make_jit(const struct link_map *file) {
    return file && !strstr(file->l_name, "libclang-cpp") && loaded_file_imports(file, makes_jits);
}

static void *find_from(const char *path, const char *symbol, const char *version) {
    void *file = *path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = file ? dlvsym(file, symbol, version) : NULL;
    if (file)
        dlclose(file);
    return loaded_file_at(found) == loaded_file_at((void *)find_from) ? NULL : found;
}

// The first two are where the loader would have looked. After a tail call, the caller is not known.
static void *find_real(const struct link_map *caller, const char *symbol, const char *version) {
    void *found = dlvsym(RTLD_NEXT, symbol, version);
    if (!found && caller)
        found = find_from(caller->l_name, symbol, version);
    char path[PATH_MAX];
    for (size_t i = 0; !found && loaded_file_path(i, path); i++)
        found = find_from(path, symbol, version);
    if (found)
        return found;
    dprintf(STDERR_FILENO, "symbol lookup error: undefined symbol: %s, version %s\n", symbol,
            version);
    _exit(127);
}

static struct binding bind(struct binding_key key) {
    int saved = errno;
    const struct link_map *caller = loaded_file_at(key.caller_start);
    void *real = find_real(caller, functions[key.function].symbol, versions[key.version]);
    struct binding binding = {key, {.real = real, .llvm = llvm_library_at(real)}};
    binding.call.returns_class = functions[key.function].returns_class;
    binding.call.may_make_jit = may_make_jit(caller) || may_make_jit(_r_debug.r_map);
    binding.is_agents = caller && llvm_library_has_agent_in(binding.call.llvm, caller);
    dlerror();
    errno = saved;
    size_t index = binding_count++;
    if (index < MOST_BINDINGS) {
        bindings[index] = binding;
        is_bound[index] = true;
    }
    return binding;
}

static struct binding find_binding(void *return_address, uintptr_t function, uintptr_t version) {
    struct binding_key key = {.function = function, .version = version};
    struct dl_find_object found;
    if (_dl_find_object(return_address, &found) == 0)
        key = (struct binding_key){found.dlfo_map_start, found.dlfo_map_end, function, version};
    for (size_t i = 0; i < binding_count && i < MOST_BINDINGS; i++)
        if (is_bound[i] && memcmp(&bindings[i].key, &key, sizeof key) == 0)
            return bindings[i];
    return bind(key);
}

__attribute__((noinline)) static void *enter(void *const words[LLVM_CALL_WORDS],
                                             void *return_address, uintptr_t function,
                                             uintptr_t version) {
    struct binding binding = find_binding(return_address, function, version);
    struct llvm_call call = binding.call;
    memcpy((void *)call.words, (const void *)words, sizeof call.words);
    if (call.llvm && !binding.is_agents && preload_attach() && recorder_arena->jit_collect &&
        !recorder_arena->closed)
        return functions[function].work(&call);
    return llvm_call_real(&call);
}

#define TYPE_WORD void *
#define TYPE_CLASS class_result
#define HEAD_WORD(name) TYPE_WORD name(void *a, void *b, void *c, void *d, void *e)
#define HEAD_CLASS(name)                                                                           \
    CLASS_CALL TYPE_CLASS name(void *a CLASS_ADDRESS, void *b, void *c, void *d, void *e)

// The linker takes what follows a single @ for a hidden version.
#define EXPORT(version, spelling, name, result, symbol)                                            \
    EXPORTED HEAD_##result(name##_in_##version) __asm__(symbol "@" #spelling);                     \
    HEAD_##result(name##_in_##version) {                                                           \
        return (TYPE_##result)enter((void *[]){a, b, c, d, e}, __builtin_return_address(0),        \
                                    FUNCTION_##name, VERSION_##version);                           \
    }
#define LLVM_STAND_IN(name, result, work, symbol) FOR_LLVM_VERSIONS(EXPORT, name, result, symbol)
#include "runtime/preload/llvm_stand_ins.def"
