#include "profile/file_names.h"

#include "base/file.h"

void file_names_free(struct file_names *files) {
    names_free(&files->names);
    array_free(&files->files);
    map_free(&files->by_path);
}

static bool is_shorter(const char *a, const char *b) {
    return strlen(a) != strlen(b) ? strlen(a) < strlen(b) : strcmp(a, b) < 0;
}

llscope_error *file_names_add(struct file_names *files, const char *path, const char *spelling) {
    struct named_file added = {names_intern(&files->names, path),
                               names_intern(&files->names, spelling)};
    TRY(text_check(&files->names.text));
    uint64_t known = map_get(&files->by_path, added.path + 1UL);
    if (!known) {
        TRY(PUSH(files->files, added));
        return map_put(&files->by_path, added.path + 1UL, files->files.count);
    }
    struct named_file *file = &files->files.items[known - 1];
    if (is_shorter(spelling, names_get(&files->names, file->spelling)))
        file->spelling = added.spelling;
    return NULL;
}

const struct named_file *file_names_find(const struct file_names *files, const char *path) {
    name_id id = names_find(&files->names, path);
    uint64_t known = id ? map_get(&files->by_path, id + 1UL) : 0;
    return known ? &files->files.items[known - 1] : NULL;
}

const char *file_names_get(const struct file_names *files, const char *path) {
    const struct named_file *file = file_names_find(files, path);
    return file ? names_get(&files->names, file->name) : path;
}

// A file's name so far. It is the end of the path, unless it is a spelling such as "../a.h".
struct candidate {
    struct named_file *file;
    const char *path, *name;
    size_t base; // how much of the path comes before the name, or before the end that they share
};

static bool ends_path(const struct candidate *candidate) {
    return equal(candidate->path + candidate->base, candidate->name);
}

static size_t folder_before(const char *path, size_t base) {
    for (base -= base != 0; base && path[base - 1] != '/';)
        base--;
    return base == 1 ? 0 : base;
}

static struct candidate first_candidate(const struct file_names *files, struct named_file *file) {
    const char *path = names_get(&files->names, file->path);
    const char *name = names_get(&files->names, file->spelling);
    size_t shared = MAX_OF(path_shared_end(path, name), strlen(path_last_part(path)));
    return (struct candidate){file, path, name, equal(path, name) ? 0 : strlen(path) - shared};
}

// A folder comes just before those that lie in it.
static int by_name_and_base(const void *a, const void *b) {
    const struct candidate *x = a, *y = b;
    int order = strcmp(x->name, y->name);
    order = order ? order : strncmp(x->path, y->path, MIN_OF(x->base, y->base));
    return order ? order : COMPARE(x->base, y->base);
}

// A file whose name starts in a folder that holds its rival keeps it, since that folder may be the
// checkout, whose name differs between machines.
static void lengthen(struct candidate *rivals, size_t count) {
    bool all_end_paths = true;
    for (size_t i = 0; i < count; i++)
        all_end_paths &= ends_path(&rivals[i]);
    for (struct candidate *one = rivals; one < rivals + count; one++) {
        bool holds_next = one + 1 < rivals + count && one->base < one[1].base &&
                          strncmp(one->path, one[1].path, one->base) == 0;
        if (all_end_paths && !holds_next)
            one->base = folder_before(one->path, one->base);
        one->name = one->path + one->base;
    }
}

static bool part_rivals(struct candidate *candidates, size_t count) {
    bool found = false;
    qsort(candidates, count, sizeof *candidates, by_name_and_base);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && equal(candidates[end].name, candidates[first].name))
            end++;
        if (end - first > 1)
            lengthen(candidates + first, end - first);
        found |= end - first > 1;
    }
    return found;
}

llscope_error *file_names_settle(struct file_names *files) {
    SCOPED_ARRAY ARRAY(struct candidate) candidates = {0};
    FOR_EACH (file, files->files)
        TRY(PUSH(candidates, first_candidate(files, file)));
    while (candidates.count && part_rivals(candidates.items, candidates.count))
        continue;
    // An id is an offset, so the end of a name is a name too.
    FOR_EACH (candidate, candidates)
        candidate->file->name = ends_path(candidate)
                                    ? candidate->file->path + (name_id)candidate->base
                                    : candidate->file->spelling;
    return NULL;
}
