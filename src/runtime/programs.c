#include "runtime/programs.h"

#include "runtime/hooks.h"
#include "runtime/recorder.h"

#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

// By the path's last part, which is the same for a search of PATH as for what that finds.
static struct started_program *entry_of(struct arena *arena, const char *path) {
    struct started_program *programs = arena->unrecorded.programs;
    const size_t named = sizeof arena->unrecorded.programs / sizeof *programs - 1;
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    uint64_t hash = 1;
    for (const char *at = name; *at; at++)
        hash = (hash + (unsigned char)*at) * TRIE_MULTIPLIER | 1;
    for (size_t tried = 0; tried < named; tried++) {
        struct started_program *entry = &programs[((hash >> 32) + tried) % named];
        uint64_t found = 0;
        if (atomic_compare_exchange_strong(&entry->hash, &found, hash))
            memcpy(entry->name, name, strnlen(name, sizeof entry->name - 1));
        if (!found || found == hash)
            return entry;
    }
    return &programs[named];
}

// Nobody has counted the first program.
static void take_off(struct started_program *entry) {
    int64_t balance = entry ? entry->balance : 0;
    while (balance > 0 && !atomic_compare_exchange_weak(&entry->balance, &balance, balance - 1))
        continue;
}

void programs_check_in(struct arena *arena) {
    char loader[PATH_MAX] = "";
    const char *path = (const char *)getauxval(AT_EXECFN);
    // The loader, when it is run by name, puts the program's path instead of its own.
    if (!getauxval(AT_BASE) && readlink("/proc/self/exe", loader, sizeof loader - 1) > 0)
        path = loader;
    take_off(entry_of(arena, path ? path : ""));
}

static struct started_program *add(const char *path) {
    struct started_program *entry = recorder_arena && path ? entry_of(recorder_arena, path) : NULL;
    if (entry)
        entry->balance++;
    return entry;
}

// The kernel calls a program that is started by its descriptor /dev/fd/NUMBER.
static struct started_program *add_descriptor(int descriptor) {
    char digits[16] = "";
    char *start = digits + sizeof digits - 1;
    for (unsigned rest = (unsigned)descriptor; rest || !*start; rest /= 10)
        *--start = (char)('0' + rest % 10);
    return add(start);
}

// The functions of the exec family return only when they fail.
#define EXECUTE(counted, call)                                                                     \
    struct started_program *entry = (counted);                                                     \
    int result = (call);                                                                           \
    take_off(entry);                                                                               \
    return result

int programs_execute(const char *path, char *const *arguments, char *const *environment) {
    EXECUTE(add(path), execve(path, arguments, environment));
}

static int hook_execvpe(const char *file, char *const *arguments, char *const *environment) {
    EXECUTE(add(file), execvpe(file, arguments, environment));
}

static int hook_fexecve(int descriptor, char *const *arguments, char *const *environment) {
    EXECUTE(add_descriptor(descriptor), fexecve(descriptor, arguments, environment));
}

static int hook_execveat(int folder, const char *path, char *const *arguments,
                         char *const *environment, int flags) {
    EXECUTE(*path ? add(path) : add_descriptor(folder),
            execveat(folder, path, arguments, environment, flags));
}

static int hook_execv(const char *path, char *const *arguments) {
    return programs_execute(path, arguments, environ);
}

static int hook_execvp(const char *file, char *const *arguments) {
    return hook_execvpe(file, arguments, environ);
}

static int execute_list(int (*execute)(const char *, char *const *, char *const *),
                        const char *path, char *first, va_list rest, bool has_environment) {
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char *arguments[count];
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(rest, char *) : first;
    return execute(path, arguments, has_environment ? va_arg(rest, char *const *) : environ);
}

#define LIST_HOOK(name, execute, has_environment)                                                  \
    static int hook_##name(const char *path, char *first, ...) {                                   \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int result = execute_list(execute, path, first, rest, has_environment);                    \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }
LIST_HOOK(execl, programs_execute, false)
LIST_HOOK(execle, programs_execute, true)
LIST_HOOK(execlp, hook_execvpe, false)

#define SPAWN_HOOK(name)                                                                           \
    static int hook_##name(                                                                        \
        pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,                 \
        const posix_spawnattr_t *attributes, char *const *arguments, char *const *environment) {   \
        struct started_program *entry = add(path);                                                 \
        int error = name(child, path, actions, attributes, arguments, environment);                \
        take_off(error ? entry : NULL);                                                            \
        return error;                                                                              \
    }
SPAWN_HOOK(posix_spawn)
SPAWN_HOOK(posix_spawnp)

static int hook_system(const char *command) {
    add("sh");
    return system(command); // NOLINT(cert-env33-c,bugprone-command-processor): the program's own
}

static FILE *hook_popen(const char *command, const char *mode) {
    struct started_program *entry = add("sh");
    FILE *stream = popen(command, mode); // NOLINT(cert-env33-c,bugprone-command-processor)
    take_off(stream ? NULL : entry);
    return stream;
}

#define HOOK(name) HOOK_AS(name, hook_##name)

const struct hook program_hooks[] = {
    HOOK_AS(execve, programs_execute),
    HOOK(execvpe),
    HOOK(fexecve),
    HOOK(execveat),
    HOOK(execv),
    HOOK(execvp),
    HOOK(execl),
    HOOK(execle),
    HOOK(execlp),
    HOOK(posix_spawn),
    HOOK(posix_spawnp),
    HOOK(system),
    HOOK(popen),
    {0},
};
