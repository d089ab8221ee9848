// What the loader knows of the files that it has loaded.
#pragma once

#include <limits.h>
#include <link.h>
#include <stdbool.h>

// NULL for an address in none.
const struct link_map *loaded_file_at(const void *address);
// Copies the path of the file with this place in the loader's list. False past the end.
bool loaded_file_path(size_t index, char path[PATH_MAX]);
// The name by which other files ask for it, or else the last part of its path.
const char *loaded_file_soname(const struct link_map *file);
// Whether it leaves a symbol undefined that `matches` accepts.
bool loaded_file_imports(const struct link_map *file, bool (*matches)(const char *symbol));
