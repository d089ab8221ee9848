#include "reader/locality/cache_shapes.h"

#include "base/file.h"
#include "base/size.h"

#include <stdio.h>

enum { MOST_WAYS = 1024, MOST_LINES = 1 << 26 };

#define HOST_CACHES "/sys/devices/system/cpu/cpu0/cache"

static llscope_error *add_level(struct cache_shapes *shapes, const char *size,
                                const char *ways_text, uint32_t line_bytes) {
    uint64_t bytes = 0;
    char *end = NULL;
    uint64_t ways = strtoull(ways_text, &end, 10);
    if (!size_from_text(size, &bytes) || !bytes || *end || !ways || ways > MOST_WAYS)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "a simulated cache is SIZE:WAYS, as in 32K:8, with 1 to %d ways; not "
                         "'%s:%s'",
                         MOST_WAYS, size, ways_text);
    if (bytes % (ways * line_bytes))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "a cache of %s is no whole number of sets of %lu lines of %u bytes", size,
                         ways, line_bytes);
    if (bytes / line_bytes > MOST_LINES || shapes->count == MAX_CACHE_LEVELS)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "at most %d levels of cache can be simulated, of %d lines each",
                         MAX_CACHE_LEVELS, MOST_LINES);
    shapes->levels[shapes->count++] =
        (struct cache_shape){(uint32_t)(bytes / ways / line_bytes), (uint32_t)ways};
    return NULL;
}

static llscope_error *read_property(unsigned cache, const char *name, struct text *value) {
    char path[128];
    snprintf(path, sizeof path, HOST_CACHES "/index%u/%s", cache, name);
    TRY(file_read(path, value));
    if (value->length)
        value->bytes[value->length = strcspn(value->bytes, "\n")] = '\0';
    return NULL;
}

// The kernel lists them from the first level on.
static llscope_error *add_host(struct cache_shapes *shapes, uint32_t line_bytes) {
    for (unsigned cache = 0;; cache++) {
        SCOPED_TEXT struct text type = {0};
        SCOPED_TEXT struct text size = {0};
        SCOPED_TEXT struct text ways = {0};
        llscope_error *missing = read_property(cache, "type", &type);
        if (missing && shapes->count && llscope_error_get_code(missing) != LLSCOPE_ERROR_MEMORY) {
            llscope_error_destroy(missing);
            return NULL;
        }
        TRY(missing);
        if (equal(text_string(&type), "Instruction"))
            continue;
        TRY(read_property(cache, "size", &size));
        TRY(read_property(cache, "ways_of_associativity", &ways));
        TRY(add_level(shapes, text_string(&size), text_string(&ways), line_bytes));
    }
}

llscope_error *cache_shapes_parse(const char *text, uint32_t line_bytes,
                                  struct cache_shapes *shapes) {
    *shapes = (struct cache_shapes){0};
    if (!text)
        return NULL;
    if (equal(text, "host"))
        return error_about("cannot simulate this machine's caches, so give SIZE:WAYS",
                           add_host(shapes, line_bytes));
    SCOPED_FREE char *copy = strdup(text);
    if (!copy)
        return error_no_memory();
    for (char *rest = copy, *level; (level = strsep(&rest, ","));) {
        const char *size = strsep(&level, ":");
        TRY(add_level(shapes, size, level ? level : "", line_bytes));
    }
    return NULL;
}
