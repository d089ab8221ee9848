// A growing, NUL-terminated byte string. A zeroed text is empty. An append that runs out of
// memory sets `failed`, so that a run of appends needs one check.
#pragma once

#include "base/error.h"

#include <stdbool.h>
#include <string.h>

struct text {
    char *bytes;
    size_t length, capacity;
    bool failed;
};

// How many appends have failed on this thread, for one check of work that makes many texts.
size_t text_failures(void);
// Counts a string that was lost elsewhere for lack of memory.
void text_count_failure(void);

// Makes room for `more` bytes after those that it has.
bool text_reserve(struct text *text, size_t more);
void text_append(struct text *text, const void *bytes, size_t length);
__attribute__((format(printf, 2, 3))) void text_printf(struct text *text, const char *format, ...);
// Several times as fast as text_printf.
void text_append_number(struct text *text, uint64_t number);
// Appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
void text_append_json(struct text *text, const char *string);
// Appends what is JSON already, and escapes its control characters and bytes that are not UTF-8.
void text_append_json_text(struct text *text, const char *json);
// Makes control characters and invalid UTF-8 visible and harmless.
void text_append_safe(struct text *text, const char *string);
void text_free(struct text *text);

#define SCOPED_TEXT SCOPED(text_free)

static inline void text_add(struct text *text, const char *string) {
    text_append(text, string, strlen(string));
}

static inline const char *text_string(const struct text *text) {
    return text->length ? text->bytes : "";
}

static inline void text_clear(struct text *text) {
    text->length = 0;
}

// Keeps the first `length` bytes.
static inline void text_cut(struct text *text, size_t length) {
    if (length < text->length)
        text->bytes[text->length = length] = '\0';
}

static inline llscope_error *text_check(const struct text *text) {
    return text->failed ? error_no_memory() : NULL;
}

static inline llscope_error *text_check_since(size_t failures) {
    return text_failures() != failures ? error_no_memory() : NULL;
}

static inline bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static inline bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

// Whether `word` is one of the space-separated `words`.
bool is_one_of(const char *word, const char *words);
// Whether `name` starts with one of the space-separated `prefixes`.
bool has_prefix_in(const char *name, const char *prefixes);
// As is_one_of, where a pattern that ends in * stands for all words that start with the rest of it.
bool fits_one_of(const char *word, const char *patterns);
