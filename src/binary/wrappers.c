#include "binary/wrappers.h"

#include "bridge/dwarf.h"

bool wrapper_is_named(const char *name, const char *symbol) {
    if (equal(name, symbol))
        return true;
    SCOPED_FREE char *demangled = symbol[0] == '_' ? bridge_demangle(symbol) : NULL;
    if (!demangled)
        return false;
    // Only what is outside all brackets names it. A template's result type comes first.
    SCOPED_TEXT struct text bare = {0};
    int depth = 0;
    for (const char *at = demangled; *at; at++) {
        bool anonymous = starts_with(at, "(anonymous namespace)::");
        if (anonymous)
            at += strlen("(anonymous namespace):");
        else if (*at == '(' && !depth)
            break;
        else if (*at == '<' || *at == '>')
            depth += *at == '<' ? 1 : -1;
        else if (!depth)
            text_append(&bare, at, 1);
    }
    if (equal(name, demangled))
        return true;
    size_t length = strlen(name);
    if (!length || length > bare.length)
        return false;
    const char *tail = bare.bytes + bare.length - length;
    return equal(tail, name) && (tail == bare.bytes || strchr(" :", tail[-1]));
}

bool is_wrapper(const wrapper_list *wrappers, const char *symbol) {
    FOR_EACH (name, *wrappers)
        if (wrapper_is_named(*name, symbol))
            return true;
    return false;
}

llscope_error *wrappers_add_lines(wrapper_list *wrappers, const char *lines) {
    for (size_t length = 0; *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        SCOPED_FREE char *name = strndup(lines, length);
        if (!name)
            return error_no_memory();
        if (length && !is_wrapper(wrappers, name)) {
            TRY(PUSH(*wrappers, name));
            name = NULL;
        }
    }
    return NULL;
}

void wrappers_free(wrapper_list *wrappers) {
    FOR_EACH (name, *wrappers)
        free(*name);
    array_free(wrappers);
}
