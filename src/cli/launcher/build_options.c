#include "cli/launcher/launcher.h"

#include "cli/options/parse.h"
#include "cli/options/values.h"
#include "format/collectors.h"
#include "format/plugin_request.h"

#include <regex.h>

void build_options_free(struct build_options *options) {
    text_free(&options->allocators);
    array_free(&options->rest);
}

static llscope_error *take_option(struct build_options *options, enum option_id id,
                                  char ***cursor) {
    const char *value = NULL;
    TRY(option_take_value(id, **cursor, cursor, &value));
    const char **const texts[OPTION_COUNT] = {[BUILT_COLLECT] = &options->collect,
                                              [TRACE] = &options->trace,
                                              [ONLY] = &options->only,
                                              [SKIP] = &options->skip};
    if (texts[id])
        *texts[id] = value;
    if (id == ALLOCATOR)
        text_printf(&options->allocators, "%s\n", value);
    options->exact_frames |= id == EXACT_FRAMES;
    options->frontend |= id == FRONTEND;
    options->remarks |= id == REMARKS;
    return text_check(&options->allocators);
}

llscope_error *build_options_parse(struct build_options *options, char **arguments,
                                   value_question *awaits_value) {
    *options = (struct build_options){.collect = getenv("LLSCOPE_COLLECT")};
    for (char **cursor = arguments; *cursor; cursor++) {
        enum option_id id = option_find(*cursor, OPTIONS_BUILD);
        bool is_theirs = (id == OPTION_COUNT || id == HELP) && !equal(*cursor, "--");
        if (!is_theirs && awaits_value)
            TRY(awaits_value(&options->rest, &is_theirs));
        if (is_theirs)
            TRY(PUSH(options->rest, *cursor));
        else if (id == OPTION_COUNT)
            return add_words(&options->rest, (const char *const *)cursor);
        else
            TRY(take_option(options, id, &cursor));
    }
    return NULL;
}

// A makefile's unset variable leaves a list empty, which means the default.
static llscope_error *choose_collectors(const struct build_options *options, uint32_t *flags) {
    uint32_t counted = LLSCOPE_COLLECT_CALLS;
    uint32_t traced = 0;
    if (options->collect && *options->collect)
        TRY(error_about(options->collect == getenv("LLSCOPE_COLLECT") ? "LLSCOPE_COLLECT"
                                                                      : "--collect",
                        parse_collectors(BUILT_COLLECT, options->collect, &counted)));
    if (options->trace && *options->trace)
        TRY(error_about("--trace", parse_collectors(TRACE, options->trace, &traced)));
    *flags =
        COLLECT_ALWAYS | counted | traced | (options->exact_frames ? COLLECT_EXACT_FRAMES : 0U);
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
    uint32_t flags = 0;
    TRY(choose_collectors(options, &flags));
    SCOPED_TEXT struct text request = {0};
    text_printf(&request, "%c", PLUGIN_BUILD);
    collectors_append_letters(&request, flags);
    text_append(&request, (char[]){PLUGIN_FRONTEND}, options->frontend);
    text_append(&request, (char[]){PLUGIN_REMARKS}, options->remarks);
    TRY(text_check(&request));
    TRY(set_variable(PLUGIN_VARIABLE, request.bytes));
    TRY(set_variable(PLUGIN_ALLOCATORS_VARIABLE, text_string(&options->allocators)));
    TRY(export_pattern("--only", PLUGIN_ONLY_VARIABLE, options->only));
    return export_pattern("--skip", PLUGIN_SKIP_VARIABLE, options->skip);
}

bool build_collects(uint32_t any_of) {
    const char *request = getenv(PLUGIN_VARIABLE);
    return request && (collectors_of_letters(request) & any_of);
}
