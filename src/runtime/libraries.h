// Tells the reader which files are loaded where. All of this is signal-safe.
#pragma once

#include "runtime/layout.h"

#include <sys/auxv.h>

// When the loader was run by name, as in `ld.so prog`, the kernel takes it for the program.
static inline const char *program_file(void) {
    return getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN);
}

struct dl_find_object;
struct library_record library_describe(const struct dl_find_object *found);
// Notes the file that holds the address, if one does.
void library_note(uintptr_t address);
// Any file is noted afresh.
void libraries_forget(void);
// Notes every one, in the loader's order. This alone is not signal-safe.
void libraries_note_all(void);
