#include "base/utf8.h"

#include <utf8proc.h>

enum { LONGEST_CHARACTER = 4 };

struct character utf8_first(const char *string) {
    const utf8proc_uint8_t *bytes = (const utf8proc_uint8_t *)string;
    utf8proc_int32_t code = 0;
    size_t readable = 1 + strnlen(string, LONGEST_CHARACTER - 1);
    utf8proc_ssize_t length = utf8proc_iterate(bytes, (utf8proc_ssize_t)readable, &code);
    return length > 0 ? (struct character){(unsigned)code, (size_t)length, true}
                      : (struct character){REPLACEMENT_CHARACTER, 1, false};
}

void utf8_append(struct text *text, unsigned code) {
    utf8proc_uint8_t bytes[LONGEST_CHARACTER];
    text_append(text, bytes, (size_t)utf8proc_encode_char((utf8proc_int32_t)code, bytes));
}

// wcwidth would need a locale, which is the host's to set.
size_t character_width(struct character character) {
    return (size_t)utf8proc_charwidth((utf8proc_int32_t)character.code);
}

size_t utf8_width(const char *string) {
    size_t columns = 0;
    while (*string) {
        struct character character = utf8_first(string);
        columns += character_width(character);
        string += character.length;
    }
    return columns;
}

bool character_is_control(struct character character) {
    const utf8proc_property_t *property = utf8proc_get_property((utf8proc_int32_t)character.code);
    switch (property->bidi_class) {
    case UTF8PROC_BIDI_CLASS_LRE:
    case UTF8PROC_BIDI_CLASS_RLE:
    case UTF8PROC_BIDI_CLASS_LRO:
    case UTF8PROC_BIDI_CLASS_RLO:
    case UTF8PROC_BIDI_CLASS_PDF:
    case UTF8PROC_BIDI_CLASS_LRI:
    case UTF8PROC_BIDI_CLASS_RLI:
    case UTF8PROC_BIDI_CLASS_FSI:
    case UTF8PROC_BIDI_CLASS_PDI:
        return true;
    default:
        return property->category == UTF8PROC_CATEGORY_CC;
    }
}
