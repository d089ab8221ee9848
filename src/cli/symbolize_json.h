// JSON, laid out as LLVM lays it out. `key` is NULL for a value that is in no object.
#pragma once

#include "base/text.h"

#include <stdint.h>

struct json_writer {
    struct text *out;
    bool indented, follows_value;
    int depth;
};

// `bracket` is the character to write. Closing the outermost value also ends the line.
void json_open(struct json_writer *json, const char *key, char bracket);
void json_close(struct json_writer *json, char bracket);
// NULL is written as an empty string, and so is a hexadecimal number that is not known.
void json_put_text(struct json_writer *json, const char *key, const char *text);
void json_put_hex(struct json_writer *json, const char *key, bool known, uint64_t number);
void json_put_number(struct json_writer *json, const char *key, int64_t number);
