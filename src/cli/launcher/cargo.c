// `llscope cargo`: cargo with llscope as the wrapper of rustc. Flags for rustc have many sources
// that hide each other, but RUSTC_WRAPPER overrides every setting.
#include "cli/launcher/launcher.h"

#include "format/collectors.h"
#include "format/rustc_version.h"

#include <unistd.h>

// Before this, cargo asks rustc's version without the wrapper.
enum { FIRST_CARGO_TO_NOTICE = 79 };

static llscope_error *warn_of_old_cargo(void) {
    SCOPED_ARRAY word_list command = {0};
    SCOPED_TEXT struct text answer = {0};
    TRY(ADD(&command, "cargo", "-V"));
    TRY(tool_ask(&command, &answer));
    const char *version = strstr(text_string(&answer), "cargo 1.");
    if (version && strtol(version + strlen("cargo 1."), NULL, 10) < FIRST_CARGO_TO_NOTICE)
        warn_at(NULL,
                "cargo before 1.%d takes what it built without llscope for up to date; run `cargo "
                "clean` when you change between the two",
                FIRST_CARGO_TO_NOTICE);
    return NULL;
}

// `cargo config` is the only way to ask, and needs RUSTC_BOOTSTRAP on a stable toolchain.
static llscope_error *ask_setting(const word_list *arguments, const char *key,
                                  struct text *answer) {
    SCOPED_ARRAY word_list command = {0};
    TRY(ADD(&command, "env", "RUSTC_BOOTSTRAP=1", "cargo", "-Zunstable-options"));
    for (uint32_t i = 0; i < arguments->count && !equal(arguments->items[i], "--"); i++)
        if (equal(arguments->items[i], "--config") && i + 1 < arguments->count)
            TRY(ADD(&command, "--config", arguments->items[i + 1]));
        else if (starts_with(arguments->items[i], "--config="))
            TRY(PUSH(command, arguments->items[i]));
    TRY(ADD(&command, "config", "get", "--show-origin", key));
    return tool_ask(&command, answer);
}

// Appends a TOML string of one line, and returns what follows it.
static const char *unquote(const char *at, struct text *value) {
    char quote = *at++;
    for (; *at && *at != quote; at++) {
        at += quote == '"' && at[0] == '\\' && at[1];
        text_append(value, at, 1);
    }
    return at + (*at == quote);
}

// rustc runs in other folders. A path in a file starts from above the file's folder, and any other
// from here.
static llscope_error *export_wrapper(const char *wrapper, const char *origin) {
    if (wrapper[0] == '/' || !strchr(wrapper, '/'))
        return set_variable(NEXT_WRAPPER_VARIABLE, wrapper);
    bool in_file = origin[0] == '/';
    SCOPED_FREE char *folder = in_file ? strndup(origin, strcspn(origin, "\n")) : getcwd(NULL, 0);
    if (!folder)
        return error_from_errno("cannot find %s", wrapper);
    for (int i = 0; in_file && i < 2; i++)
        if (strrchr(folder, '/'))
            *strrchr(folder, '/') = '\0';
    SCOPED_TEXT struct text path = {0};
    text_printf(&path, "%s/%s", folder, wrapper);
    TRY(text_check(&path));
    return set_variable(NEXT_WRAPPER_VARIABLE, path.bytes);
}

// The user's wrapper runs behind llscope's.
static llscope_error *keep_wrapper(const word_list *arguments) {
    static const char setting[] = "build.rustc-wrapper = ";
    const char *given = getenv("RUSTC_WRAPPER");
    if (given)
        return is_rustc_wrapper(given) ? NULL : export_wrapper(given, "");
    SCOPED_TEXT struct text answer = {0};
    SCOPED_TEXT struct text wrapper = {0};
    TRY(ask_setting(arguments, "build.rustc-wrapper", &answer));
    const char *said = text_string(&answer);
    const char *found = strstr(said, setting);
    const char *rest = found ? unquote(found + strlen(setting), &wrapper) : "";
    if (!found && !strstr(said, "is not set"))
        warn_at(NULL, "cargo did not tell its build.rustc-wrapper, so none is used: %.*s",
                (int)strcspn(said, "\n"), said);
    TRY(text_check(&wrapper));
    return export_wrapper(text_string(&wrapper), rest + strspn(rest, " #"));
}

llscope_error *become_cargo(char **arguments) {
    SCOPED(build_options_free) struct build_options options = {0};
    TRY(build_options_parse(&options, arguments, NULL));
    TRY(build_options_export(&options));
    bool names_toolchain = options.rest.count && options.rest.items[0][0] == '+';
    if (names_toolchain)
        TRY(set_variable("RUSTUP_TOOLCHAIN", options.rest.items[0] + 1));
    if (!getenv("CARGO_PROFILE_RELEASE_DEBUG"))
        TRY(set_variable("CARGO_PROFILE_RELEASE_DEBUG",
                         build_collects(LLSCOPE_COLLECT_MEMORY) ? "2" : "1"));
    TRY(rustc_check_version());
    TRY(warn_of_old_cargo());
    TRY(keep_wrapper(&options.rest));
    SCOPED_TEXT struct text wrapper = {0};
    TRY(path_beside_launcher(WRAPPER_NAME, &wrapper));
    TRY(set_variable("RUSTC_WRAPPER", wrapper.bytes));
    TRY(set_variable(VERSION_VARIABLE, LLSCOPE_VERSION " " LLSCOPE_LLVM_VERSION));
    // cargo's cache of rustc's answers cannot see a change of what is behind the wrapper.
    TRY(set_variable("CARGO_CACHE_RUSTC_INFO", "0"));
    SCOPED_ARRAY word_list command = {0};
    TRY(PUSH(command, "cargo"));
    for (uint32_t i = names_toolchain; i < options.rest.count; i++)
        TRY(PUSH(command, options.rest.items[i]));
    return tool_become(&command);
}
