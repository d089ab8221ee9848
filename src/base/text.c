#include "base/text.h"

#include "base/blocks.h"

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

void text_append_json(struct text *text, const char *string) {
    text_add(text, "\"");
    const char *plain = string;
    while (*string) {
        unsigned code = 0;
        size_t length = utf8_decode(string, &code);
        bool control = is_control_character(code);
        if (length && !control && code != '"' && code != '\\') {
            string += length;
            continue;
        }
        text_append(text, plain, (size_t)(string - plain));
        if (!length || control)
            text_printf(text, "\\u%04x", length ? code : 0xfffd);
        else
            text_printf(text, "\\%c", (char)code);
        string += length ? length : 1;
        plain = string;
    }
    text_append(text, plain, (size_t)(string - plain));
    text_add(text, "\"");
}

void text_free(struct text *text) {
    block_free(text->bytes);
    *text = (struct text){0};
}

size_t utf8_decode(const char *string, unsigned *code_point) {
    static const unsigned smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    if (bytes[0] < 0x80) {
        *code_point = bytes[0];
        return 1;
    }
    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return 0;
    size_t length = 2U + (bytes[0] >= 0xe0) + (bytes[0] >= 0xf0);
    unsigned code = bytes[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < smallest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        return 0;
    *code_point = code;
    return length;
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

void text_append_safe(struct text *text, const char *string) {
    while (*string) {
        size_t ascii = 0;
        while (string[ascii] >= ' ' && string[ascii] < 0x7f)
            ascii++;
        unsigned code = 0;
        size_t length = ascii ? ascii : utf8_decode(string, &code);
        if (ascii || (length && !is_control_character(code))) {
            text_append(text, string, length);
            string += length;
        } else {
            text_printf(text, "\\x%02x", (unsigned char)*string++);
        }
    }
}
