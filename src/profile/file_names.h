// One name for each file: as a compile spelled it, with as many folders more as tell it apart.
#pragma once

#include "base/array.h"
#include "base/names.h"

struct named_file {
    name_id path, spelling;
    name_id name; // once they are settled
};

// A zeroed one is empty.
struct file_names {
    struct names names;
    ARRAY(struct named_file) files;
    struct map by_path; // to 1 + an index
};

// Of several spellings of a path, the shortest is kept.
llscope_error *file_names_add(struct file_names *files, const char *path, const char *spelling);
// The names depend neither on the order of adding nor on the folder that holds the project.
llscope_error *file_names_settle(struct file_names *files);
// NULL for a path that was not added.
const struct named_file *file_names_find(const struct file_names *files, const char *path);
// The settled name, or else the path.
const char *file_names_get(const struct file_names *files, const char *path);
void file_names_free(struct file_names *files);
