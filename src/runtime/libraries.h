// Tells the reader which files are loaded where. All of this is signal-safe.
#pragma once

#include "format/arena/layout.h"
#include "format/arena/program_file.h"

struct dl_find_object;
struct library_record library_describe(const struct dl_find_object *found);
// Notes the file that holds the address, if one does.
void library_note(uintptr_t address);
void library_note_in(struct arena *arena, uintptr_t address);
// After a note of the same address, waits until the reader has opened the file, unless it did so
// for an earlier process. The program may delete the file as soon as it goes on. `opened` may be a
// word that the reader sets once it has.
void library_await_reader(uintptr_t address, const _Atomic uint32_t *opened);
// Notes every one, in the loader's order. This alone is not signal-safe.
void libraries_note_all(void);
