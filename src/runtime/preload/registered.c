// gdb's JIT interface is a descriptor with a list of object files, and an empty function that the
// JIT calls after each change, where gdb puts a breakpoint. LLVM binds that function within itself,
// so no library can stand in for it. It is diverted instead.
#include "runtime/preload/registered.h"

#include "arch/arch.h"
#include "runtime/arch.h"
#include "runtime/jit_code.h"
#include "runtime/preload/file_symbols.h"
#include "runtime/preload/registered_lock.h"
#include "runtime/preload/withdrawn.h"
#include "runtime/recorder.h"
#include "runtime/unwind.h"

#include <dlfcn.h>
#include <errno.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DESCRIPTOR "__jit_debug_descriptor"
#define ANNOUNCER "__jit_debug_register_code"

struct gdb_entry {
    const struct gdb_entry *next, *previous;
    const char *object;
    uint64_t size;
};

enum { GDB_UNREGISTER = 2 };

struct gdb_descriptor {
    uint32_t version, action;
    const struct gdb_entry *subject, *first;
};

struct known_entry {
    const struct gdb_entry *entry;
    const struct gdb_descriptor *descriptor;
    uintptr_t start, end; // of its code
    struct jit_code *code;
};

// Which of the two descriptors a file uses depends on how it was linked and loaded.
struct announcer {
    struct diversion diversion;
    const struct gdb_descriptor *descriptors[2]; // its own, and the first that is exported
};

enum { MOST_FILES = 64 };

static void *known_entries; // a tree
static const void *_Atomic watched_files[MOST_FILES], *_Atomic diverted_functions[MOST_FILES];

static struct jit_layout layout_of(const char *object, uint64_t size) {
    struct jit_layout layout = {UINTPTR_MAX};
    Elf64_Ehdr header = {0};
    if (size >= sizeof header)
        memcpy(&header, object, sizeof header);
    for (uint64_t i = 0; header.e_shoff <= size && i < header.e_shnum &&
                         (i + 1) * sizeof(Elf64_Shdr) <= size - header.e_shoff;
         i++) {
        Elf64_Shdr section;
        memcpy(&section, object + header.e_shoff + i * sizeof section, sizeof section);
        if (!(section.sh_flags & SHF_EXECINSTR) || !section.sh_addr || !section.sh_size)
            continue;
        if (section.sh_addr < layout.start)
            layout.start = section.sh_addr;
        if (section.sh_addr + section.sh_size > layout.end)
            layout.end = section.sh_addr + section.sh_size;
    }
    return layout;
}

// JITLink leaves an entry in the list when it unmaps the object.
static bool is_readable(const struct gdb_entry *entry) {
    uintptr_t start = (uintptr_t)entry->object;
    for (uintptr_t page = start - start % SYSTEM_PAGE; page < start + entry->size;
         page += SYSTEM_PAGE)
        if (!kernel_can_read(page))
            return false;
    return true;
}

static void take_entry(const struct gdb_descriptor *descriptor, const struct gdb_entry *entry,
                       bool is_old) {
    struct known_entry *known = malloc(sizeof *known);
    if (known)
        *known = (struct known_entry){entry, descriptor};
    if (!known || !tsearch(known, &known_entries, registering_compare)) {
        free(known);
        recorder_arena->lost_records++;
        return;
    }
    if (is_old && !is_readable(entry))
        return;
    struct registered_record header = {.answer = arena_allocate(recorder_arena, 8, 8)};
    struct record *record = recorder_new_record(RECORD_REGISTERED, sizeof header + entry->size);
    struct jit_layout layout = layout_of(entry->object, entry->size);
    layout.derived = header.answer ? arena_at(recorder_arena, header.answer) : NULL;
    known->start = layout.start;
    known->end = layout.end;
    withdrawn_end(layout.end - 1, layout.end);
    known->code = record ? jit_code_add(layout, &header.epoch) : NULL;
    if (!known->code)
        return;
    memcpy(mempcpy(record->bytes, &header, sizeof header), entry->object, entry->size);
    arena_publish(recorder_arena, record);
}

static struct known_entry *find_entry(const struct gdb_entry *entry) {
    struct known_entry **found = tfind((const void *)&entry, &known_entries, registering_compare);
    return found ? *found : NULL;
}

// New entries are at the front. The subject is not enough: JITLink announces outside its lock.
static void catch_up(const struct gdb_descriptor *descriptor, bool is_old) {
    struct known_entry *gone =
        descriptor->action == GDB_UNREGISTER ? find_entry(descriptor->subject) : NULL;
    if (gone && gone->descriptor == descriptor) {
        if (gone->code && gone->start >= gone->end)
            jit_code_remove(gone->code);
        else if (gone->code)
            withdraw_code(gone->start, gone->end, gone->code);
        tdelete(gone, &known_entries, registering_compare);
        free(gone);
    }
    for (const struct gdb_entry *entry = descriptor->first; entry && !find_entry(entry);
         entry = entry->next)
        take_entry(descriptor, entry, is_old);
}

static void read_lists(const struct announcer *announcer, bool are_old) {
    for (size_t i = 0; i < 2; i++)
        if (announcer->descriptors[i] && announcer->descriptors[i]->version == 1)
            catch_up(announcer->descriptors[i], are_old);
}

static void on_announcement(struct diversion *diversion) {
    if (!registering_is_wanted())
        return;
    REGISTERING;
    read_lists((const struct announcer *)diversion, false);
}

// Adds the address to the list. False when it was there, or there is no room.
static bool is_new(const void *_Atomic list[MOST_FILES], const void *address) {
    for (size_t i = 0; i < MOST_FILES; i++) {
        const void *found = NULL;
        if (atomic_compare_exchange_strong(&list[i], &found, address) || found == address)
            return !found;
    }
    return false;
}

static void divert(struct file_symbol function, struct announcer facts, const char *file) {
    REGISTERING;
    if (!function.address || !is_new(diverted_functions, function.address))
        return;
    struct announcer *announcer = malloc(sizeof *announcer);
    if (announcer)
        *announcer = facts;
    if (!announcer || function.is_shared ||
        !arch_divert(function.address, function.size, &announcer->diversion)) {
        char note[512];
        snprintf(note, sizeof note,
                 "The code that %.256s compiles has no names, because llscope could not set a hook "
                 "in its " ANNOUNCER ". A debugger or the system's policy may be in the way.",
                 file);
        recorder_note("all", note);
        free(announcer);
        return;
    }
    read_lists(announcer, true);
}

static const struct link_map *holder_of(void *address) {
    struct dl_find_object found;
    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : NULL;
}

// Julia registers unwind tables itself, and leaves the rest to an LLVM that it depends on.
static void watch_dependencies(const struct link_map *file) {
    void *handle = dlopen(*file->l_name ? file->l_name : NULL, RTLD_LAZY | RTLD_NOLOAD);
    if (!handle)
        return;
    void *function = dlsym(handle, ANNOUNCER);
    dlclose(handle);
    registered_watch((uintptr_t)function);
}

static void note_private_jit(const char *file) {
    const char *slash = strrchr(file, '/');
    char note[512];
    snprintf(note, sizeof note,
             "llscope cannot attach to the JIT in %.256s, which does not load its code through a "
             "shared LLVM. %s",
             slash ? slash + 1 : file,
             strstr(file, "llvmlite")
                 ? "For Numba, NUMBA_DEBUGINFO=1 adds lines, and llscope's Python package adds "
                   "calls and memory."
                 : "A host of your own can call llscope's library instead.");
    recorder_note("jit", note);
}

// The loader's functions take its lock, so they are called without ours.
static void examine(const struct link_map *file) {
    struct file_symbol own[2] = {{ANNOUNCER}, {DESCRIPTOR}};
    file_symbols_find(file, own, 2);
    struct announcer announcer = {{on_announcement}, {own[1].address}};
    struct file_symbol exported = {ANNOUNCER};
    if (own[0].is_dynamic || own[1].is_dynamic) {
        announcer.descriptors[1] = dlsym(RTLD_DEFAULT, DESCRIPTOR);
        const struct link_map *holder = holder_of(dlsym(RTLD_DEFAULT, ANNOUNCER));
        if (holder && holder != file)
            file_symbols_find(holder, &exported, 1);
    }
    const char *name = *file->l_name ? file->l_name : "the program";
    divert(own[0], announcer, name);
    divert(exported, announcer, name);
    if (!own[0].address)
        watch_dependencies(file);
    else if (!strstr(name, "libLLVM"))
        note_private_jit(name);
    dlerror();
}

void registered_watch(uintptr_t address) {
    const struct link_map *file = registering_is_wanted() ? holder_of((void *)address) : NULL;
    if (!file || registering_is_open() || !is_new(watched_files, file->l_ld))
        return;
    int saved = errno;
    bool was_muted = this_thread.muted;
    this_thread.muted = true;
    examine(file);
    this_thread.muted = was_muted;
    errno = saved;
}

bool registered_is_watched(uintptr_t address) {
    const struct link_map *file = holder_of((void *)address);
    for (size_t i = 0; file && i < MOST_FILES && watched_files[i]; i++)
        if (watched_files[i] == file->l_ld)
            return true;
    return false;
}
