// Finds a linked file's shared libraries, as glibc's loader would.
#pragma once

#include "machine/code_file.h"

// Appends the path of the library that `file`, which lies at `path`, needs under this name. Appends
// nothing when there is none for its processor. `program` is the file that started the search.
llscope_error *library_find(const struct code_file *file, const struct code_file *program,
                            const char *name, struct text *found);
