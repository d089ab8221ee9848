#include "cli/commands.h"

#include "cli/options/values.h"
#include "cli/terminal.h"

struct comparison {
    llscope_profile *profiles[2];
    llscope_diff *diff;
    ARRAY(llscope_threshold) thresholds;
    struct text words; // that the thresholds point into
};

static void comparison_free(struct comparison *comparison) {
    llscope_profile_close(comparison->profiles[0]);
    llscope_profile_close(comparison->profiles[1]);
    llscope_diff_destroy(comparison->diff);
    array_free(&comparison->thresholds);
    text_free(&comparison->words);
}

static llscope_error *parse_threshold(char *text, llscope_threshold *threshold) {
    *threshold = (llscope_threshold){sizeof *threshold, strsep(&text, "=")};
    if (!text)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "expected METRIC=LIMIT, as in frame=64 or misses=5%%, not '%s'",
                         threshold->metric);
    text += *text == '+';
    size_t digits = strspn(text, "0123456789.");
    char *end = NULL;
    threshold->growth = strtod(text, &end);
    threshold->percent = digits && end == text + digits && equal(end, "%");
    bool zero = digits && end == text + digits && threshold->growth == 0 && !*end;
    if (threshold->percent || zero)
        return NULL;
    uint64_t amount = 0;
    TRY((is_one_of(threshold->metric, "compile cpu") ? parse_time : parse_size)(text, &amount));
    threshold->growth = (double)amount;
    return NULL;
}

static llscope_error *parse_thresholds(const struct options *options,
                                       struct comparison *comparison) {
    FOR_EACH (list, options->thresholds)
        text_printf(&comparison->words, "%s%s", list == options->thresholds.items ? "" : ",",
                    *list);
    text_append(&comparison->words, "", options->thresholds.count != 0);
    TRY(text_check(&comparison->words));
    for (char *rest = comparison->words.bytes, *one; (one = strsep(&rest, ","));) {
        TRY(PUSH(comparison->thresholds, {0}));
        TRY(parse_threshold(one, &LAST(comparison->thresholds)));
    }
    return NULL;
}

static llscope_error *check(const struct comparison *comparison, FILE *stream, uint64_t *failures) {
    *failures = 0;
    FOR_EACH (threshold, comparison->thresholds) {
        uint64_t count = 0;
        TRY(error_about("--fail-on",
                        llscope_diff_check(comparison->diff, threshold, stream, &count)));
        *failures += count;
    }
    return NULL;
}

static llscope_error *compare(struct options *options, uint64_t *failures) {
    if (options->inputs.count != 2)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "give two profiles, as in `llscope diff " DEFAULT_PROFILE
                         ".old " DEFAULT_PROFILE "`");
    SCOPED(comparison_free) struct comparison comparison = {0};
    TRY(error_about("--fail-on", parse_thresholds(options, &comparison)));
    for (int i = 0; i < 2; i++)
        TRY(llscope_profile_open(options->inputs.items[i], &comparison.profiles[i]));
    TRY(llscope_diff_create(comparison.profiles[0], comparison.profiles[1], &options->view,
                            &comparison.diff));
    // A mistyped threshold is refused before anything is printed.
    TRY(check(&comparison, NULL, failures));
    terminal_adapt(&options->view, stdout);
    TRY(llscope_diff_print(comparison.diff, &options->view, stdout));
    return check(&comparison, stderr, failures);
}

int command_diff(struct options *options) {
    uint64_t failures = 0;
    llscope_error *error = compare(options, &failures);
    if (error)
        return terminal_fail(error, STATUS_BAD_INPUT);
    return failures ? STATUS_OVER_BUDGET : 0;
}
