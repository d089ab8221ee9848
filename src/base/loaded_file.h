// The executable and the libraries that this process has loaded.
#pragma once

#include <link.h>
#include <stdbool.h>

// NULL for an address that lies in none.
const struct link_map *loaded_file_at(const void *address);

const char *loaded_file_name(const struct link_map *file);

// Looks in the file and in those that it needs, or for the executable in all that are global.
void *loaded_file_lookup(const struct link_map *file, const char *symbol);

// Whether the file cannot be loaded without some other file's symbol that starts with `prefix`.
bool loaded_file_imports(const struct link_map *file, const char *prefix);
