#include "runtime/libraries.h"

#include "arch/arch.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PATH_ROOM = 1024 };

static _Atomic uintptr_t noted[251];
static _Atomic uintptr_t last_awaited; // a file's units register one after another

// Where a program has gaps between its segments, the loader knows each by itself.
static void span_program(struct library_record *program) {
    const Elf64_Phdr *headers = (const Elf64_Phdr *)getauxval(AT_PHDR);
    for (size_t i = getauxval(AT_PHNUM); i--;) {
        uint64_t start = program->bias + headers[i].p_vaddr;
        if (headers[i].p_type != PT_LOAD)
            continue;
        if (start < program->start)
            program->start = start & ~(uint64_t)(SYSTEM_PAGE - 1);
        if (start + headers[i].p_memsz > program->end)
            program->end = start + headers[i].p_memsz;
    }
}

struct library_record library_describe(const struct dl_find_object *found) {
    uintptr_t start = (uintptr_t)found->dlfo_map_start;
    uintptr_t end = (uintptr_t)found->dlfo_map_end;
    uintptr_t own_code = (uintptr_t)library_describe;
    // An executable may have llscope linked into it, among the user's code.
    bool own =
        *found->dlfo_link_map->l_name ? own_code >= start && own_code < end : recorder_in_launcher;
    struct library_record library = {start, end, found->dlfo_link_map->l_addr, own};
    if (found->dlfo_link_map == _r_debug.r_map)
        span_program(&library);
    return library;
}

// Under an emulator, the link to the program's file can be read, but leads to the emulator. Once
// that file has been removed or replaced, the link reads as a name that no file has.
static bool find_status(const char *name, struct stat *status) {
    char target[PATH_ROOM] = {0};
    return (strcmp(name, "/proc/self/exe") == 0 && readlink(name, target, sizeof target - 1) > 0 &&
            stat(target, status) == 0) ||
           stat(name, status) == 0;
}

// The reader is another program in another folder. `library->path` is zeroed.
static void identify_file(const char *name, struct library_record *library) {
    char *end = library->path;
    library->executable = !*name;
    name = *name ? name : program_file();
    if (strcmp(name, "/proc/self/exe") == 0) {
        (void)!readlink(name, library->path, PATH_ROOM - 1);
    } else {
        if (*name != '/' && strchr(name, '/') && getcwd(library->path, PATH_ROOM - 1))
            end = stpcpy(strchr(library->path, '\0'), "/");
        stpcpy(end, name);
    }
    struct stat status;
    if (find_status(name, &status))
        library->file = file_identity_of(&status);
}

void library_note_in(struct arena *arena, uintptr_t address) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return;
    uintptr_t start = (uintptr_t)found.dlfo_map_start;
    uintptr_t mark = start ^ (uintptr_t)found.dlfo_map_end << 16 ^ arena->id;
    _Atomic uintptr_t *entry =
        &noted[(start / SYSTEM_PAGE + arena->id) % (sizeof noted / sizeof *noted)];
    if (*entry == mark)
        return;
    const char *name = found.dlfo_link_map->l_name;
    size_t room = arena->of_builds && *name != '/' ? PATH_ROOM : 0;
    room += *name ? 0 : strlen(program_file());
    struct record *record = recorder_new_record_in(
        arena, RECORD_LIBRARY, sizeof(struct library_record) + room + strlen(name) + 1);
    if (!record)
        return;
    struct library_record *library = (struct library_record *)record->bytes;
    *library = library_describe(&found);
    if (arena->of_builds)
        identify_file(name, library);
    else
        stpcpy(library->path, name);
    arena_publish(arena, record);
    *entry = mark;
}

void library_note(uintptr_t address) {
    library_note_in(recorder_arena, address);
}

// NULL when that cannot be told.
static struct trie_node *node_of_file(const char *name) {
    struct stat status;
    if (!find_status(name, &status))
        return NULL;
    struct file_identity file = file_identity_of(&status);
    uint64_t key =
        (file.device * TRIE_MULTIPLIER ^ file.inode) * TRIE_MULTIPLIER ^ file.modified_ns;
    for (; *name; name++)
        key = key * TRIE_MULTIPLIER ^ (unsigned char)*name;
    return trie_find(recorder_arena, &recorder_arena->files, key, 0, sizeof(struct trie_node));
}

void library_await_reader(uintptr_t address, const _Atomic uint32_t *opened) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 ||
        last_awaited == (uintptr_t)found.dlfo_map_start)
        return;
    const char *name = found.dlfo_link_map->l_name;
    struct trie_node *file = node_of_file(*name ? name : program_file());
    if (!file || !file->value)
        recorder_ask_until(opened);
    if (file)
        file->value = 1;
    last_awaited = (uintptr_t)found.dlfo_map_start;
}

static int note_loaded(struct dl_phdr_info *library, size_t size, void *user) {
    (void)size, (void)user;
    library_note((uintptr_t)library->dlpi_phdr);
    return 0;
}

void libraries_note_all(void) {
    dl_iterate_phdr(note_loaded, NULL);
}
