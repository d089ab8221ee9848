// `llscope cc`: clang with the plugin, whatever it is asked to do.
#include "cli/launcher/launcher.h"

#include "cli/launcher/bitcode.h"
#include "cli/launcher/driver.h"
#include "cli/options/link_question.h"
#include "format/parcel.h"
#include "format/plugin_request.h"

#include <sys/stat.h>
#include <unistd.h>

// With any debug info, LLVM follows each value through the machine code, in case it is a
// variable's. Its older way starts from the variables, and so has nothing to do where there are
// none.
#define NO_VARIABLE_OPTIONS                                                                        \
    "-Xclang", "-mllvm", "-Xclang", "-experimental-debug-variable-locations=false"

static bool is_same_file(const char *one, const char *other) {
    struct stat a, b;
    return stat(one, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static const char *output_of(const word_list *link) {
    for (uint32_t i = link->count - 1; i; i--)
        if (equal(link->items[i - 1], "-o"))
            return link->items[i];
    return "a.out";
}

// lld compiles bitcode unasked, and so does GNU ld where it has been given LLVM's plugin for good.
static bool may_generate_code(const word_list *link) {
    if (equal(basename(link->items[0]), "ld.lld") && is_same_file(link->items[0], LLSCOPE_LLD))
        return true;
    const char *output = output_of(link);
    FOR_EACH (word, *link)
        if (starts_with(*word, "-plugin-opt=") || equal(basename(*word), "LLVMgold.so") ||
            (**word != '-' && *word != output && file_has_bitcode(*word)))
            return true;
    return false;
}

// Only lld loads pass plugins. Its cache does not know of them, and the plugin cannot fork while
// other threads compile.
static llscope_error *add_lto(word_list *command, const char *plugin) {
    if (access(LLSCOPE_LLD, X_OK) != 0)
        return error_from_errno("LTO needs " LLSCOPE_LLD);
    static const char linker[] = "--ld-path=" LLSCOPE_LLD;
    TRY(ADD(command, "-fuse-ld=lld", linker, "-Xlinker", "--load-pass-plugin", "-Xlinker", plugin,
            "-Wl,--thinlto-cache-dir=,--lto-partitions=1"));
    return build_collects(COLLECT_COUNTED) ? ADD(command, "-Wl,--thinlto-jobs=1") : NULL;
}

static struct timespec time_of_change(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ctim : (struct timespec){0};
}

// The link has succeeded, so a question that cannot be asked must not fail it.
static bool lacks_units(const char *output) {
    SCOPED_TEXT struct text asked = {0};
    SCOPED_TEXT struct text answer = {0};
    SCOPED_ARRAY word_list command = {0};
    llscope_error *error = path_in_library("llscope", &asked);
    error = error ? error : ADD(&command, asked.bytes, LINK_QUESTION, output);
    llscope_error_destroy(error ? error : tool_ask(&command, &answer));
    return equal(text_string(&answer), LINK_LACKS_UNITS);
}

// The linker may have been asked only for its version, and Autoconf takes any word about its trial
// program for a failure.
static llscope_error *link_and_check(word_list *command, const char *output) {
    struct timespec before = time_of_change(output);
    TRY(tool_run(command));
    struct timespec after = time_of_change(output);
    if ((after.tv_sec != before.tv_sec || after.tv_nsec != before.tv_nsec) &&
        !equal(output, "conftest") && lacks_units(output))
        warn_at(getenv(RUSTC_LINK_VARIABLE),
                "nothing of llscope's is built into %s: llscope compiled none of its code, or the "
                "link dropped the " PARCEL_SECTION " section",
                output);
    exit(EXIT_SUCCESS);
}

// Where the options end, and only inputs follow.
static llscope_error *count_options(const word_list *arguments, uint32_t *count) {
    for (*count = 0; *count < arguments->count; ++*count) {
        bool is_value = true;
        if (equal(arguments->items[*count], "--"))
            TRY(driver_awaits_value(&(word_list){arguments->items, *count}, &is_value));
        if (!is_value)
            break;
    }
    return NULL;
}

static llscope_error *add_time_trace(word_list *command, const struct plan *plan) {
    const char *request = getenv(PLUGIN_VARIABLE);
    if (!request || !strchr(request, PLUGIN_FRONTEND))
        return NULL;
    if (!plan->has_time_trace)
        return ADD(command, FRONTEND_OPTIONS);
    SCOPED_TEXT struct text longer = {0};
    text_printf(&longer, "%s%c", request, PLUGIN_USERS_TRACE);
    TRY(text_check(&longer));
    return set_variable(PLUGIN_VARIABLE, longer.bytes);
}

static llscope_error *run_driver(const char *clang, const word_list *arguments) {
    SCOPED_TEXT struct text plugin = {0};
    SCOPED_TEXT struct text headers = {0};
    text_add(&plugin, "-fpass-plugin=");
    size_t path_start = plugin.length;
    TRY(path_in_library(LLSCOPE_PLUGIN_FILE, &plugin));
    TRY(path_in_library("include", &headers));
    SCOPED(plan_free) struct plan plan = {0};
    uint32_t option_count = 0;
    TRY(driver_plan(clang, arguments, &plan));
    TRY(count_options(arguments, &option_count));
    // These come first, so that the build's own options replace them. The code stays as it is.
    SCOPED_ARRAY word_list command = {0};
    TRY(ADD(&command, clang, "--start-no-unused-arguments", plugin.bytes, "-gline-tables-only",
            "-idirafter", headers.bytes,
            build_collects(COLLECT_COUNTED) ? "-fno-discard-value-names"
                                            : "-fdiscard-value-names"));
    if (build_collects(LLSCOPE_COLLECT_MEMORY))
        TRY(ADD(&command, TYPE_OPTIONS));
    else if (plan.lacks_variables)
        TRY(ADD(&command, NO_VARIABLE_OPTIONS));
    if (!plan.about_profiles)
        TRY(ADD(&command, CALL_SITE_OPTIONS));
    TRY(add_time_trace(&command, &plan));
    TRY(ADD(&command, "--end-no-unused-arguments"));
    for (uint32_t i = 0; i < option_count; i++)
        TRY(PUSH(command, arguments->items[i]));
    if (plan.link.count && may_generate_code(&plan.link))
        TRY(add_lto(&command, plugin.bytes + path_start));
    for (uint32_t i = option_count; i < arguments->count; i++)
        TRY(PUSH(command, arguments->items[i]));
    return plan.link.count && getenv(PLUGIN_VARIABLE)
               ? link_and_check(&command, output_of(&plan.link))
               : tool_become(&command);
}

llscope_error *become_compiler(bool cxx, char **arguments) {
    const char *clang = cxx ? LLSCOPE_CLANG "++" : LLSCOPE_CLANG;
    SCOPED(name_list_free) name_list copies = {0};
    SCOPED(build_options_free) struct build_options options = {0};
    TRY(driver_copy_pipes(arguments, &copies));
    TRY(build_options_parse(&options, arguments, driver_awaits_value));
    if (!getenv(RUSTC_LINK_VARIABLE))
        TRY(build_options_export(&options));
    if (!options.rest.count || !starts_with(options.rest.items[0], "-cc1"))
        return run_driver(clang, &options.rest);
    SCOPED_ARRAY word_list command = {0};
    TRY(PUSH(command, clang));
    FOR_EACH (word, options.rest)
        TRY(PUSH(command, *word));
    return tool_become(&command);
}
