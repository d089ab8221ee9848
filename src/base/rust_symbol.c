// A legacy Rust symbol is a C++ nested name whose last part is a hash, with escapes in the parts.
#include "base/rust_symbol.h"

#include "base/utf8.h"

#include <ctype.h>

#define HEX_DIGITS "0123456789abcdef"

enum { HASH_DIGITS = 16 };

// `name` is what stands between two dollar signs.
static bool append_escape(struct text *out, const char *name, size_t length) {
    static const char *const escapes[] = {"@SP", "*BP", "&RF", "<LT", ">GT", "(LP", ")RP", ",C"};
    for (size_t i = 0; i < LENGTH(escapes); i++) {
        if (strlen(escapes[i] + 1) == length && starts_with(name, escapes[i] + 1)) {
            text_append(out, escapes[i], 1);
            return true;
        }
    }
    if (name[0] != 'u' || length < 2 || strspn(name + 1, HEX_DIGITS) != length - 1)
        return false;
    unsigned long code = strtoul(name + 1, NULL, 16);
    if (code < ' ' || code > 0x10ffff)
        return false;
    utf8_append(out, (unsigned)code);
    return true;
}

static bool append_part(struct text *out, const char *at, const char *end) {
    // A part may not begin with an escape, so an underscore pads it.
    at += starts_with(at, "_$");
    while (at < end) {
        if (*at == '$') {
            const char *close = memchr(at + 1, '$', (size_t)(end - at - 1));
            if (!close || !append_escape(out, at + 1, (size_t)(close - at - 1)))
                return false;
            at = close + 1;
        } else if (end - at > 1 && starts_with(at, "..")) {
            text_add(out, "::");
            at += 2;
        } else {
            text_append(out, at++, 1);
        }
    }
    return true;
}

// The optimiser may have added a suffix such as ".llvm.123".
static bool is_final_hash(const char *at) {
    return starts_with(at, "17h") && strspn(at + 3, HEX_DIGITS) == HASH_DIGITS &&
           at[3 + HASH_DIGITS] == 'E' && strchr(".", at[4 + HASH_DIGITS]);
}

char *rust_symbol_demangle(const char *symbol) {
    if (!starts_with(symbol, "_ZN") || !strstr(symbol, "17h"))
        return NULL;
    SCOPED_TEXT struct text out = {0};
    for (const char *at = symbol + 3; !is_final_hash(at);) {
        char *part = NULL;
        size_t length = isdigit((unsigned char)*at) ? strtoul(at, &part, 10) : 0;
        if (!length || strnlen(part, length) < length)
            return NULL;
        text_add(&out, out.length ? "::" : "");
        at = part + length;
        if (!append_part(&out, part, at))
            return NULL;
    }
    return out.length && !out.failed ? strdup(out.bytes) : NULL;
}
