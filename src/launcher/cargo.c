// `llscope cargo`: stable rustc loads no plugin, so it leaves its bitcode to llscope-cc's linker.
#include "launcher/launcher.h"

#include "compile/rustc_version.h"

#define SEPARATOR "\x1f"

static llscope_error *list_flags(const struct build_options *options, struct text *flags) {
    text_add(flags, "-Clinker-plugin-lto" SEPARATOR "-Clink-arg=-flto" SEPARATOR "-Clinker=");
    TRY(path_beside_launcher("llscope-cc", flags));
    // cargo builds again when flags change, and knows nothing of LLSCOPE_COLLECT.
    if (options->collect)
        text_printf(flags, SEPARATOR "-Clink-arg=--collect=%s", options->collect);
    FOR_EACH (word, options->own)
        text_printf(flags, SEPARATOR "-Clink-arg=%s", *word);
    return text_check(flags);
}

// Flags in the environment hide all those in cargo's configuration, so they are added to whichever
// is in use.
static llscope_error *add_flags(struct text *flags, struct text *setting) {
    const char *encoded = getenv("CARGO_ENCODED_RUSTFLAGS");
    SCOPED_FREE char *plain = getenv("RUSTFLAGS") && !encoded ? strdup(getenv("RUSTFLAGS")) : NULL;
    if (!encoded && !plain) {
        text_add(setting, "build.rustflags=[");
        for (char *rest = flags->bytes, *flag; (flag = strsep(&rest, SEPARATOR));) {
            text_append_json(setting, flag);
            text_add(setting, rest ? "," : "]");
        }
        return text_check(setting);
    }
    SCOPED_TEXT struct text all = {0};
    if (encoded && *encoded)
        text_printf(&all, "%s" SEPARATOR, encoded);
    for (char *rest = plain, *flag; (flag = strsep(&rest, " "));)
        if (*flag)
            text_printf(&all, "%s" SEPARATOR, flag);
    text_add(&all, flags->bytes);
    TRY(text_check(&all));
    return setenv("CARGO_ENCODED_RUSTFLAGS", all.bytes, true) == 0 ? NULL : error_no_memory();
}

llscope_error *become_cargo(char **arguments) {
    SCOPED(build_options_free) struct build_options options;
    bool records = false;
    TRY(build_options_parse(&options, arguments));
    TRY(build_options_export(&options, &records));
    bool names_toolchain = options.rest.count && options.rest.items[0][0] == '+';
    if ((names_toolchain && setenv("RUSTUP_TOOLCHAIN", options.rest.items[0] + 1, true) != 0) ||
        setenv("CARGO_PROFILE_RELEASE_DEBUG", "1", false) != 0)
        return error_no_memory();
    TRY(rustc_check_version());
    SCOPED_TEXT struct text flags = {0};
    SCOPED_TEXT struct text setting = {0};
    TRY(list_flags(&options, &flags));
    TRY(add_flags(&flags, &setting));
    SCOPED_ARRAY word_list command = {0};
    TRY(PUSH(command, "cargo"));
    if (setting.length) {
        TRY(PUSH(command, "--config"));
        TRY(PUSH(command, setting.bytes));
    }
    for (uint32_t i = names_toolchain; i < options.rest.count; i++)
        TRY(PUSH(command, options.rest.items[i]));
    return execute(&command);
}
