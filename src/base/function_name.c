// Demangled names run to thousands of characters. Text shows what a person would say.
#include "base/function_name.h"

#include <limits.h>

enum { LONGEST_WHOLE_NAME = 40, PARTS_KEPT = 2 };

// The length of "operator<<", "operator()" or the like at `at`, whose brackets do not nest.
static size_t operator_length(const char *at) {
    if (*at != 'o' || !starts_with(at, "operator"))
        return 0;
    const char *symbol = at + strlen("operator");
    if (starts_with(symbol, "()") || starts_with(symbol, "[]"))
        return strlen("operator()");
    if (*symbol == ' ')
        return (size_t)(symbol - at) + strcspn(symbol, "(<");
    size_t length = strspn(symbol, "+-*/%^&|~!=<>,");
    // In "operator<<<int>" the last '<' opens the template's arguments.
    bool opens = length > 1 && symbol[length - 1] == '<' && symbol[length] != '(';
    return length ? (size_t)(symbol - at) + length - opens : 0;
}

// Whether a bracket, an operator or the end of the name may be at `at`.
static bool may_matter(const char *at) {
    static const bool marks[UCHAR_MAX + 1] = {[0] = 1,   ['<'] = 1, ['('] = 1, ['['] = 1, ['{'] = 1,
                                              ['>'] = 1, [')'] = 1, [']'] = 1, ['}'] = 1};
    return marks[(unsigned char)*at] || (at[0] == 'o' && at[1] == 'p');
}

// Returns what follows the bracket that closes the one at `at`.
static const char *skip_brackets(const char *at) {
    int depth = 0;
    do {
        size_t skipped = operator_length(at);
        depth += skipped ? 0 : !!strchr("<([{", *at) - !!strchr(">)]}", *at);
        at += skipped ? skipped : 1;
        while (depth > 0 && !may_matter(at))
            at++;
    } while (*at && depth > 0);
    return at;
}

// Rust writes a method's type as <path::Type<Arguments> as Trait>, or <impl Trait for Type>.
static void append_rust_type(struct text *text, const char *at) {
    const char *end = skip_brackets(at);
    const char *subject = starts_with(at, "<impl ") ? strstr(at, " for ") : NULL;
    const char *start = subject && subject < end ? subject + strlen(" for ") : at + 1;
    for (at = start; at < end && !strchr("<>", *at) && !starts_with(at, " as "); at++)
        start = *at == ':' || *at == ' ' ? at + 1 : start;
    text_append(text, start, (size_t)(at - start));
}

static void append_bare(struct text *text, const char *name, bool all_parts) {
    SCOPED_TEXT struct text bare = {0};
    size_t starts[PARTS_KEPT] = {0}; // of the last parts of the qualified name
    bool past_parameters = false;
    for (const char *at = name; *at;) {
        size_t length = MAX_OF(operator_length(at), 1);
        if (starts_with(at, "(anonymous namespace)::")) {
            at += strlen("(anonymous namespace)::");
        } else if (*at == '(' && at > name && at[-1] == ':') {
            text_add(&bare, "(unnamed)"); // as clang spells a lambda's class
            at = skip_brackets(at);
        } else if (starts_with(at, "::<") && !starts_with(at, "::<impl ")) {
            at = skip_brackets(at + 2);
        } else if (*at == '<' && (at == name || at[-1] == ':')) {
            append_rust_type(&bare, at);
            at = skip_brackets(at);
        } else if (strchr("<([", *at)) {
            past_parameters |= *at == '(';
            at = skip_brackets(at);
        } else if (starts_with(at, "::")) {
            text_add(&bare, "::");
            starts[0] = all_parts ? starts[0] : starts[1];
            starts[1] = bare.length;
            at += 2;
        } else if (*at == ' ') {
            // Before the parameters a space ends the result type, and after them a qualifier
            // follows.
            if (!past_parameters)
                starts[0] = starts[1] = bare.length;
            at += past_parameters ? strcspn(at, ":") : 1;
        } else {
            text_append(&bare, at, length);
            at += length;
        }
    }
    text->failed |= bare.failed;
    text_add(text, bare.length > starts[0] ? bare.bytes + starts[0] : name);
}

void append_bare_name(struct text *text, const char *name) {
    append_bare(text, name, true);
}

void append_brief_name(struct text *text, const char *name) {
    if (strlen(name) <= LONGEST_WHOLE_NAME || !strpbrk(name, ":("))
        text_add(text, name);
    else
        append_bare(text, name, false);
}

// Whether `typed` is all that comes before the parameters, but for the result type or namespaces.
static bool precedes_parameters(const char *name, const char *typed) {
    size_t length = strlen(typed);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        if (!depth && (at == name || strchr(" :*&.", at[-1])) && starts_with(at, typed) &&
            (at[length] == '(' ? !strstr(at + length, ")::") : !at[length]))
            return true;
        depth += !!strchr("<(", *at) - !!strchr(">)", *at);
    }
    return false;
}

enum match match_name(const char *name, const char *typed) {
    if (equal(name, typed))
        return MATCH_WHOLE;
    if (!*typed || !strpbrk(name, ":("))
        return MATCH_NONE;
    SCOPED_TEXT struct text bare = {0};
    append_bare_name(&bare, name);
    if (equal(text_string(&bare), typed))
        return MATCH_BARE;
    return precedes_parameters(text_string(&bare), typed) || precedes_parameters(name, typed)
               ? MATCH_LAST_PARTS
               : MATCH_NONE;
}
