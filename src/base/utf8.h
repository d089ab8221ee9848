// Characters in bytes that may not be UTF-8. utf8proc reads and measures them.
#pragma once

#include "base/text.h"

enum { REPLACEMENT_CHARACTER = 0xfffd };

// A byte that is not part of valid UTF-8 is one character, with the code U+FFFD.
struct character {
    unsigned code;
    size_t length; // in bytes
    bool is_valid;
};

// The first character of a NUL-terminated string.
struct character utf8_first(const char *string);
void utf8_append(struct text *text, unsigned code);

// The columns that a terminal gives to a character, and to a string.
size_t character_width(struct character character);
size_t utf8_width(const char *string);

// Whether a terminal would obey the character, or reorder the text around it.
bool character_is_control(struct character character);
