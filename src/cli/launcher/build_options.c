#include "cli/launcher/launcher.h"

#include "format/plugin_request.h"

#include <regex.h>

#define USAGE(...) error_new(LLSCOPE_ERROR_ARGUMENT, __VA_ARGS__)

void build_options_free(struct build_options *options) {
    text_free(&options->allocators);
    array_free(&options->rest);
}

static bool is_option(const char *word, const char *name) {
    return starts_with(word, name) && strchr("=", word[strlen(name)]);
}

// The value is in the same word or the next.
static llscope_error *take_value(char ***cursor, const char **value) {
    const char *word = **cursor;
    const char *sign = strchr(word, '=');
    *value = sign ? sign + 1 : *++*cursor;
    return *value ? NULL : USAGE("%s needs a value", word);
}

llscope_error *build_options_parse(struct build_options *options, char **arguments,
                                   value_question *awaits_value) {
    *options = (struct build_options){.collect = getenv("LLSCOPE_COLLECT")};
    for (char **cursor = arguments; *cursor; cursor++) {
        const char *allocator = NULL;
        const char **value = is_option(*cursor, "--collect")     ? &options->collect
                             : is_option(*cursor, "--trace")     ? &options->trace
                             : is_option(*cursor, "--only")      ? &options->only
                             : is_option(*cursor, "--skip")      ? &options->skip
                             : is_option(*cursor, "--allocator") ? &allocator
                                                                 : NULL;
        bool is_theirs = !value && !is_one_of(*cursor, "--exact-frames --");
        if (!is_theirs && awaits_value)
            TRY(awaits_value(&options->rest, &is_theirs));
        if (is_theirs) {
            TRY(PUSH(options->rest, *cursor));
        } else if (value) {
            TRY(take_value(&cursor, value));
        } else if (equal(*cursor, "--exact-frames")) {
            options->exact_frames = true;
        } else {
            TRY(add_words(&options->rest, (const char *const *)cursor));
            break;
        }
        if (allocator)
            text_printf(&options->allocators, "%s\n", allocator);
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

static llscope_error *export_pattern(const char *option, const char *variable,
                                     const char *pattern) {
    regex_t expression;
    if (pattern && regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return USAGE("%s: '%s' is not a regular expression", option, pattern);
    if (pattern)
        regfree(&expression);
    return set_variable(variable, pattern);
}

llscope_error *build_options_export(const struct build_options *options) {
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
    // The letters of probes come first.
    text_add(&request, (const char[]){PLUGIN_BUILD, PLUGIN_FRAMES, PLUGIN_PASSES,
                                      options->exact_frames ? PLUGIN_EXACT_FRAMES : '\0', '\0'});
    TRY(text_check(&request));
    TRY(set_variable(PLUGIN_VARIABLE, request.bytes));
    TRY(set_variable(PLUGIN_ALLOCATORS_VARIABLE, text_string(&options->allocators)));
    TRY(export_pattern("--only", PLUGIN_ONLY_VARIABLE, options->only));
    return export_pattern("--skip", PLUGIN_SKIP_VARIABLE, options->skip);
}

bool build_records(void) {
    const char *request = getenv(PLUGIN_VARIABLE);
    return request && request[0] != PLUGIN_BUILD;
}
