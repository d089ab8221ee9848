// `llscope cc`: clang with the plugin, whatever it is asked to do.
#include "launcher/launcher.h"

#include "base/file.h"
#include "compile/plugin.h"

#include <unistd.h>

enum { DEEPEST_RESPONSE_FILE = 8 };

struct arguments {
    bool lto, lld, has_input, only_compiles, about_profiles;
};

static void look_at(struct arguments *seen, const char *argument, int depth) {
    seen->lto = equal(argument, "-flto") || starts_with(argument, "-flto=") ||
                (seen->lto && !equal(argument, "-fno-lto"));
    seen->lld = starts_with(argument, "-fuse-ld=") ? equal(argument, "-fuse-ld=lld") : seen->lld;
    seen->has_input |= argument[0] != '-' || !argument[1];
    seen->only_compiles |= is_one_of(argument, "-c -S -E -M -MM -fsyntax-only");
    seen->about_profiles |= is_about_profiles(argument);
    if (argument[0] != '@' || depth == DEEPEST_RESPONSE_FILE)
        return;
    // Reading a pipe would take its words from clang. No option above needs quotes to stay whole.
    SCOPED_FREE char *plain = realpath(argument + 1, NULL);
    SCOPED_TEXT struct text words = {0};
    llscope_error_destroy(plain && !starts_with(plain, "/dev/") ? file_read(plain, &words) : NULL);
    char *rest = words.length ? (char *)skip_byte_order_mark(words.bytes) : NULL;
    for (const char *word; (word = strsep(&rest, " \t\r\n\"'"));)
        if (*word)
            look_at(seen, word, depth + 1);
}

static llscope_error *add_all(word_list *command, const char *const *words) {
    for (; *words; words++)
        TRY(PUSH(*command, *words));
    return NULL;
}

#define ADD(command, ...) add_all(command, (const char *[]){__VA_ARGS__, NULL})

// Only lld loads pass plugins. Its cache does not know of them, and the plugin cannot fork while
// other threads compile.
static llscope_error *add_lto(word_list *command, const char *plugin, bool records) {
    if (access(LLSCOPE_LLD, X_OK) != 0)
        return error_from_errno("LTO needs " LLSCOPE_LLD);
    TRY(ADD(command, "-fuse-ld=lld", "--ld-path=" LLSCOPE_LLD, "-Xlinker", "--load-pass-plugin",
            "-Xlinker", plugin, "-Wl,--thinlto-cache-dir=,--lto-partitions=1"));
    return records ? ADD(command, "-Wl,--thinlto-jobs=1") : NULL;
}

llscope_error *become_compiler(bool cxx, char **arguments) {
    SCOPED(build_options_free) struct build_options options;
    bool records = false;
    TRY(build_options_parse(&options, arguments));
    TRY(build_options_export(&options, &records));
    SCOPED_TEXT struct text plugin = {0};
    SCOPED_TEXT struct text headers = {0};
    text_add(&plugin, "-fpass-plugin=");
    size_t path_start = plugin.length;
    TRY(path_in_library(LLSCOPE_PLUGIN_FILE, &plugin));
    TRY(path_in_library("include", &headers));
    SCOPED_ARRAY word_list command = {0};
    TRY(ADD(&command, cxx ? LLSCOPE_CLANG "++" : LLSCOPE_CLANG));
    struct arguments seen = {0};
    uint32_t last_option = 0;
    for (; last_option < options.rest.count && !equal(options.rest.items[last_option], "--");
         last_option++)
        look_at(&seen, options.rest.items[last_option], 0);
    seen.has_input |= last_option < options.rest.count;
    // These come first, so that the build's own options replace them. The code stays as it is.
    if (!options.rest.count || !starts_with(options.rest.items[0], "-cc1")) {
        TRY(ADD(&command, "--start-no-unused-arguments", plugin.bytes, "-gline-tables-only",
                "-idirafter", headers.bytes,
                records ? "-fno-discard-value-names" : "-fdiscard-value-names"));
        if (!seen.about_profiles)
            TRY(ADD(&command, CALL_SITE_OPTIONS));
        TRY(ADD(&command, "--end-no-unused-arguments"));
    }
    for (uint32_t i = 0; i < last_option; i++)
        TRY(PUSH(command, options.rest.items[i]));
    if ((seen.lto || seen.lld) && seen.has_input && !seen.only_compiles)
        TRY(add_lto(&command, plugin.bytes + path_start, records));
    for (uint32_t i = last_option; i < options.rest.count; i++)
        TRY(PUSH(command, options.rest.items[i]));
    return execute(&command);
}
