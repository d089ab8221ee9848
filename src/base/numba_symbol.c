// Numba's symbols are C++ names, whose namespaces are the parts of a Python name. Two ABI tags hold
// a serial number and the compiler's flags. A byte that may not be in a C++ name is written as _XX.
#include "base/numba_symbol.h"

#include "base/slice.h"
#include "base/text.h"

#include <ctype.h>

enum { MOST_DEPTH = 32, MOST_DIMENSIONS = 64 };

static bool take(const char **at, const char *expected) {
    bool found = starts_with(*at, expected);
    *at += found ? strlen(expected) : 0;
    return found;
}

// Empty if there is none.
static struct slice take_identifier(const char **at) {
    char *start = NULL;
    size_t length = isdigit((unsigned char)**at) ? strtoul(*at, &start, 10) : 0;
    if (!length || strnlen(start, length) < length)
        return (struct slice){"", 0};
    *at = start + length;
    return (struct slice){start, length};
}

static bool is(struct slice part, const char *word) {
    return part.length == strlen(word) && starts_with(part.bytes, word);
}

static unsigned escaped_byte(const char *at, const char *end) {
    if (end - at < 3 || at[0] != '_' || !strchr("0123456789abcdef", at[1]) ||
        !strchr("0123456789abcdef", at[2]))
        return 0;
    return (unsigned)strtoul((const char[]){at[1], at[2], '\0'}, NULL, 16);
}

// An underscore stands for itself too, so only a whole UTF-8 sequence is taken for an escape.
static size_t escaped_letter_bytes(const char *at, const char *end) {
    unsigned first = escaped_byte(at, end);
    size_t count = first > 0xf4 ? 0 : first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : first >= 0xc2 ? 2 : 0;
    for (size_t i = 1; i < count; i++)
        if (escaped_byte(at + 3 * i, end) >> 6 != 2)
            return 0;
    return count;
}

static void append_name(struct text *out, struct slice part) {
    for (const char *at = part.bytes, *end = at + part.length; at < end;) {
        size_t count = escaped_letter_bytes(at, end);
        if (!count)
            text_append(out, at++, 1);
        for (; count--; at += 3)
            text_append(out, &(char){(char)escaped_byte(at, end)}, 1);
    }
}

// The name of a type is mostly punctuation, as in "list_28int64_29".
static void append_type_name(struct text *out, struct slice part) {
    for (const char *at = part.bytes, *end = at + part.length; at < end;) {
        int byte = (int)escaped_byte(at, end);
        bool is_escape = byte && strchr(" ()*,:;<=>[]", byte);
        text_append(out, is_escape ? &(char){(char)byte} : at, 1);
        at += is_escape ? 3 : 1;
    }
}

static bool append_type(struct text *out, const char **at, int depth);

static bool append_types(struct text *out, const char **at, char end, int depth) {
    for (bool first = true; **at != end; first = false) {
        text_add(out, first ? "" : ", ");
        if (!append_type(out, at, depth))
            return false;
    }
    return true;
}

// As in a signature: float64[:, ::1] is in C's order.
static bool append_array(struct text *out, const char **at, int depth) {
    if (!append_type(out, at, depth) || !take(at, "Li"))
        return false;
    char *end = NULL;
    unsigned long count = strtoul(*at, &end, 10);
    *at = end;
    if (count > MOST_DIMENSIONS || !take(at, "E"))
        return false;
    unsigned long contiguous = take(at, "1C") ? count - 1 : take(at, "1F") ? 0 : count;
    text_add(out, count ? "[" : "[()");
    for (unsigned long i = 0; i < count; i++)
        text_printf(out, "%s%s", i ? ", " : "", i == contiguous ? "::1" : ":");
    text_add(out, "]");
    for (struct slice word; (word = take_identifier(at)).length;)
        if (is(word, "readonly") || is(word, "unaligned"))
            text_printf(out, " %.*s", (int)word.length, word.bytes);
    return take(at, "E");
}

static bool append_scalar(struct text *out, const char **at) {
    static const char *const scalars[][2] = {
        {"v", "none"},    {"b", "bool"},     {"h", "uint8"},   {"a", "int8"},   {"t", "uint16"},
        {"s", "int16"},   {"j", "uint32"},   {"i", "int32"},   {"y", "uint64"}, {"x", "int64"},
        {"f", "float32"}, {"Dh", "float16"}, {"d", "float64"},
    };
    for (size_t i = 0; i < LENGTH(scalars); i++) {
        if (take(at, scalars[i][0])) {
            text_add(out, scalars[i][1]);
            return true;
        }
    }
    if (!take(at, "Li"))
        return false;
    size_t length = strspn(*at, "-0123456789");
    text_append(out, *at, length);
    *at += length;
    return take(at, "E");
}

static bool append_type(struct text *out, const char **at, int depth) {
    if (depth > MOST_DEPTH)
        return false;
    if (take(at, "5ArrayI"))
        return append_array(out, at, depth + 1);
    bool is_nested = take(at, "N");
    struct slice part = take_identifier(at);
    if (!part.length)
        return !is_nested && append_scalar(out, at);
    append_type_name(out, part);
    while (is_nested && (part = take_identifier(at)).length) {
        text_add(out, ".");
        append_type_name(out, part);
    }
    if (take(at, "I")) {
        text_add(out, "(");
        if (!append_types(out, at, 'E', depth + 1))
            return false;
        text_add(out, ")");
        (*at)++;
    }
    return !is_nested || take(at, "E");
}

// Numba's own functions for parallel loops and array expressions end in a hash, which differs
// from run to run.
static void append_part(struct text *out, struct slice part) {
    if (is(part, "__main__") || is(part, "_3clocals_3e") || is(part, "_3cdynamic_3e"))
        return;
    if (starts_with(part.bytes, "__numba_parfor_gufunc_"))
        part = (struct slice){"parallel_loop", strlen("parallel_loop")};
    const char *hash = starts_with(part.bytes, "__numba_")
                           ? memmem(part.bytes, part.length, "_0x", strlen("_0x"))
                           : NULL;
    if (hash)
        part.length = (size_t)(hash - part.bytes) - (hash[-1] == '_');
    text_add(out, out->length ? "." : "");
    append_name(out, is(part, "_3clambda_3e") ? (struct slice){"lambda", strlen("lambda")} : part);
}

static bool take_serial(const char **at) {
    struct slice tag = take(at, "B") ? take_identifier(at) : (struct slice){"", 0};
    return tag.length > 1 && tag.bytes[0] == 'v' &&
           strspn(tag.bytes + 1, "0123456789") == tag.length - 1;
}

// These tell Numba's symbols from C++'s. A function in object mode has no flags, and the step of a
// generator no tags at all.
static bool take_tags(const char **at) {
    if (**at == 'E')
        return strstr(*at, "_20generator_28func_3d");
    return take_serial(at) &&
           (take(at, "B") ? take_identifier(at).length > 0 : starts_with(*at, "E8pyobject"));
}

// Python, NumPy and C each call a function through a wrapper of their own.
static const char *take_start(const char **at) {
    static const char *const starts[][2] = {
        {"_ZN7cpython", ".wrapper"}, {"_ZN", ""},
        {"__ufunc__._ZN", ".ufunc"}, {"__gufunc__._ZN", ".gufunc"},
        {"cfunc._ZN", ".cfunc"},
    };
    // A kernel hands a wrapper to the threads. Its symbol has an address in it.
    bool is_kernel = take(at, ".kernel.");
    *at += is_kernel ? strspn(*at, "0123456789") : 0;
    if (is_kernel && !take(at, "_"))
        return NULL;
    for (size_t i = 0; i < LENGTH(starts); i++)
        if (take(at, starts[i][0]))
            return is_kernel ? ".kernel" : starts[i][1];
    return NULL;
}

char *numba_symbol_demangle(const char *symbol) {
    const char *at = symbol;
    const char *suffix = take_start(&at);
    if (!suffix)
        return NULL;
    const char *parts = at;
    while (take_identifier(&at).length)
        continue;
    if (at == parts || !take_tags(&at) || !take(&at, "E"))
        return NULL;
    SCOPED_TEXT struct text out = {0};
    for (struct slice part; (part = take_identifier(&parts)).length;)
        append_part(&out, part);
    text_printf(&out, "%s(", suffix);
    if (!append_types(&out, &at, '\0', 0))
        return NULL;
    text_add(&out, ")");
    return out.failed ? NULL : strdup(out.bytes);
}
