#include "cli/values.h"

#include "base/text.h"

#include <ctype.h>
#include <errno.h>

llscope_error *parse_size(const char *text, uint64_t *size) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    const char *unit = *end ? strchr("KMG", toupper((unsigned char)*end)) : NULL;
    unsigned shift = !unit ? 0 : *unit == 'K' ? 10 : *unit == 'M' ? 20 : 30;
    end += unit != NULL;
    if (!isdigit((unsigned char)*text) || errno || (*end && !is_one_of(end, "B iB")) ||
        value > (uint64_t)INT64_MAX >> shift)
        return USAGE("'%s' is not a whole number such as 512 or 32K", text);
    *size = value << shift;
    return NULL;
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
        if (!*at)
            return NULL;
    }
}
