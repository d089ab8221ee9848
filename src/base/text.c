#include "base/text.h"

#include "base/blocks.h"
#include "base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

static _Thread_local size_t failures;

size_t text_failures(void) {
    return failures;
}

void text_count_failure(void) {
    failures++;
}

bool text_reserve(struct text *text, size_t more) {
    if (more < text->capacity - text->length)
        return true;
    size_t capacity = MAX_OF(text->length + more + 64, text->capacity * 2);
    char *bytes = block_grow(text->bytes, text->capacity, capacity);
    if (!bytes) {
        text->failed = true;
        failures++;
        return false;
    }
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void text_append(struct text *text, const void *bytes, size_t length) {
    if (!length || !text_reserve(text, length))
        return;
    memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void text_append_number(struct text *text, uint64_t number) {
    char digits[20];
    size_t start = sizeof digits;
    do
        digits[--start] = (char)('0' + number % 10);
    while (number /= 10);
    text_append(text, digits + start, sizeof digits - start);
}

void text_printf(struct text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0 || !text_reserve(text, (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(text->bytes + text->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    text->length += (size_t)length;
}

static bool is_plain(char byte, bool in_quotes) {
    return (byte >= ' ') & (byte <= '~') & !(in_quotes & ((byte == '"') | (byte == '\\')));
}

// Most text is printable ASCII, which is copied in runs. A group is tested without a branch, which
// lets the compiler test all its bytes at once.
static size_t plain_length(const char *string, const char *end, bool in_quotes) {
    enum { GROUP = 16 };
    const char *at = string;
    for (; end - at >= GROUP; at += GROUP) {
        unsigned char others = 0;
        for (int i = 0; i < GROUP; i++)
            others |= !is_plain(at[i], in_quotes);
        if (others)
            break;
    }
    while (is_plain(*at, in_quotes))
        at++;
    return (size_t)(at - string);
}

enum escapes { FOR_TERMINAL, FOR_JSON_STRING, FOR_JSON_TEXT };

// Returns how many bytes it took.
static size_t append_character(struct text *text, const char *string, enum escapes escapes) {
    struct character character = utf8_first(string);
    if (*string == '"' || *string == '\\')
        text_append(text, (char[]){'\\', *string}, 2);
    else if (character.is_valid && !character_is_control(character))
        text_append(text, string, character.length);
    else if (escapes != FOR_TERMINAL)
        text_printf(text, "\\u%04x", character.code);
    else
        for (size_t i = 0; i < character.length; i++)
            text_printf(text, "\\x%02x", (unsigned char)string[i]);
    return character.length;
}

static void append_escaped(struct text *text, const char *string, enum escapes escapes) {
    for (const char *end = string + strlen(string); string < end;) {
        size_t plain = plain_length(string, end, escapes == FOR_JSON_STRING);
        text_append(text, string, plain);
        string += plain ? plain : append_character(text, string, escapes);
    }
}

void text_append_json(struct text *text, const char *string) {
    text_add(text, "\"");
    append_escaped(text, string, FOR_JSON_STRING);
    text_add(text, "\"");
}

void text_append_json_text(struct text *text, const char *json) {
    append_escaped(text, json, FOR_JSON_TEXT);
}

void text_append_safe(struct text *text, const char *string) {
    append_escaped(text, string, FOR_TERMINAL);
}

void text_free(struct text *text) {
    block_free(text->bytes);
    *text = (struct text){0};
}

bool is_one_of(const char *word, const char *words) {
    size_t length = strlen(word);
    if (!length)
        return false;
    for (const char *at = strstr(words, word); at; at = strstr(at + 1, word))
        if ((at == words || at[-1] == ' ') && (at[length] == ' ' || at[length] == '\0'))
            return true;
    return false;
}

bool has_prefix_in(const char *name, const char *prefixes) {
    for (const char *at = prefixes; *at; at += *at == ' ') {
        size_t length = strcspn(at, " ");
        if (strncmp(name, at, length) == 0)
            return true;
        at += length;
    }
    return false;
}

bool fits_one_of(const char *word, const char *patterns) {
    for (const char *at = patterns; *at; at += *at == ' ') {
        size_t length = strcspn(at, " *");
        if (strncmp(word, at, length) == 0 && (at[length] == '*' || !word[length]))
            return true;
        at += length + (at[length] == '*');
    }
    return false;
}
