// Interned strings: equal strings get equal ids. Id 0 is the empty string. A zeroed table is
// empty. Running out of memory yields id 0 and sets `text.failed`.
#pragma once

#include "base/map.h"
#include "base/text.h"

typedef uint32_t name_id;

struct names {
    struct text text; // the strings, each ended by NUL; an id is an offset
    struct map by_hash;
};

// `bytes` must not point into this table.
name_id names_add(struct names *names, const char *bytes, size_t length);
// Fills an empty table with a copy of another's text. False if it is no such text, or memory ran
// out.
bool names_load(struct names *names, const char *bytes, size_t size);
// 0 when the string was never added.
name_id names_find(const struct names *names, const char *string);
void names_free(struct names *names);

static inline name_id names_intern(struct names *names, const char *string) {
    return string ? names_add(names, string, strlen(string)) : 0;
}

// Valid until the next addition.
static inline const char *names_get(const struct names *names, name_id id) {
    return id && id < names->text.length ? text_string(&names->text) + id : "";
}
