// Finds the file that a binary's debug info was moved to.
#pragma once

#include "binary/symbolize/sections.h"

// Where debug info may be, besides in the binary. Zero is the usual places.
struct debug_search {
    const char *const *folders; // ended by NULL; they replace /usr/lib/debug
    const char *package;        // replaces the binary's path with ".dwp" added
};

// By build id, then by .gnu_debuglink. NULL when no file is found that belongs to this binary.
// `path` is the binary's, absolute and without symbolic links.
bridge_object *debug_file_find(bridge_object *binary, const section_list *sections,
                               const char *path, const char *const *folders);
// The file that dwz made of what the holder's debug info shared with other files'. `*found` is left
// alone, or is NULL, without one. `path` is the holder's, or NULL.
llscope_error *debug_file_find_supplement(bridge_object *holder, const char *path,
                                          const char *const *folders, bridge_object **found);
// NULL unless it is a regular file with sound ELF in it.
bridge_object *object_open(const char *path);
