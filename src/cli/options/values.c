#include "cli/options/values.h"

#include "base/size.h"
#include "base/text.h"

llscope_error *parse_size(const char *text, uint64_t *size) {
    return size_from_text(text, size)
               ? NULL
               : USAGE("'%s' is not a whole number such as 512 or 32K", text);
}

llscope_error *parse_positive(const char *text, uint64_t *size) {
    TRY(parse_size(text, size));
    return *size ? NULL : USAGE("it must be more than 0");
}

llscope_error *parse_small(const char *text, uint32_t *number) {
    uint64_t wide = 0;
    TRY(parse_positive(text, &wide));
    *number = (uint32_t)wide;
    return wide <= UINT32_MAX ? NULL : USAGE("%s is too large", text);
}

llscope_error *parse_time(const char *text, uint64_t *nanoseconds) {
    static const struct {
        const char *names;
        double scale;
    } units[] = {{"ns", 1}, {"us µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m min", 60e9}};
    char *unit = NULL;
    double number = strtod(text, &unit);
    bool plain = unit == text + strspn(text, "0123456789.");
    for (size_t i = 0; plain && i < LENGTH(units); i++) {
        double scaled = number * units[i].scale + 0.5;
        if (is_one_of(*unit ? unit : "s", units[i].names) && scaled >= 1 && scaled < 1e18) {
            *nanoseconds = (uint64_t)scaled;
            return NULL;
        }
    }
    return USAGE("'%s' is not a time above 0, such as 500ms or 1.5s", text);
}

static llscope_error *unknown_flag(const char *word, size_t length, const struct flag_name *names) {
    SCOPED_TEXT struct text known = {0};
    for (const struct flag_name *at = names; at->name; at++)
        text_printf(&known, "%s%s", at == names ? "" : at[1].name ? ", " : " and ", at->name);
    return USAGE("'%.*s' is not one of %s", (int)length, word, text_string(&known));
}

llscope_error *parse_flags(const char *list, const struct flag_name *names, uint32_t *flags) {
    *flags = 0;
    for (const char *at = list;; at++) {
        size_t length = strcspn(at, ",");
        const struct flag_name *found = names;
        while (found->name && (strlen(found->name) != length || !starts_with(at, found->name)))
            found++;
        if (!found->name)
            return unknown_flag(at, length, names);
        *flags |= found->flag;
        at += length;
        if (!*at || !at[1])
            return NULL;
    }
}
