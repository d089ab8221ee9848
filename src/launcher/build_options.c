#include "launcher/launcher.h"

#include "compile/plugin.h"

#include <regex.h>

#define USAGE(...) error_new(LLSCOPE_ERROR_ARGUMENT, __VA_ARGS__)

void build_options_free(struct build_options *options) {
    text_free(&options->allocators);
    array_free(&options->own);
    array_free(&options->rest);
}

// Sets `*value` when the argument is the option, as one word or two.
static llscope_error *take(struct build_options *options, char ***cursor, const char *name,
                           const char **value) {
    const char *rest = starts_with(**cursor, name) ? **cursor + strlen(name) : NULL;
    if (!rest || (*rest && *rest != '='))
        return NULL;
    TRY(PUSH(options->own, **cursor));
    if (!*rest && !*++*cursor)
        return USAGE("%s needs a value", name);
    *value = *rest ? rest + 1 : **cursor;
    return *rest ? NULL : PUSH(options->own, *value);
}

llscope_error *build_options_parse(struct build_options *options, char **arguments) {
    *options = (struct build_options){.collect = getenv("LLSCOPE_COLLECT")};
    bool ended = false;
    for (char **cursor = arguments; *cursor; cursor++) {
        const char *allocator = NULL;
        const char *names[] = {"--collect", "--trace", "--only", "--skip", "--allocator"};
        const char **values[] = {&options->collect, &options->trace, &options->only, &options->skip,
                                 &allocator};
        uint32_t before = options->own.count;
        ended |= equal(*cursor, "--");
        for (size_t i = 0; i < LENGTH(names) && !ended && options->own.count == before; i++)
            TRY(take(options, &cursor, names[i], values[i]));
        if (allocator)
            text_printf(&options->allocators, "%s\n", allocator);
        if (options->own.count > before)
            continue;
        bool exact = !ended && equal(*cursor, "--exact-frames");
        options->exact_frames |= exact;
        TRY(PUSH(*(exact ? &options->own : &options->rest), *cursor));
    }
    return text_check(&options->allocators);
}

struct choice {
    const char *name;
    char letter; // 0: it needs nothing in the code
};

static llscope_error *add_letters(struct text *request, const char *option, const char *list,
                                  const struct choice *choices, const char *names) {
    for (size_t length = 0; list && *list; list += length + (list[length] != '\0')) {
        length = strcspn(list, ",");
        const struct choice *found = choices;
        while (found->name && (strlen(found->name) != length || !starts_with(list, found->name)))
            found++;
        if (!found->name)
            return USAGE("%s: '%.*s' is not one of %s", option, (int)length, list, names);
        text_append(request, &found->letter, found->letter != 0);
    }
    return NULL;
}

static llscope_error *export(const char *variable, const char *value) {
    return (value ? setenv(variable, value, true) : unsetenv(variable)) == 0 ? NULL
                                                                             : error_no_memory();
}

static llscope_error *export_pattern(const char *option, const char *variable,
                                     const char *pattern) {
    regex_t expression;
    if (pattern && regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return USAGE("%s: '%s' is not a regular expression", option, pattern);
    if (pattern)
        regfree(&expression);
    return export(variable, pattern);
}

llscope_error *build_options_export(const struct build_options *options, bool *records) {
    static const struct choice collectors[] = {{"calls", PLUGIN_CALLS},
                                               {"blocks", PLUGIN_BLOCKS},
                                               {"memory", PLUGIN_MEMORY},
                                               {"samples"},
                                               {"none"},
                                               {0}};
    static const struct choice tracers[] = {
        {"calls", PLUGIN_CALL_TRACE}, {"memory", PLUGIN_MEMORY_TRACE}, {0}};
    SCOPED_TEXT struct text request = {0};
    TRY(add_letters(&request,
                    options->collect == getenv("LLSCOPE_COLLECT") ? "LLSCOPE_COLLECT" : "--collect",
                    options->collect && *options->collect ? options->collect : "calls", collectors,
                    "calls, blocks, memory, samples and none"));
    TRY(add_letters(&request, "--trace", options->trace, tracers, "calls and memory"));
    *records = request.length;
    text_add(&request, (const char[]){PLUGIN_BUILD, PLUGIN_FRAMES, PLUGIN_PASSES,
                                      options->exact_frames ? PLUGIN_EXACT_FRAMES : '\0', '\0'});
    TRY(text_check(&request));
    TRY(export(PLUGIN_VARIABLE, request.bytes));
    TRY(export(PLUGIN_ALLOCATORS_VARIABLE, text_string(&options->allocators)));
    TRY(export_pattern("--only", PLUGIN_ONLY_VARIABLE, options->only));
    return export_pattern("--skip", PLUGIN_SKIP_VARIABLE, options->skip);
}
