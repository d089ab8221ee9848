#include "base/names.h"

#include "base/blocks.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

// Finds the string, or else the free key at which to enter it.
static name_id look_up(const struct names *names, const char *bytes, size_t length, uint64_t *key) {
    for (*key = XXH3_64bits(bytes, length) | 1;; *key += 2) {
        name_id id = (name_id)map_get(&names->by_hash, *key);
        if (!id)
            return 0;
        const char *known = names_get(names, id);
        if (strncmp(known, bytes, length) == 0 && known[length] == '\0')
            return id;
    }
}

name_id names_add(struct names *names, const char *bytes, size_t length) {
    length = length ? strnlen(bytes, length) : 0;
    if (!length)
        return 0;
    uint64_t key = 0;
    name_id id = look_up(names, bytes, length, &key);
    if (id)
        return id;
    struct text *text = &names->text;
    if (!text->length)
        text_append(text, "", 1);
    id = (name_id)text->length;
    text_append(text, bytes, length);
    text_append(text, "", 1);
    text->failed |= text->length > UINT32_MAX;
    uint64_t *slot = text->failed ? NULL : map_slot(&names->by_hash, key);
    if (!slot) {
        text->failed = true;
        return 0;
    }
    *slot = id;
    return id;
}

bool names_load(struct names *names, const char *bytes, size_t size) {
    if (size <= 1)
        return true;
    size_t count = 0;
    for (const char *at = bytes; (at = memchr(at, '\0', (size_t)(bytes + size - at))); at++)
        count++;
    struct text *text = &names->text;
    if (bytes[0] || bytes[size - 1] || !text_reserve(text, size))
        return false;
    block_will_be_filled(text->bytes, size);
    text_append(text, bytes, size);
    llscope_error *error = map_reserve(&names->by_hash, count);
    text->failed = error;
    llscope_error_destroy(error);
    for (size_t at = 1, length = 0; at < size && !text->failed; at += length + 1) {
        uint64_t key = 0;
        length = strlen(bytes + at);
        if (!length || look_up(names, bytes + at, length, &key))
            return false;
        *map_slot(&names->by_hash, key) = at;
    }
    return !text->failed;
}

name_id names_find(const struct names *names, const char *string) {
    uint64_t key = 0;
    return look_up(names, string, strlen(string), &key);
}

void names_free(struct names *names) {
    text_free(&names->text);
    map_free(&names->by_hash);
}
