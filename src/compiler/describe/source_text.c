// After `#line`, debug info has the directive's file and numbers. Another file that can be read
// speaks for itself. Otherwise the lines that follow the directive are put where it says they are.
#include "compiler/describe/source_text.h"

#include "base/file.h"

// A directive may give any number, and each line before it takes room.
enum { MOST_LINES = 1 << 21 };

struct line {
    const char *start;
    uint32_t length;
    bool has_code; // the compiler may have used this number for this text
    bool disputed; // and for another too
};

struct source {
    name_id path;
    bool is_read, is_renumbered;
    struct text text;
    ARRAY(struct line) lines; // from line 1
};

typedef ARRAY(struct source) source_list;

static void sources_free(source_list *sources) {
    FOR_EACH (source, *sources) {
        text_free(&source->text);
        array_free(&source->lines);
    }
    array_free(sources);
}

static const char *skip_blanks(const char *at) {
    return at + strspn(at, " \t");
}

static const char *next_line(const char *at) {
    at += strcspn(at, "\n");
    return at + (*at == '\n');
}

// Reads `#line N "NAME"` or `# N "NAME"`. `name` stays empty if there is none.
static bool read_directive(const char *at, uint64_t *number, struct text *name) {
    at = skip_blanks(at);
    if (*at != '#')
        return false;
    at = skip_blanks(at + 1);
    at = starts_with(at, "line") ? skip_blanks(at + strlen("line")) : at;
    if (*at < '0' || *at > '9')
        return false;
    char *end = NULL;
    *number = strtoull(at, &end, 10);
    text_clear(name);
    at = skip_blanks(end);
    if (*at != '"')
        return true;
    for (at++; *at && !strchr("\"\n", *at); at++) {
        at += at[0] == '\\' && (at[1] == '\\' || at[1] == '"');
        text_append(name, at, 1);
    }
    return true;
}

static bool has_directive(const char *text) {
    SCOPED_TEXT struct text name = {0};
    uint64_t number = 0;
    while (*text && !read_directive(text, &number, &name))
        text = next_line(text);
    return *text;
}

// Whether a block comment is open after the line.
static bool ends_in_comment(const char *at, bool in_comment) {
    for (char quote = 0; *at && *at != '\n'; at++) {
        if (quote) {
            quote = *at == quote ? '\0' : quote;
            at += at[0] == '\\' && at[1] && at[1] != '\n';
        } else if (starts_with(at, in_comment ? "*/" : "/*")) {
            in_comment = !in_comment;
            at++;
        } else if (!in_comment && starts_with(at, "//")) {
            break;
        } else if (!in_comment && strchr("\"'", *at)) {
            quote = *at;
        }
    }
    return in_comment;
}

static llscope_error *set_line(struct source *source, uint64_t number, struct line line) {
    if (!source || !number || number > MOST_LINES)
        return NULL;
    TRY(EXTEND(source->lines, number));
    struct line *known = &source->lines.items[number - 1];
    if (!known->has_code)
        *known = line;
    else if (line.has_code)
        known->disputed |=
            known->length != line.length || memcmp(known->start, line.start, line.length) != 0;
    return NULL;
}

static struct source *source_at(const source_list *sources, name_id path) {
    FOR_EACH (source, *sources)
        if (source->path == path)
            return source;
    return NULL;
}

// NULL for a file that has no code, or that has its own text.
static struct source *source_named(const struct unit *unit, const source_list *sources,
                                   const struct source *holder, const char *name) {
    SCOPED_TEXT struct text tidy = {0};
    SCOPED_TEXT struct text absolute = {0};
    path_append_tidy(&tidy, name);
    path_append_absolute(&absolute, name);
    struct source *source = source_at(sources, names_find(&unit->names, text_string(&absolute)));
    name_id spelling = names_find(&unit->names, text_string(&tidy));
    FOR_ROWS (file, unit->files)
        if (!source && spelling && (file->spelling == spelling || file->recorded == spelling))
            source = source_at(sources, file->path);
    return source && (source == holder || !source->is_read) ? source : NULL;
}

static struct line line_at(const char *at, bool may_have_code) {
    const char *first = skip_blanks(at);
    return (struct line){at, (uint32_t)strcspn(at, "\n"),
                         may_have_code && !strchr("#\n", *first) && !starts_with(first, "//")};
}

static llscope_error *follow_directives(const struct unit *unit, const source_list *sources,
                                        struct source *holder) {
    // A directive in an `#if` may not have been obeyed, so lines also keep their own numbers.
    uint64_t number = 1;
    for (const char *at = text_string(&holder->text); *at; at = next_line(at))
        TRY(set_line(holder, number++, line_at(at, false)));
    holder->is_renumbered = true;
    SCOPED_TEXT struct text name = {0};
    struct source *target = holder;
    bool in_comment = false;
    number = 1;
    for (const char *at = text_string(&holder->text); *at; at = next_line(at)) {
        bool was_in_comment = in_comment;
        in_comment = ends_in_comment(at, in_comment);
        if (was_in_comment || !read_directive(at, &number, &name))
            TRY(set_line(target, number++, line_at(at, !(was_in_comment && in_comment))));
        else if (name.length && (target = source_named(unit, sources, holder, name.bytes)))
            target->is_renumbered = true;
    }
    return NULL;
}

static llscope_error *keep(struct unit *unit, const struct source *source) {
    SCOPED_TEXT struct text text = {0};
    FOR_EACH (line, source->lines) {
        if (line->start && !line->disputed)
            text_append(&text, line->start, line->length);
        text_add(&text, "\n");
    }
    const char *whole = text_string(source->is_renumbered ? &text : &source->text);
    return PUSH(unit->sources, {source->path, names_intern(&unit->names, whole)});
}

static llscope_error *read_sources(const struct unit *unit, bool has_own_source,
                                   source_list *sources) {
    FOR_ROWS (file, unit->files) {
        if ((file->is_own && !has_own_source) || source_at(sources, file->path) ||
            path_is_system(unit_name(unit, file->spelling)))
            continue;
        TRY(PUSH(*sources, {file->path}));
        LAST(*sources).is_read =
            file_read_source(unit_name(unit, file->path), &LAST(*sources).text);
    }
    return NULL;
}

// The module's own file is read for its directives, even if no code is said to be in it.
static bool has_code(const struct unit *unit, name_id path) {
    FOR_ROWS (file, unit->files)
        if (file->path == path && !file->is_own)
            return true;
    return false;
}

llscope_error *source_text_keep(struct unit *unit, bool has_own_source) {
    size_t failures = text_failures();
    SCOPED(sources_free) source_list sources = {0};
    TRY(read_sources(unit, has_own_source, &sources));
    FOR_EACH (source, sources)
        if (source->is_read && has_directive(text_string(&source->text)))
            TRY(follow_directives(unit, &sources, source));
    FOR_EACH (source, sources)
        if ((source->is_read || source->is_renumbered) && has_code(unit, source->path))
            TRY(keep(unit, source));
    return text_check_since(failures);
}
