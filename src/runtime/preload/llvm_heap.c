#include "runtime/preload/llvm_heap.h"

#include "runtime/heap.h"
#include "runtime/preload/loaded_files.h"
#include "runtime/unwind.h"

#include <string.h>

enum { MOST_FILES = 64, MOST_LIBRARY_FRAMES = 4 };

static const struct link_map *_Atomic compilers[MOST_FILES];
static const struct link_map *_Atomic cxx_library;
static _Atomic bool keeps_all;

static bool is_compiler(const struct link_map *file) {
    for (size_t i = 0; file && i < MOST_FILES && compilers[i]; i++)
        if (compilers[i] == file)
            return true;
    return false;
}

// C++ allocates through its library, so the frames there say nothing.
static bool is_compilers_allocation(const void *frame) {
    struct unwind_cursor cursor;
    unwind_from_frame(&cursor, frame);
    for (int depth = 0; !keeps_all && depth < MOST_LIBRARY_FRAMES; depth++) {
        const struct link_map *file = loaded_file_at((const void *)cursor.pc);
        if (!file || file != cxx_library || !unwind_to_caller(&cursor))
            return is_compiler(file);
    }
    return false;
}

static void add_compiler(const struct link_map *file) {
    for (size_t i = 0; i < MOST_FILES; i++) {
        const struct link_map *known = NULL;
        if (atomic_compare_exchange_strong(&compilers[i], &known, file) || known == file)
            return;
    }
}

// None of these libraries is ever unloaded.
static int look_at_file(struct dl_phdr_info *info, size_t size, void *user) {
    (void)size, (void)user;
    const struct link_map *file = loaded_file_at(info->dlpi_phdr);
    const char *name = basename(info->dlpi_name);
    if (file && strstr(name, "libclang-cpp.so") == name)
        add_compiler(file);
    if (file && strstr(name, "libstdc++.so") == name)
        cxx_library = file;
    return 0;
}

void llvm_heap_leave_out(const struct llvm_library *llvm) {
    add_compiler(llvm->file);
    add_compiler(loaded_file_at(llvm->agent));
    dl_iterate_phdr(look_at_file, NULL);
    heap_ignores = is_compilers_allocation;
}

void llvm_heap_keep_all(void) {
    keeps_all = true;
}
