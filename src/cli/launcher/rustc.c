// The wrapper of rustc under `llscope cargo`. Stable rustc loads no plugin, so it leaves its
// bitcode to llscope-cc's linker. The options for that come last, where they replace any others.
//
// cargo does not see them, so two things tell it when to build again. A line added to rustc's
// version keeps these builds apart from plain ones. And each linked file is said to depend on the
// variables that hold llscope's options.
#include "cli/launcher/launcher.h"

#include "arch/arch.h"
#include "base/file.h"
#include "format/plugin_request.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

// What cargo asks of rustc. Each string is empty unless it is given.
struct request {
    const char *crate, *emit, *target, *folder, *suffix, *linker;
    bool wants_version, links, is_macro;
    struct text argument_file;
};

static void request_free(struct request *request) {
    text_free(&request->argument_file);
}

bool is_rustc_wrapper(const char *path) {
    const char *name = strstr(path, "/" WRAPPER_NAME);
    return name && equal(name + 1, WRAPPER_NAME) && getenv(NEXT_WRAPPER_VARIABLE);
}

static void take_value(const char *before, const char *word, const char *option,
                       const char **value) {
    if (equal(before, option))
        *value = word;
    else if (starts_with(word, option) && word[strlen(option)] == '=')
        *value = word + strlen(option) + 1;
}

static void look_at(struct request *request, const char *before, const char *word) {
    const char *type = "";
    const char *code = equal(before, "-C") ? word : starts_with(word, "-C") ? word + 2 : "";
    take_value(before, word, "--crate-name", &request->crate);
    take_value(before, word, "--crate-type", &type);
    take_value(before, word, "--target", &request->target);
    take_value(before, word, "--out-dir", &request->folder);
    take_value("", code, "extra-filename", &request->suffix);
    take_value("", code, "linker", &request->linker);
    // The first is cargo's own, to which any others add.
    if (!*request->emit)
        take_value(before, word, "--emit", &request->emit);
    request->wants_version |= equal(word, "-vV");
    request->is_macro |= equal(type, "proc-macro");
    request->links |= is_one_of(type, "bin dylib cdylib proc-macro") || equal(word, "--test") ||
                      (equal(before, "--cfg") && equal(word, "test"));
}

// cargo puts a command that is too long into one file, a word a line.
static llscope_error *read_request(char **command, struct request *request) {
    *request = (struct request){"", "", "", "", "", ""};
    const char *before = "";
    for (; *command; before = *command++) {
        look_at(request, before, *command);
        if (**command != '@' || request->argument_file.length)
            continue;
        // rustc will say what is wrong with it.
        llscope_error_destroy(file_read(*command + 1, &request->argument_file));
        char *rest = request->argument_file.length ? request->argument_file.bytes : NULL;
        for (const char *word; (word = strsep(&rest, "\n")); before = word)
            look_at(request, before, word);
    }
    request->links &= strstr(request->emit, "link") != NULL;
    return NULL;
}

static llscope_error *tell_version(word_list *command) {
    TRY(tool_run(command));
    puts("wrapper: llscope");
    exit(EXIT_SUCCESS);
}

static void add_dependency(struct text *lines, const char *variable) {
    const char *value = getenv(variable);
    text_printf(lines, "# env-dep:%s%s", variable, value ? "=" : "");
    for (; value && *value; value++)
        if (strchr("\\\n\r", *value))
            text_add(lines, *value == '\n' ? "\\n" : *value == '\r' ? "\\r" : "\\\\");
        else
            text_append(lines, value, 1);
    text_add(lines, "\n");
}

// As rustc notes a use of `env!`.
static llscope_error *depend_on_options(const struct request *request) {
    static const char *const variables[] = {VERSION_VARIABLE, PLUGIN_VARIABLE, PLUGIN_ONLY_VARIABLE,
                                            PLUGIN_SKIP_VARIABLE, PLUGIN_ALLOCATORS_VARIABLE};
    SCOPED_TEXT struct text path = {0};
    SCOPED_TEXT struct text lines = {0};
    text_printf(&path, "%s/%s%s.d", request->folder, request->crate, request->suffix);
    for (size_t i = 0; i < LENGTH(variables); i++)
        add_dependency(&lines, variables[i]);
    TRY(text_check(&path));
    TRY(text_check(&lines));
    SCOPED_DESCRIPTOR int file = open(path.bytes, O_WRONLY | O_APPEND | O_CLOEXEC);
    return file >= 0 && file_write_all(file, lines.bytes, lines.length)
               ? NULL
               : error_from_errno("cannot write %s", path.bytes);
}

static llscope_error *compile(const struct request *request, word_list *command) {
    // What runs during the build is not measured, but it may use a library that is bitcode.
    bool serves_build = request->is_macro || starts_with(request->crate, "build_script_");
    bool is_measured = request->links && !serves_build;
    if (*request->target && !starts_with(request->target, TRIPLE_PROCESSOR "-unknown-linux-")) {
        if (is_measured)
            warn_at(NULL, "nothing of llscope's is built into %s: it cannot link Rust for %s",
                    request->crate, request->target);
        return tool_become(command);
    }
    if (is_measured && *request->linker)
        warn_at(NULL, "%s is linked by llscope's clang and lld, in place of %s", request->crate,
                request->linker);
    SCOPED_TEXT struct text linker = {0};
    text_add(&linker, "-Clinker=");
    TRY(path_beside_launcher("llscope-cc", &linker));
    TRY(ADD(command, "-Clinker-plugin-lto", "-Clinker-flavor=gcc", linker.bytes,
            "-Clink-arg=-flto"));
    char standard_error[32];
    snprintf(standard_error, sizeof standard_error, "/proc/%d/fd/2", getpid());
    TRY(set_variable(RUSTC_LINK_VARIABLE, standard_error));
    if (serves_build)
        TRY(set_variable(PLUGIN_VARIABLE, NULL));
    if (!is_measured || !*request->folder || !starts_with(request->emit, "dep-info,"))
        return tool_become(command);
    TRY(tool_run(command));
    TRY(depend_on_options(request));
    exit(EXIT_SUCCESS);
}

llscope_error *become_rustc(char **command) {
    SCOPED(request_free) struct request request = {0};
    SCOPED_ARRAY word_list whole = {0};
    TRY(read_request(command, &request));
    const char *next = getenv(NEXT_WRAPPER_VARIABLE);
    if (next && *next)
        TRY(PUSH(whole, next));
    TRY(add_words(&whole, (const char *const *)command));
    if (request.wants_version)
        return tell_version(&whole);
    return *request.emit ? compile(&request, &whole) : tool_become(&whole);
}
