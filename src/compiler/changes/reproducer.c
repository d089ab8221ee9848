// Pass callbacks give a pass's class, but neither its parameters nor the adaptors around it. So
// each use of that pass in the pipeline is tried on the saved module, until one gives the same
// function.
#include "compiler/changes/reproducer.h"

#include "base/file.h"
#include "bridge/demangle.h"
#include "compiler/changes/function_text.h"
#include "compiler/driver/clang.h"
#include "compiler/driver/ir_file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { LISTED_CHOICES = 30 };

struct tracker_request changes_request(const llscope_compile_options *options) {
    return (struct tracker_request){options->changes, options->reproduce,
                                    options->reproducer ? options->reproducer : "reproducer.ll"};
}

llscope_error *changes_check_options(const llscope_compile_options *options) {
    struct tracker_request request = changes_request(options);
    if (!request.run)
        return NULL;
    if (!request.function)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "a reproducer needs a function, from --changes");
    if (!tracker_parse_run(request.run, &(struct slice){0}, &(uint32_t){0}))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "expected PASS or PASS:N, as in LICMPass:2, not '%s'", request.run);
    SCOPED_DESCRIPTOR int file = open(request.file, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char start[sizeof REPRODUCER_TITLE] = "";
    if (file < 0)
        return errno == ENOENT ? NULL : error_from_errno("cannot write %s", request.file);
    if (read(file, start, sizeof start - 1) != 0 && !equal(start, REPRODUCER_TITLE))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "%s: will not write over what is no reproducer",
                         request.file);
    return NULL;
}

static llscope_error *check_unique(const char *typed, const struct unit *unit) {
    SCOPED_TEXT struct text choices = {0};
    uint32_t count = 0;
    FOR_ROWS (change, unit->changes) {
        if (change->pass || ++count > LISTED_CHOICES)
            continue;
        SCOPED_FREE char *name = bridge_demangle(unit_name(unit, change->function));
        text_printf(&choices, "\n  %s  %s", unit_name(unit, change->function), name ? name : "");
    }
    return count < 2 ? NULL
                     : error_new(LLSCOPE_ERROR_ARGUMENT,
                                 "'%s' fits %u functions; give one of these symbols:%s", typed,
                                 count, text_string(&choices));
}

// Each is a pipeline of one pass, ended by NUL. Those that follow the right pass are likelier.
struct uses {
    struct text likely, others;
};

static void uses_free(struct uses *uses) {
    text_free(&uses->likely);
    text_free(&uses->others);
}

typedef ARRAY(struct slice) slice_list;

static bool has_name(struct slice element, const char *name) {
    return strcspn(element.bytes, "<,()") == strlen(name) && starts_with(element.bytes, name);
}

// Of the elements around a pass, only these say what it runs on.
static bool is_adaptor(struct slice element) {
    return has_name(element, "function") || has_name(element, "loop") ||
           has_name(element, "loop-mssa") || has_name(element, "cgscc");
}

static void append_use(struct text *list, const slice_list *around, struct slice pass) {
    uint32_t depth = 0;
    FOR_EACH (element, *around) {
        if (is_adaptor(*element))
            text_printf(list, "%.*s(", (int)strcspn(element->bytes, "<("), element->bytes);
        depth += is_adaptor(*element);
    }
    text_append(list, pass.bytes, pass.length);
    while (depth--)
        text_add(list, ")");
    text_append(list, "", 1);
}

static llscope_error *list_uses(const char *pipeline, const char *name, const char *previous_name,
                                struct uses *uses) {
    SCOPED_ARRAY slice_list around = {0};
    struct slice previous = {"", 0};
    for (const char *at = pipeline; *at;) {
        struct slice element = {at, strcspn(at, ",()")};
        at += element.length;
        if (*at == '(') {
            TRY(PUSH(around, element));
        } else if (element.length) {
            if (has_name(element, name))
                append_use(has_name(previous, previous_name) ? &uses->likely : &uses->others,
                           &around, element);
            previous = element;
        }
        around.count -= *at == ')' && around.count;
        at += *at != '\0';
    }
    text_append(&uses->likely, uses->others.bytes, uses->others.length);
    if (!uses->likely.length)
        text_append(&uses->likely, name, strlen(name) + 1);
    return text_check(uses->others.failed ? &uses->others : &uses->likely);
}

struct trial {
    const llscope_compile_options *options;
    const char *file;
    struct text ir;
    struct text pipeline; // the best so far
    bool is_exact;
};

static void trial_free(struct trial *trial) {
    text_free(&trial->ir);
    text_free(&trial->pipeline);
}

static llscope_error *try_use(struct trial *trial, const char *use, const struct unit *unit) {
    LLVMModuleRef module = NULL;
    TRY(ir_load(trial->file, trial->ir.bytes, trial->ir.length, &module));
    llscope_error *error = ir_run_pipeline(module, trial->options, use);
    LLVMValueRef function =
        LLVMGetNamedFunction(module, unit_name(unit, unit->changes.items[1].function));
    SCOPED_TEXT struct text result = {0};
    if (!error && function && !LLVMIsDeclaration(function))
        function_text_append(&result, function);
    ir_dispose(module);
    TRY(error);
    TRY(function_texts_agree(text_string(&result), unit_name(unit, LAST(unit->reproducers).result),
                             &trial->is_exact));
    if (trial->is_exact || !trial->pipeline.length) {
        text_clear(&trial->pipeline);
        text_add(&trial->pipeline, use);
    }
    return text_check(result.failed ? &result : &trial->pipeline);
}

static llscope_error *find_pipeline(struct trial *trial, const struct unit *unit) {
    const struct unit_reproducer *run = &LAST(unit->reproducers);
    SCOPED_TEXT struct text whole = {0};
    SCOPED_TEXT struct text name = {0};
    SCOPED_TEXT struct text previous_name = {0};
    TRY(ir_spell_pipeline(trial->options, unit_name(unit, run->previous_pass), &whole,
                          &previous_name));
    text_clear(&whole);
    TRY(ir_spell_pipeline(trial->options, unit_name(unit, run->pass), &whole, &name));
    if (!name.length)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "%s has the module, but this LLVM does not tell what opt calls %s",
                         trial->file, unit_name(unit, run->pass));
    SCOPED(uses_free) struct uses uses = {0};
    TRY(list_uses(text_string(&whole), name.bytes, text_string(&previous_name), &uses));
    const struct text *all = &uses.likely;
    for (size_t at = 0; at < all->length && !trial->is_exact; at += strlen(all->bytes + at) + 1) {
        const char *use = all->bytes + at;
        if (!memmem(all->bytes, at, use, strlen(use) + 1))
            TRY(try_use(trial, use, unit));
    }
    return NULL;
}

// As a shell takes it.
static void append_word(struct text *command, const char *option, const char *value) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=./,";
    const char *quote = value[strspn(value, plain)] ? "'" : "";
    text_printf(command, " %s%s", option, quote);
    for (; *value; value++)
        text_append(command, *value == '\'' ? "'\\''" : value, *value == '\'' ? 4 : 1);
    text_add(command, quote);
}

static void spell_command(const struct trial *trial, struct text *command) {
    const llscope_compile_options *options = trial->options;
    text_add(command, LLSCOPE_OPT " -S");
    for (size_t i = 0; i < options->clang_argument_count; i++) {
        const char *argument = options->clang_arguments[i];
        if (starts_with(argument, PASS_PLUGIN_OPTION))
            append_word(command, "-load-pass-plugin=", strchr(argument, '=') + 1);
        else if (starts_with(argument, "-mllvm="))
            append_word(command, "", strchr(argument, '=') + 1);
        else if (i && equal(options->clang_arguments[i - 1], "-mllvm"))
            append_word(command, "", argument);
    }
    append_word(command, "-passes=", text_string(&trial->pipeline));
    append_word(command, *trial->file == '-' ? "./" : "", trial->file);
}

// The title's line gets the command, unless a line break in that would end the comment.
static llscope_error *rewrite(const struct trial *trial, const char *command) {
    SCOPED_TEXT struct text text = {0};
    text_printf(&text, REPRODUCER_TITLE ": %s", strpbrk(command, "\r\n") ? "" : command);
    text_add(&text, trial->ir.bytes + strlen(REPRODUCER_TITLE));
    TRY(text_check(&text));
    SCOPED_DESCRIPTOR int file = open(trial->file, O_WRONLY | O_TRUNC | O_CLOEXEC);
    return file >= 0 && file_write_all(file, text.bytes, text.length)
               ? NULL
               : error_from_errno("cannot write %s", trial->file);
}

llscope_error *changes_finish(const llscope_compile_options *options, struct unit *unit) {
    struct tracker_request request = changes_request(options);
    TRY(unit_check(unit));
    TRY(check_unique(request.function, unit));
    if (!request.run)
        return NULL;
    if (unit->reproducers.count < 2)
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "%s had no run '%s'; --changes alone lists those that changed it",
                         request.function, request.run);
    SCOPED(trial_free) struct trial trial = {options, request.file};
    if ((errno = (int)LAST(unit->reproducers).write_error))
        return error_from_errno("cannot write %s", request.file);
    TRY(error_about(request.file, file_read(request.file, &trial.ir)));
    if (!starts_with(text_string(&trial.ir), REPRODUCER_TITLE))
        return error_new(LLSCOPE_ERROR_INPUT, "%s: it does not hold what was written",
                         request.file);
    TRY(find_pipeline(&trial, unit));
    SCOPED_TEXT struct text command = {0};
    spell_command(&trial, &command);
    TRY(text_check(&command));
    struct unit_reproducer *run = &LAST(unit->reproducers);
    run->file = names_intern(&unit->names, request.file);
    run->command = names_intern(&unit->names, command.bytes);
    run->is_exact = trial.is_exact;
    return rewrite(&trial, command.bytes);
}
