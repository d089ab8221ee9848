#include "runtime/thread_locals.h"

#include "runtime/hooks.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <link.h>

// The thread-locals of any more files are unknown objects.
enum { MOST_FILES = 255, MOST_MODULES = 4096 };

struct file {
    uintptr_t address;
    uintptr_t offset; // of its block from the thread pointer; 0 where each thread has its own
};

static struct file files[MOST_FILES];
static _Atomic size_t file_count;
static _Atomic uint8_t file_of_module[MOST_MODULES]; // 1 + its index
static size_t last_first_module;
static THREAD_LOCAL uint64_t announced[(MOST_FILES + 63) / 64];

static int note_module(struct dl_phdr_info *library, size_t size, void *user) {
    (void)size, (void)user;
    if (library->dlpi_tls_modid > last_first_module)
        last_first_module = library->dlpi_tls_modid;
    return 0;
}

void thread_locals_start(void) {
    dl_iterate_phdr(note_module, NULL);
}

static int add_if_wanted(struct dl_phdr_info *library, size_t size, void *wanted) {
    (void)size;
    size_t module = library->dlpi_tls_modid;
    if (library->dlpi_addr != ((const struct link_map *)wanted)->l_addr)
        return 0;
    if (module && module < MOST_MODULES && file_count < MOST_FILES) {
        uintptr_t offset =
            (uintptr_t)library->dlpi_tls_data - (uintptr_t)__builtin_thread_pointer();
        bool is_fixed = module <= last_first_module && library->dlpi_tls_data;
        files[file_count] = (struct file){(uintptr_t)library->dlpi_phdr, is_fixed ? offset : 0};
        file_count++;
        file_of_module[module] = is_fixed ? 0 : (uint8_t)file_count;
    }
    return 1;
}

// A file's units come one after another, and no two files ever have the same addresses.
void thread_locals_add_file(uintptr_t address) {
    static void *last;
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0 || found.dlfo_link_map->l_ld == last)
        return;
    last = found.dlfo_link_map->l_ld;
    dl_iterate_phdr(add_if_wanted, found.dlfo_link_map);
    thread_locals_announce();
}

static bool is_announced(size_t index) {
    return announced[index / 64] >> index % 64 & 1;
}

static void announce(size_t index, uintptr_t block) {
    announced[index / 64] |= 1ULL << index % 64;
    // The number of a file that has been unloaded may be another's now.
    struct dl_find_object found;
    if (_dl_find_object((void *)files[index].address, &found) == 0)
        recorder_event(EVENT_THREAD_LOCALS, block, files[index].address, 0);
}

void thread_locals_announce(void) {
    for (size_t index = 0; index < file_count; index++)
        if (files[index].offset && !is_announced(index))
            announce(index, (uintptr_t)__builtin_thread_pointer() + files[index].offset);
}

bool thread_locals_are_new(size_t module) {
    size_t number = module < MOST_MODULES ? file_of_module[module] : 0;
    return number && !is_announced(number - 1) && !this_thread.muted;
}

void thread_locals_announce_module(size_t module, uintptr_t block) {
    announce(file_of_module[module] - 1U, block);
}
