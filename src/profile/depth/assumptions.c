#include "profile/depth/assumptions.h"

#include "base/file.h"
#include "base/size.h"

#include <ctype.h>

// From pasted text. It parts words as a space does.
#define NO_BREAK_SPACE "\xc2\xa0"

llscope_error *llscope_assumptions_create(llscope_assumptions **assumptions) {
    REQUIRE(assumptions);
    llscope_assumptions *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    *assumptions = made;
    return NULL;
}

void llscope_assumptions_destroy(llscope_assumptions *assumptions) {
    if (!assumptions)
        return;
    FOR_EACH (assumption, assumptions->list)
        array_free(&assumption->targets);
    array_free(&assumptions->list);
    names_free(&assumptions->names);
    free(assumptions);
}

void assumptions_append_word(struct text *line, const char *word) {
    bool plain = *word && !strstr(word, NO_BREAK_SPACE);
    for (const unsigned char *at = (const unsigned char *)word; *at; at++)
        plain &= *at > ' ' && *at != '"' && *at != '#' && *at != '\\' && *at != 0x7f;
    if (plain) {
        text_add(line, word);
        return;
    }
    text_add(line, "\"");
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (*at < ' ' || *at == '"' || *at == '\\' || *at == 0x7f)
            text_printf(line, "\\%02x", *at);
        else
            text_append(line, at, 1);
    }
    text_add(line, "\"");
}

#define BAD(...) error_new(LLSCOPE_ERROR_INPUT, __VA_ARGS__)

static bool ends_line(char c) {
    return !c || c == '\n' || c == '\r';
}

static llscope_error *read_quoted(const char **cursor, struct text *word) {
    const char *at = *cursor + 1;
    for (; *at != '"'; at++) {
        if (ends_line(*at))
            return BAD("a quote is not closed");
        char byte = *at;
        if (byte == '\\' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
            byte = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        }
        if (!byte)
            return BAD("a name cannot have \\00 in it");
        text_append(word, &byte, 1);
    }
    *cursor = at + 1;
    return NULL;
}

// Leaves the cursor at the line's end.
static llscope_error *split_line(struct names *names, const char **cursor, index_array *words) {
    SCOPED_TEXT struct text word = {0};
    for (;;) {
        *cursor += strspn(*cursor, " \t");
        if (starts_with(*cursor, NO_BREAK_SPACE)) {
            *cursor += 2;
            continue;
        }
        if (**cursor == '#')
            *cursor += strcspn(*cursor, "\r\n");
        if (ends_line(**cursor))
            return text_check(&word);
        text_clear(&word);
        if (**cursor == '"') {
            TRY(read_quoted(cursor, &word));
        } else {
            for (; !ends_line(**cursor) && !strchr(" \t#", **cursor) &&
                   !starts_with(*cursor, NO_BREAK_SPACE);
                 ++*cursor)
                text_append(&word, *cursor, 1);
        }
        TRY(PUSH(*words, names_intern(names, text_string(&word))));
    }
}

static llscope_error *read_amount(const char *word, uint64_t *amount) {
    // Sums of many amounts must not overflow.
    const uint64_t most = (uint64_t)UINT32_MAX << 20;
    if (equal(word, "?"))
        return BAD("put a number in place of '?'");
    if (!size_from_text(word, amount) || *amount > most)
        return BAD("'%s' is not a whole number such as 512 or 4K", word);
    return NULL;
}

static llscope_error *read_task_options(const struct names *names, const index_array *words,
                                        struct assumption *task) {
    task->amount = LLSCOPE_UNKNOWN_BYTES;
    for (uint32_t i = 2; i < words->count; i++) {
        const char *option = names_get(names, words->items[i]);
        const char *value = i + 1 < words->count ? names_get(names, words->items[i + 1]) : "";
        uint64_t priority = 0;
        if (task->kind == ASSUME_TASK && equal(option, "process-stack")) {
            task->process_stack = true;
            continue;
        }
        if (equal(option, "budget"))
            TRY(read_amount(value, &task->amount));
        else if (task->kind == ASSUME_INTERRUPT && equal(option, "priority"))
            TRY(read_amount(value + (value[0] == '-'), &priority));
        else
            return BAD("unknown option '%s'", option);
        if (equal(option, "priority")) {
            task->has_priority = true;
            task->priority = value[0] == '-' ? -(int64_t)priority : (int64_t)priority;
        }
        i++;
    }
    return NULL;
}

static llscope_error *read_creator_options(const struct names *names, const index_array *words,
                                           struct task_arguments *arguments) {
    enum { MOST_ARGUMENTS = 8 };
    for (uint32_t i = 2; i < words->count; i += 2) {
        const char *option = names_get(names, words->items[i]);
        const char *value = i + 1 < words->count ? names_get(names, words->items[i + 1]) : "";
        if (!is_one_of(option, "entry stack-bytes stack-words") || strchr(option, ' '))
            return BAD("unknown option '%s'", option);
        if (value[0] < '1' || value[0] > '0' + MOST_ARGUMENTS || value[1])
            return BAD("'%s' takes the number of an argument, from 1 to %d", option,
                       MOST_ARGUMENTS);
        *(equal(option, "entry") ? &arguments->entry : &arguments->stack) =
            (uint32_t)(value[0] - '0');
        arguments->in_words |= equal(option, "stack-words");
    }
    return arguments->entry ? NULL : BAD("say which argument is the task's function: 'entry N'");
}

static const struct {
    const char *keyword, *form;
} forms[] = {
    [ASSUME_EXTERNAL] = {"external", "FUNCTION BYTES"},
    [ASSUME_RECURSION] = {"recursion", "FUNCTION DEPTH"},
    [ASSUME_DYNAMIC] = {"dynamic", "FUNCTION BYTES"},
    [ASSUME_ASM] = {"asm", "FUNCTION BYTES"},
    [ASSUME_TARGETS] = {"targets", "SITE FUNCTION..."},
    [ASSUME_TASK] = {"task", "FUNCTION [budget BYTES] [process-stack]"},
    [ASSUME_INTERRUPT] = {"interrupt", "FUNCTION [priority N] [budget BYTES]"},
    [ASSUME_CREATOR] = {"creator", "FUNCTION entry N [stack-bytes N | stack-words N]"},
    [ASSUME_EXCEPTION_FRAME] = {"exception-frame", "BYTES"},
    [ASSUME_FIRMWARE] = {"firmware", ""},
};

static llscope_error *read_operands(const struct names *names, const index_array *words,
                                    struct assumption *made) {
    const char *last = names_get(names, LAST(*words));
    if (made->kind == ASSUME_FIRMWARE)
        return words->count == 1 ? NULL : BAD("expected 'firmware' alone");
    uint32_t wanted = made->kind <= ASSUME_ASM ? 3 : 2;
    bool open_ended = made->kind >= ASSUME_TARGETS && made->kind <= ASSUME_CREATOR;
    if (words->count < wanted || (words->count > wanted && !open_ended))
        return BAD("expected '%s %s'", forms[made->kind].keyword, forms[made->kind].form);
    made->subject = words->items[1];
    if (made->kind == ASSUME_TARGETS) {
        for (uint32_t i = 2; i < words->count; i++)
            TRY(PUSH(made->targets, words->items[i]));
        return equal(last, "?") ? BAD("put the functions' names in place of '?'") : NULL;
    }
    if (made->kind == ASSUME_CREATOR)
        return read_creator_options(names, words, &made->arguments);
    if (open_ended)
        return read_task_options(names, words, made);
    TRY(read_amount(last, &made->amount));
    if (made->kind == ASSUME_RECURSION && (!made->amount || made->amount > UINT32_MAX))
        return BAD("a recursion's depth is from 1 to %u", UINT32_MAX);
    return NULL;
}

static llscope_error *read_line(llscope_assumptions *assumptions, const char **cursor,
                                const char *origin) {
    struct names *names = &assumptions->names;
    SCOPED_ARRAY index_array words = {0};
    TRY(split_line(names, cursor, &words));
    if (!words.count)
        return NULL;
    SCOPED_TEXT struct text text = {0};
    FOR_EACH (word, words) {
        text_add(&text, text.length ? " " : "");
        assumptions_append_word(&text, names_get(names, *word));
    }
    struct assumption made = {.text = names_intern(names, text_string(&text)),
                              .origin = names_intern(names, origin)};
    TRY(text_check(&text));
    TRY(text_check(&names->text));
    while (made.kind < LENGTH(forms) &&
           !equal(forms[made.kind].keyword, names_get(names, words.items[0])))
        made.kind++;
    if (made.kind == LENGTH(forms))
        return BAD(
            "'%s' is not one of external, recursion, dynamic, asm, targets, task, interrupt, "
            "creator, exception-frame and firmware",
            names_get(names, words.items[0]));
    llscope_error *error = read_operands(names, &words, &made);
    if (!error)
        error = PUSH(assumptions->list, made);
    if (error)
        array_free(&made.targets);
    return error;
}

llscope_error *llscope_assumptions_add(llscope_assumptions *assumptions, const char *lines,
                                       const char *origin) {
    REQUIRE(assumptions && lines && origin);
    SCOPED_TEXT struct text where = {0};
    bool several = strpbrk(lines, "\r\n");
    const char *at = skip_byte_order_mark(lines);
    for (unsigned line = 1; *at; line++) {
        text_clear(&where);
        text_add(&where, origin);
        if (several)
            text_printf(&where, ":%u", line);
        TRY(text_check(&where));
        TRY(error_about(text_string(&where), read_line(assumptions, &at, text_string(&where))));
        at += starts_with(at, "\r\n") ? 2 : *at != '\0';
    }
    return NULL;
}

llscope_error *llscope_assumptions_add_file(llscope_assumptions *assumptions, const char *path) {
    REQUIRE(assumptions && path);
    SCOPED_TEXT struct text contents = {0};
    TRY(error_about(path, file_read(path, &contents)));
    if (strlen(text_string(&contents)) != contents.length)
        return BAD("%s: not UTF-8 text; if it is UTF-16, save it as UTF-8", path);
    text_add(&contents, "\n");
    TRY(text_check(&contents));
    return llscope_assumptions_add(assumptions, contents.bytes, path);
}

llscope_error *llscope_assumptions_add_firmware(llscope_assumptions *assumptions) {
    return llscope_assumptions_add(assumptions, "firmware", __func__);
}

llscope_error *llscope_assumptions_add_external(llscope_assumptions *assumptions,
                                                const char *symbol, uint64_t bytes) {
    REQUIRE(assumptions);
    SCOPED_TEXT struct text line = {0};
    text_add(&line, "external ");
    assumptions_append_word(&line, symbol ? symbol : "*");
    text_printf(&line, " %lu", bytes);
    TRY(text_check(&line));
    return llscope_assumptions_add(assumptions, line.bytes, __func__);
}
