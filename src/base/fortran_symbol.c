// After `_Q`, each name is in lower case and follows a capital that says what it is: first scopes
// (Module, Submodule, Function, Block), then a Procedure, an Entity or Constant, or a Namelist.
#include "base/fortran_symbol.h"

#include "base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_$"

static bool append_parts(struct text *out, const char *at) {
    for (;;) {
        char kind = *at++;
        if (!kind || !strchr("MSFBPEN", kind))
            return false;
        at += kind == 'E' && *at == 'C';
        int length = (int)strspn(at, NAME_CHARACTERS);
        if (!length && kind != 'F')
            return false;
        if (length)
            text_printf(out, kind == 'B' ? "{block %.*s}" : "%.*s", length, at);
        else
            text_add(out, "MAIN");
        at += length;
        if (strchr("PEN", kind)) {
            // LLVM's clones have a suffix.
            text_add(out, at);
            return !*at || *at == '.';
        }
        text_add(out, "::");
    }
}

char *fortran_symbol_demangle(const char *symbol) {
    if (equal(symbol, "_QQmain"))
        return strdup("MAIN");
    SCOPED_TEXT struct text out = {0};
    bool parsed = starts_with(symbol, "_Q") && append_parts(&out, symbol + 2);
    return parsed && !out.failed ? strdup(out.bytes) : NULL;
}
