#include "cli/symbolize_json.h"

#include <inttypes.h>

static void start_line(const struct json_writer *json) {
    if (json->indented)
        text_printf(json->out, "\n%*s", 2 * json->depth, "");
}

static void start_value(struct json_writer *json, const char *key) {
    if (!json->depth)
        return;
    text_add(json->out, json->follows_value ? "," : "");
    start_line(json);
    if (key)
        text_printf(json->out, json->indented ? "\"%s\": " : "\"%s\":", key);
    json->follows_value = true;
}

void json_open(struct json_writer *json, const char *key, char bracket) {
    start_value(json, key);
    text_append(json->out, &bracket, 1);
    json->depth++;
    json->follows_value = false;
}

void json_close(struct json_writer *json, char bracket) {
    json->depth--;
    if (json->follows_value)
        start_line(json);
    text_printf(json->out, json->depth ? "%c" : "%c\n", bracket);
    json->follows_value = true;
}

void json_put_text(struct json_writer *json, const char *key, const char *text) {
    start_value(json, key);
    text_append_json(json->out, text ? text : "");
}

void json_put_hex(struct json_writer *json, const char *key, bool known, uint64_t number) {
    start_value(json, key);
    text_printf(json->out, known ? "\"0x%" PRIx64 "\"" : "\"\"", number);
}

void json_put_number(struct json_writer *json, const char *key, int64_t number) {
    start_value(json, key);
    text_printf(json->out, "%" PRId64, number);
}
