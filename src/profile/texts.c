#include "profile/texts.h"

#include "base/slice.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define PART_MARK "\1"

enum { SHORTEST_PART = 64, DEEPEST_NESTING = 32 };

void texts_free(struct texts *texts) {
    map_free(&texts->whole);
    map_free(&texts->plain);
    map_free(&texts->spans);
    text_free(&texts->shortened);
}

// A map's key is a half of the hash, and its value has more of it over the id.
static uint32_t id_in(const struct map *map, XXH128_hash_t hash) {
    uint64_t found = map_get(map, hash.low64 | 1);
    return found >> 32 == hash.high64 >> 32 ? (uint32_t)found : 0;
}

static void enter(struct texts *texts, struct map *map, XXH128_hash_t hash, uint32_t id) {
    db_fail(texts->bulk->db, map_put(map, hash.low64 | 1, PAIR_KEY(hash.high64 >> 32, id)));
}

struct choice {
    struct slice span;
    uint64_t gain;
};

// A span that an earlier text had will probably come again.
static void consider(struct texts *texts, struct slice span, struct choice *best) {
    XXH128_hash_t hash = XXH3_128bits(span.bytes, span.length);
    uint64_t *uses = map_slot(&texts->spans, hash.low64 | 1);
    if (!uses) {
        db_fail(texts->bulk->db, error_no_memory());
        return;
    }
    bool is_known = *uses;
    *uses = *uses >> 32 == texts->count ? *uses + 1 : PAIR_KEY(texts->count, 1);
    uint64_t gain = span.length * (uint32_t)*uses;
    if (!id_in(&texts->plain, hash))
        gain -= is_known ? span.length * 3 / 4 : span.length;
    if (gain > best->gain)
        *best = (struct choice){span, gain};
}

static bool is_in_word(char letter) {
    return (letter >= '0' && letter <= '9') || ((letter | ' ') >= 'a' && (letter | ' ') <= 'z') ||
           letter == '_';
}

// The candidates are templates with their arguments, and mangled symbols.
static struct slice choose_part(struct texts *texts, const char *text, size_t length) {
    struct choice best = {0};
    const char *starts[DEEPEST_NESTING];
    size_t depth = 0;
    for (const char *at = text; (at = strpbrk(at, "<>Z"));) {
        const char *start = at++;
        if (*start == '<') {
            while (start > text && (is_in_word(start[-1]) || start[-1] == ':'))
                start--;
            if (depth++ < DEEPEST_NESTING)
                starts[depth - 1] = start;
            continue;
        }
        if (*start == '>' && depth && --depth < DEEPEST_NESTING) {
            start = starts[depth];
        } else if (*start == 'Z' && start > text && start[-1] == '_') {
            for (start--; is_in_word(*at);)
                at++;
        }
        struct slice span = {start, (size_t)(at - start)};
        if (span.length >= SHORTEST_PART && span.length < length)
            consider(texts, span, &best);
    }
    return best.span;
}

static uint32_t add_row(struct texts *texts, XXH128_hash_t hash, const char *text, size_t length,
                        uint32_t part) {
    uint32_t id = ++texts->count;
    BULK_ADD(texts->bulk, BULK_TEXTS, INT(id), TEXT(text), INT_OR_NULL(part));
    enter(texts, &texts->whole, hash, id);
    if (!part && length >= SHORTEST_PART)
        enter(texts, &texts->plain, hash, id);
    return id;
}

static uint32_t add_part(struct texts *texts, struct slice part) {
    XXH128_hash_t hash = XXH3_128bits(part.bytes, part.length);
    uint32_t id = id_in(&texts->plain, hash);
    if (id)
        return id;
    text_clear(&texts->shortened);
    text_append(&texts->shortened, part.bytes, part.length);
    return add_row(texts, hash, text_string(&texts->shortened), part.length, 0);
}

static const char *shorten(struct text *shortened, const char *text, size_t length,
                           struct slice part) {
    const char *end = text + length;
    text_clear(shortened);
    for (const char *found; (found = memmem(text, (size_t)(end - text), part.bytes, part.length));
         text = found + part.length) {
        text_append(shortened, text, (size_t)(found - text));
        text_add(shortened, PART_MARK);
    }
    text_add(shortened, text);
    return text_string(shortened);
}

uint32_t texts_add(struct texts *texts, const char *text) {
    if (!text)
        return 0;
    size_t length = strlen(text);
    XXH128_hash_t hash = XXH3_128bits(text, length);
    uint32_t id = id_in(&texts->whole, hash);
    if (id)
        return id;
    struct slice part = length > SHORTEST_PART && !strchr(text, *PART_MARK)
                            ? choose_part(texts, text, length)
                            : (struct slice){0};
    if (!part.length)
        return add_row(texts, hash, text, length, 0);
    uint32_t part_id = add_part(texts, part);
    id = add_row(texts, hash, shorten(&texts->shortened, text, length, part), length, part_id);
    db_fail(texts->bulk->db, text_check(&texts->shortened));
    return id;
}

name_id texts_intern(struct db *db, sqlite3_stmt *row, int column, struct names *names,
                     struct map *known) {
    if (sqlite3_column_type(row, column) != SQLITE_INTEGER)
        return names_intern(names, db_column_text(row, column));
    uint64_t id = db_column(row, column);
    uint64_t found = map_get(known, id << 1 | 1);
    if (found)
        return (name_id)found;
    DB_FOR (text, db, "SELECT text FROM texts WHERE id = ?", INT(id))
        found = names_intern(names, db_column_text(text, 0));
    db_fail(db, map_put(known, id << 1 | 1, found));
    return (name_id)found;
}
