#include "cli/launcher/driver.h"

#include "base/file.h"
#include "format/plugin_request.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Only the linker is given this, and it is no input, so it adds no job.
#define LINK_MARK "-L/llscope/link"

void plan_free(struct plan *plan) {
    array_free(&plan->link);
    text_free(&plan->answer);
}

// Whether the word is known to leave the next one alone.
static bool is_whole(const char *word) {
    if (word[0] != '-')
        return word[0] != '@';
    bool has_value =
        word[1] && word[2] && word[1] != 'X' && (strchr("DIULOW", word[1]) || strchr(word, '='));
    return has_value || starts_with(word, "-fno-") ||
           is_one_of(word, "-c -S -E -O -W -w -g -g0 -g1 -g2 -g3 -ggdb -MD -MMD -MP -fPIC -fPIE "
                           "-fpic -fpie -flto -pedantic -pipe -pthread -shared -static "
                           "-Qunused-arguments");
}

llscope_error *driver_awaits_value(const word_list *words, bool *awaits) {
    *awaits = false;
    if (!words->count || is_whole(LAST(*words)))
        return NULL;
    SCOPED_ARRAY word_list command = {0};
    TRY(ADD(&command, LLSCOPE_CLANG, "-###"));
    FOR_EACH (word, *words)
        TRY(PUSH(command, *word));
    SCOPED_TEXT struct text answer = {0};
    TRY(tool_ask(&command, &answer));
    *awaits = strstr(text_string(&answer), "' is missing (expected ");
    return NULL;
}

static bool has_default_configuration(void) {
    SCOPED(globfree) glob_t found = {0};
    char pattern[] = LLSCOPE_CLANG "*.cfg";
    memcpy(strrchr(pattern, '/') + 1, "*.cfg", sizeof "*.cfg");
    return glob(pattern, GLOB_NOSORT, NULL, &found) != GLOB_NOMATCH;
}

// No other option can make a link of `-c`. Those few of `-f` and `-m` that have a separate value
// want a name or a number, unless they pass options on.
static bool plainly_compiles(const word_list *arguments) {
    bool compiles = false;
    for (uint32_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        const char *before = i ? arguments->items[i - 1] : "";
        if (word[0] == '@' || starts_with(word, "--config") || equal(word, "--"))
            return false;
        compiles |= is_one_of(word, "-c -S -E -M -MM -fsyntax-only") &&
                    (is_whole(before) || starts_with(before, "-f") ||
                     (starts_with(before, "-m") && !is_one_of(before, "-mllvm -mmlir")));
    }
    return compiles && !getenv("CCC_OVERRIDE_OPTIONS") && !has_default_configuration();
}

// A job is a line of words, each after a space and in double quotes, with a backslash before a
// quote or a backslash. They are unquoted where they lie. Any other line yields none.
static llscope_error *read_job(char **cursor, word_list *job) {
    char *at = *cursor;
    job->count = 0;
    while (starts_with(at, " \"")) {
        char *to = at;
        TRY(PUSH(*job, to));
        for (at += 2; *at && *at != '"'; at++) {
            at += at[0] == '\\' && at[1];
            *to++ = *at;
        }
        *to = '\0';
        at += *at == '"';
    }
    at += strcspn(at, "\n");
    *cursor = at + (*at == '\n');
    return NULL;
}

static void note_options(struct plan *plan, const word_list *words) {
    FOR_EACH (word, *words) {
        plan->about_profiles |= is_about_profiles(*word);
        plan->has_time_trace |= asks_for_time_trace(*word);
    }
}

// IR brings its own debug info, and an option that is passed on may ask for any.
static bool may_describe_variables(const word_list *words) {
    FOR_EACH (word, *words) {
        const char *ending = strrchr(*word, '.');
        if (has_prefix_in(*word, "-g --debug -X -Wp, -x --language -mllvm") ||
            (ending && is_one_of(ending, ".ll .bc")))
            return true;
    }
    return false;
}

llscope_error *driver_plan(const char *clang, const word_list *arguments, struct plan *plan) {
    *plan = (struct plan){0};
    note_options(plan, arguments);
    if (plainly_compiles(arguments)) {
        plan->lacks_variables = !may_describe_variables(arguments);
        return NULL;
    }
    SCOPED_ARRAY word_list job = {0};
    TRY(ADD(&job, clang, "-###", "--start-no-unused-arguments", LINK_MARK,
            "--end-no-unused-arguments"));
    FOR_EACH (word, *arguments)
        TRY(PUSH(job, *word));
    TRY(tool_ask(&job, &plan->answer));
    for (char *at = plan->answer.bytes; plan->answer.length && *at;) {
        TRY(read_job(&at, &job));
        note_options(plan, &job);
        bool links = false;
        FOR_EACH (word, job)
            links |= equal(*word, LINK_MARK);
        if (links) {
            array_free(&plan->link);
            plan->link = job;
            job = (word_list){0};
        }
    }
    return NULL;
}

void name_list_free(name_list *names) {
    FOR_EACH (name, *names)
        free(*name);
    array_free(names);
}

// The copy stays open, for clang to inherit.
static llscope_error *copy_to_memory(const char *path, char **argument) {
    SCOPED_TEXT struct text words = {0};
    TRY(error_about(path, file_read(path, &words)));
    SCOPED_DESCRIPTOR int file = memfd_create("response", MFD_CLOEXEC);
    bool written = file >= 0 && file_write_all(file, words.bytes, words.length);
    int kept = written ? fcntl(file, F_DUPFD, STDERR_FILENO + 1) : -1;
    if (kept < 0)
        return error_from_errno("cannot copy %s", path);
    return asprintf(argument, "@/proc/self/fd/%d", kept) < 0 ? error_no_memory() : NULL;
}

llscope_error *driver_copy_pipes(char **arguments, name_list *names) {
    for (; *arguments; arguments++) {
        const char *path = *arguments + 1;
        struct stat status;
        if (**arguments != '@' || stat(path, &status) != 0 || S_ISDIR(status.st_mode) ||
            (S_ISREG(status.st_mode) && !starts_with(path, "/dev/")))
            continue;
        TRY(copy_to_memory(path, arguments));
        TRY(PUSH(*names, *arguments));
    }
    return NULL;
}
