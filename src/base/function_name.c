// Demangled names run to thousands of characters. Text shows what a person would say.
#include "base/function_name.h"

#include <limits.h>

enum { LONGEST_WHOLE_NAME = 40, PARTS_KEPT = 2, DEEPEST_SHOWN = 12, SHORT_GROUP = 8 };

// A name, and the ascending offsets in it that must show.
struct marked {
    const char *name;
    const index_array *marks;
};

// Whether a mark lies from `first` to `last`, both included.
static bool has_mark(struct marked marked, const char *first, const char *last) {
    FOR_EACH (mark, *marked.marks)
        if (marked.name + *mark >= first)
            return marked.name + *mark <= last;
    return false;
}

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
        while (depth > 0 && (!may_matter(at) || starts_with(at - 1, "-> ")))
            at++; // Rust's arrow closes nothing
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

// Returns what follows the character, the operator or the brackets at `at`.
static const char *skip_piece(const char *at) {
    return strchr("<([{", *at) ? skip_brackets(at) : at + MAX_OF(operator_length(at), 1);
}

// Of the argument that follows the comma or bracket at `comma`.
static const char *argument_end(const char *comma, const char *close) {
    const char *end = comma + 1;
    while (end < close && *end != ',')
        end = skip_piece(end);
    return end;
}

// The list within an argument that has all its marks, or NULL.
static const char *list_with_all_marks(struct marked marked, const char *comma, const char *end) {
    for (const char *at = comma + 1; at < end; at = skip_piece(at))
        if (*at == '<' && !has_mark(marked, comma, at) && !has_mark(marked, skip_piece(at), end))
            return at;
    return NULL;
}

static void append_arguments(struct text *text, struct marked marked, const char *open,
                             unsigned depth);

// Of its own arguments, it keeps those with marks.
static void append_argument(struct text *text, struct marked marked, const char *comma,
                            const char *end, unsigned depth) {
    const char *start = comma + 1 + (comma[1] == ' ');
    end -= end[-1] == ' ';
    for (const char *at = start, *next = NULL; at < end; at = next) {
        next = skip_piece(at);
        bool is_list = *at == '<' || (*at == '(' && next - at > SHORT_GROUP);
        if (!is_list)
            text_append(text, at, (size_t)(next - at));
        else if (has_mark(marked, at, next - 1) || *at == '(' || at == start)
            append_arguments(text, marked, at, depth + 1);
    }
}

// Each argument with a mark, from any depth of the list, and an ellipsis after it.
static void append_nested(struct text *text, struct marked marked, const char *open,
                          unsigned depth) {
    const char *close = skip_brackets(open) - 1;
    for (const char *comma = open, *end = NULL; comma + 1 < close; comma = end) {
        end = argument_end(comma, close);
        if (depth >= DEEPEST_SHOWN || !has_mark(marked, comma, end))
            continue;
        const char *list = list_with_all_marks(marked, comma, end);
        if (list) {
            append_nested(text, marked, list, depth + 1);
        } else {
            append_argument(text, marked, comma, end, depth);
            text_add(text, "…");
        }
    }
}

// The arguments with marks, and an ellipsis for each run of others.
static void append_direct(struct text *text, struct marked marked, const char *open,
                          unsigned depth) {
    const char *close = skip_brackets(open) - 1;
    bool left_out = false;
    for (const char *comma = open, *end = NULL; comma + 1 < close; comma = end) {
        end = argument_end(comma, close);
        bool shows = depth < DEEPEST_SHOWN && has_mark(marked, comma, end);
        if (comma > open && (shows || !left_out))
            text_add(text, ", ");
        if (shows)
            append_argument(text, marked, comma, end, depth);
        else if (!left_out)
            text_add(text, "…");
        left_out = !shows;
    }
}

// The list in the brackets at `open`: `<…, int>`, or `<…int…>` if that lies in another argument.
static void append_arguments(struct text *text, struct marked marked, const char *open,
                             unsigned depth) {
    const char *close = skip_brackets(open) - 1;
    // In Rust these brackets may hold the type of a method, which must keep its name.
    bool is_own_type = *open == '<' && (open == marked.name || open[-1] == ':') && !depth;
    bool is_nested = false;
    for (const char *comma = open, *end = NULL; comma + 1 < close && !is_own_type; comma = end) {
        end = argument_end(comma, close);
        is_nested |= has_mark(marked, comma, end) && list_with_all_marks(marked, comma, end);
    }
    text_append(text, open, 1);
    text_add(text, is_nested ? "…" : "");
    (is_nested ? append_nested : append_direct)(text, marked, open, depth);
    text_append(text, close, close > open);
}

// Appends what stands for the brackets at `at`, which is mostly nothing, and returns what follows.
static const char *append_brackets(struct text *text, struct marked marked, const char *at) {
    const char *next = skip_brackets(at);
    bool starts_part = at == marked.name || at[-1] == ':';
    if (has_mark(marked, at, *at == '(' ? next : next - 1))
        append_arguments(text, marked, at, 0);
    else if (*at == '(' && at > marked.name && starts_part)
        text_add(text, "(unnamed)"); // as clang spells a lambda's class
    else if (*at == '<' && starts_part)
        append_rust_type(text, at);
    return next;
}

// Returns where the name starts after its result type.
static const char *append_bare(struct text *text, struct marked marked, bool all_parts) {
    SCOPED_TEXT struct text bare = {0};
    size_t starts[PARTS_KEPT] = {0}; // of the last parts of the qualified name
    bool past_parameters = false;
    const char *proper = marked.name;
    const char *second_part = marked.name; // of those in `starts`
    for (const char *at = marked.name, *next = NULL; *at; at = next) {
        next = at + MAX_OF(operator_length(at), 1);
        if (starts_with(at, "(anonymous namespace)::")) {
            next = at + strlen("(anonymous namespace)::");
        } else if (starts_with(at, "::<") && !starts_with(at, "::<impl ")) {
            next = skip_brackets(at + 2);
            if (has_mark(marked, at, next - 1))
                append_arguments(&bare, marked, at + 2, 0);
        } else if (strchr("<([", *at)) {
            past_parameters |= *at == '(' && (at == marked.name || at[-1] != ':');
            next = append_brackets(&bare, marked, at);
        } else if (starts_with(at, "::")) {
            text_add(&bare, "::");
            next = at + 2;
            if (!all_parts && !has_mark(marked, marked.name, second_part - 1))
                starts[0] = starts[1];
            starts[1] = bare.length;
            second_part = next;
        } else if (*at == ' ' && !past_parameters) { // ends the result type
            starts[0] = starts[1] = bare.length;
            proper = next;
        } else if (*at == ' ') { // starts a qualifier
            next = at + strcspn(at, ":");
            text_append(&bare, at, has_mark(marked, at, next) ? (size_t)(next - at) : 0);
        } else {
            text_append(&bare, at, (size_t)(next - at));
        }
    }
    text->failed |= bare.failed;
    text_add(text, bare.length > starts[0] ? bare.bytes + starts[0] : marked.name);
    return proper;
}

static const index_array no_marks;

void append_bare_name(struct text *text, const char *name) {
    append_bare(text, (struct marked){name, &no_marks}, true);
}

bool is_brief_name(const char *name) {
    return strnlen(name, LONGEST_WHOLE_NAME + 1) <= LONGEST_WHOLE_NAME || !strpbrk(name, ":(");
}

void append_brief_name(struct text *text, const char *name) {
    if (is_brief_name(name))
        text_add(text, name);
    else
        append_marked_name(text, name, &no_marks);
}

void append_marked_name(struct text *text, const char *name, const index_array *marks) {
    append_bare(text, (struct marked){name, marks}, false);
}

const char *skip_result_type(const char *name) {
    SCOPED_TEXT struct text unused = {0};
    return append_bare(&unused, (struct marked){name, &no_marks}, true);
}

// Appends what lies from `at` to `end`. Inside brackets, each path keeps only its last part.
static void append_unscoped(struct text *text, const char *at, const char *end, unsigned depth) {
    size_t path = text->length;
    for (const char *next = NULL; at < end; at = next) {
        next = skip_piece(at);
        if (depth && starts_with(at, "::") && at[2] != '*' && at[2] != '<') {
            text_cut(text, path);
            next = at + 2;
        } else if (strchr("<([", *at) && next - at > 2 && depth < DEEPEST_SHOWN) {
            text_append(text, at, 1);
            append_unscoped(text, at + 1, next - 1, depth + 1);
            text_append(text, next - 1, 1);
        } else {
            text_append(text, at, (size_t)(next - at));
            // In `f() const::Local`, the space does not start a path.
            if (strchr(" ,&*", *at) && !starts_with(at, " const::"))
                path = text->length;
        }
    }
}

void append_with_unscoped_arguments(struct text *text, const char *name) {
    append_unscoped(text, name, name + strlen(name), 0);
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
