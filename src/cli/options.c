// Compilers' options have forms that getopt cannot take, such as -std=c11 and -isystem DIR.
#include "cli/options.h"

#include "base/spelling.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#define USAGE(...) error_new(LLSCOPE_ERROR_ARGUMENT, __VA_ARGS__)

enum option_id {
    COLLECT,
    TRACE,
    TRACE_LIMIT,
    LINE_BYTES,
    SAMPLE_LINES,
    ALLOCATOR,
    EXACT_FRAMES,
    SAMPLE_RATE,
    EXPOSE,
    DELAY,
    DURATION,
    PAUSED,
    BUILT_COLLECT,
    RECORDED_COLLECT,
    ONLY,
    SKIP,
    QUIET,
    JSON,
    TOP,
    FILTER,
    SORT,
    CACHE,
    FORMAT,
    METRIC,
    TABLE,
    EXPORT_TOP,
    EXPORT_FILTER,
    EXPORT_FILE,
    FAIL_ON,
    MERGED_FILE,
    CALLERS,
    CALLEES,
    TREE,
    FROM,
    DEPTH,
    THREAD,
    BODIES,
    FUNCTION,
    OBJECT,
    RANGE,
    FOLDED,
    PAGE,
    NO_SOURCE,
    FRAMES,
    STACK_USAGE,
    MAX_FRAME,
    MAX_DEPTH,
    ASSUME,
    ASSUME_EXTERNAL,
    ASSUME_RECURSION,
    ASSUME_TARGETS,
    ASSUME_OBSERVED,
    SUGGEST,
    BY,
    MAX_TIME,
    ENTRY,
    REPEAT,
    COUNT_INSTRUCTIONS,
    TIMELINE,
    PLUGIN,
    OUTPUT,
    PASSES,
    TARGET,
    HELP,
};

static const struct option {
    const char *name, *value;
    unsigned groups;
    const char *help;
} table[] = {
    [COLLECT] = {"--collect", "LIST", OPTIONS_RUN,
                 "any of calls, blocks, memory (the default), samples; or none"},
    [TRACE] = {"--trace", "LIST", OPTIONS_PROGRAM | OPTIONS_BUILD,
               "calls, memory or both: keep the events in order"},
    [TRACE_LIMIT] = {"--trace-limit", "SIZE", OPTIONS_PROGRAM,
                     "stop tracing at this much disk (default: 256M)"},
    [LINE_BYTES] = {"--line-bytes", "N", OPTIONS_PROGRAM,
                    "the cache line for reuse distance (default: 64)"},
    [SAMPLE_LINES] = {"--sample-lines", "N", OPTIONS_PROGRAM,
                      "analyse one cache line in N, and estimate the rest"},
    [ALLOCATOR] = {"--allocator", "NAME", OPTIONS_RUN | OPTIONS_BUILD,
                   "NAME wraps an allocator: group objects by its callers"},
    [EXACT_FRAMES] = {"--exact-frames", NULL, OPTIONS_COMPILE | OPTIONS_BUILD,
                      "no sibling calls or merged call sites, so traces lack nothing"},
    [SAMPLE_RATE] = {"--sample-rate", "HZ", OPTIONS_PROGRAM,
                     "stack samples a second of CPU time (default: 1000)"},
    [EXPOSE] = {"--expose", "LIST", OPTIONS_RUN,
                "gdb, perf or both: make the JIT's code visible to them"},
    [DELAY] = {"--delay", "TIME", OPTIONS_RECORD, "start recording after this long, as in 30s"},
    [DURATION] = {"--duration", "TIME", OPTIONS_RECORD,
                  "then write the profile, and let the command go on"},
    [PAUSED] = {"--paused", NULL, OPTIONS_RECORD,
                "record nothing until a program calls LLSCOPE_START"},
    [BUILT_COLLECT] = {"--collect", "LIST", OPTIONS_BUILD,
                       "any of calls (the default), blocks, memory; or none"},
    [RECORDED_COLLECT] = {"--collect", "LIST", OPTIONS_RECORD,
                          "samples, or less than the default: all that is built in"},
    [ONLY] = {"--only", "REGEX", OPTIONS_BUILD, "only functions whose names or files match record"},
    [SKIP] = {"--skip", "REGEX", OPTIONS_BUILD, "functions whose names or files match do not"},
    [QUIET] = {"-q", NULL, OPTIONS_PROGRAM, "print no summary, progress or warnings"},
    [JSON] = {"--json", NULL, OPTIONS_VIEW, "print all rows as JSON"},
    [TOP] = {"--top", "N", OPTIONS_VIEW | OPTIONS_REPORT, "show N rows of each table"},
    [FILTER] = {"--filter", "REGEX", OPTIONS_VIEW, "only rows whose names or files match"},
    [SORT] = {"--sort", "KEY", OPTIONS_VIEW, "order the rows by KEY"},
    [CACHE] = {"--cache", "SIZE", OPTIONS_CACHE,
               "rank by misses in this cache (default: the L1's size)"},
    [FORMAT] = {"--format", "FORMAT", OPTIONS_EXPORT,
                "pprof, callgrind, chrome, folded, dot or csv"},
    [METRIC] = {"--metric", "METRIC", OPTIONS_EXPORT, "weigh by this alone"},
    [TABLE] = {"--table", "TABLE", OPTIONS_EXPORT,
               "csv: functions (the default), edges, sites, objects or passes"},
    [EXPORT_TOP] = {"--top", "N", OPTIONS_EXPORT,
                    "the most rows in csv, nodes in dot or calls in chrome"},
    [EXPORT_FILTER] = {"--filter", "REGEX", OPTIONS_EXPORT,
                       "csv and dot: only matching names or files"},
    [EXPORT_FILE] = {"-o", "FILE", OPTIONS_EXPORT, "write here (default: standard output)"},
    [FAIL_ON] = {"--fail-on", "LIST", OPTIONS_DIFF, "exit with 1 on more growth than METRIC=LIMIT"},
    [MERGED_FILE] = {"-o", "PATH", OPTIONS_MERGE,
                     "write the sum here (default: " DEFAULT_PROFILE ")"},
    [CALLERS] = {"--callers", "F", OPTIONS_CALLS, "only the calls of the function F"},
    [CALLEES] = {"--callees", "F", OPTIONS_CALLS, "only the calls that F makes"},
    [TREE] = {"--tree", NULL, OPTIONS_CALLS, "the whole call tree"},
    [FROM] = {"--from", "F", OPTIONS_CALLS | OPTIONS_TRACE, "only the tree inside calls of F"},
    [DEPTH] = {"--depth", "N", OPTIONS_CALLS | OPTIONS_TRACE, "only N levels of the tree"},
    [THREAD] = {"--thread", "N", OPTIONS_TRACE, "only this thread; the first is 0"},
    [BODIES] = {"--bodies", NULL, OPTIONS_TRACE,
                "print each function's IR when it is first entered"},
    [FUNCTION] = {"--function", "F", OPTIONS_TRACE, "only F's calls, and its own memory events"},
    [OBJECT] = {"--object", "NAME", OPTIONS_TRACE,
                "only this object's events; FILE:LINE for the heap"},
    [RANGE] = {"--range", "A-B", OPTIONS_TRACE,
               "only events with a byte from address A to before B"},
    [FOLDED] = {"--folded", NULL, OPTIONS_BACKTRACE, "print the sampled stacks for a flame graph"},
    [PAGE] = {"-o", "FILE", OPTIONS_REPORT, "write the page here (default: llscope.html)"},
    [NO_SOURCE] = {"--no-source", NULL, OPTIONS_PROGRAM | OPTIONS_COMPILE | OPTIONS_REPORT,
                   "leave the source text out of what is written"},
    [FRAMES] = {"--frames", NULL, OPTIONS_STACK, "show what each frame holds"},
    [STACK_USAGE] = {"--su", NULL, OPTIONS_STACK, "print as GCC's .su files"},
    [MAX_FRAME] = {"--max-frame", "SIZE", OPTIONS_STACK,
                   "exit with 1 unless every frame is proven to fit"},
    [MAX_DEPTH] = {"--max-depth", "SIZE", OPTIONS_STACK,
                   "exit with 1 unless every depth is proven to fit"},
    [ASSUME] = {"--assume", "FILE", OPTIONS_STACK, "read assumptions, tasks and interrupts"},
    [ASSUME_EXTERNAL] = {"--assume-external", "[NAME=]SIZE", OPTIONS_STACK,
                         "the stack that an external function uses, or any"},
    [ASSUME_RECURSION] = {"--assume-recursion", "NAME=N", OPTIONS_STACK,
                          "at most N calls of NAME are nested"},
    [ASSUME_TARGETS] = {"--assume-targets", "SITE=A,B", OPTIONS_STACK,
                        "the targets of an indirect call"},
    [ASSUME_OBSERVED] = {"--assume-observed", "PROFILE", OPTIONS_STACK,
                         "indirect calls reach only the targets seen there"},
    [SUGGEST] = {"--suggest-assumptions", NULL, OPTIONS_STACK,
                 "print an assumptions file with a line for each gap"},
    [BY] = {"--by", "TABLE", OPTIONS_PASSES, "only the table of each pass, function, pair or file"},
    [MAX_TIME] = {"--max-time", "TIME", OPTIONS_PASSES,
                  "exit with 1 unless the whole compile fits, as in 500ms or 2s"},
    [REPEAT] = {"--repeat", "N", OPTIONS_PASSES, "compile N times, for the median and the spread"},
    [COUNT_INSTRUCTIONS] = {"--count-instructions", NULL, OPTIONS_PASSES | OPTIONS_RUN,
                            "count the instructions that each pass adds and removes"},
    [TIMELINE] = {"--timeline", NULL, OPTIONS_PASSES | OPTIONS_RUN,
                  "keep every run of a pass in the profile"},
    [PLUGIN] = {"--load-pass-plugin", "SO", OPTIONS_COMPILE, "load passes of your own"},
    [ENTRY] = {"--entry", "NAME", OPTIONS_ENTRY, "outside code calls only these (default: main)"},
    [OUTPUT] = {"-o", "PATH", OPTIONS_COMPILE | OPTIONS_RECORD, "write the profile here"},
    [PASSES] = {"--passes", "PIPELINE", OPTIONS_COMPILE, "run this pipeline, written as for opt"},
    [TARGET] = {"--target", "TRIPLE", OPTIONS_COMPILE, "compile for this target"},
    [HELP] = {"--help", NULL, ~0U, "show this text"},
};

void options_print_help(unsigned groups) {
    for (size_t i = 0; i < LENGTH(table); i++) {
        char form[64];
        snprintf(form, sizeof form, "%s %s", table[i].name, table[i].value ? table[i].value : "");
        if (table[i].groups & groups)
            printf("  %-*s %s\n", groups & OPTIONS_STACK ? 29 : 21, form, table[i].help);
    }
    if (groups & OPTIONS_COMPILE)
        puts("\nFILEs also take -O0 to -O3, -Os, -Oz and clang's usual options: -I -D -U -std=\n"
             "-include -isystem --sysroot -l -L -f... -m... -g... -W... -w -pthread.");
}

static llscope_error *unknown_option(const char *argument, unsigned groups) {
    SCOPED_FREE char *name = strndup(argument, strcspn(argument, "="));
    const struct option *nearest = NULL;
    size_t best = SIZE_MAX;
    for (size_t i = 0; name && i < LENGTH(table); i++) {
        if (equal(name, table[i].name))
            return USAGE("this command does not take %s", name);
        size_t distance = spelling_distance(name, table[i].name);
        if ((table[i].groups & groups) && table[i].name[1] == '-' && distance < best) {
            best = distance;
            nearest = &table[i];
        }
    }
    return nearest ? USAGE("unknown option '%s'; did you mean %s?", argument, nearest->name)
                   : USAGE("unknown option '%s'; --help lists them", argument);
}

llscope_error *parse_size(const char *text, uint64_t *size) {
    char *end = NULL;
    errno = 0;
    uint64_t value = strtoull(text, &end, starts_with(text, "0x") ? 16 : 10);
    const char *unit = *end ? strchr("KMG", toupper((unsigned char)*end)) : NULL;
    unsigned shift = !unit ? 0 : *unit == 'K' ? 10 : *unit == 'M' ? 20 : 30;
    end += unit != NULL;
    if (!isdigit((unsigned char)*text) || errno || (*end && !is_one_of(end, "B iB")) ||
        value > (uint64_t)INT64_MAX >> shift)
        return USAGE("'%s' is not a whole number such as 512 or 32K", text);
    *size = value << shift;
    return NULL;
}

static llscope_error *parse_positive(const char *text, uint64_t *size) {
    TRY(parse_size(text, size));
    return *size ? NULL : USAGE("it must be more than 0");
}

static llscope_error *parse_small(const char *text, uint32_t *number) {
    uint64_t wide = 0;
    TRY(parse_positive(text, &wide));
    *number = (uint32_t)wide;
    return wide <= UINT32_MAX ? NULL : USAGE("%s is too large", text);
}

llscope_error *parse_time(const char *text, uint64_t *nanoseconds) {
    static const struct {
        const char *names;
        double scale;
    } units[] = {{"ns", 1}, {"us µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m min", 60e9}};
    char *unit = NULL;
    double number = strtod(text, &unit);
    bool plain = unit == text + strspn(text, "0123456789.");
    for (size_t i = 0; plain && i < LENGTH(units); i++) {
        double scaled = number * units[i].scale + 0.5;
        if (is_one_of(*unit ? unit : "s", units[i].names) && scaled >= 1 && scaled < 1e18) {
            *nanoseconds = (uint64_t)scaled;
            return NULL;
        }
    }
    return USAGE("'%s' is not a time above 0, such as 500ms or 1.5s", text);
}

static llscope_error *add_plugin(struct options *options, const char *path) {
    static const char prefix[] = "-fpass-plugin=";
    // The dynamic linker would not look for a bare name in the current folder.
    bool here = !strchr(path, '/') && access(path, F_OK) == 0;
    if (!*path)
        return USAGE("a plugin needs a path");
    TRY(PUSH(options->owned, NULL));
    char *argument = NULL;
    if (asprintf(&argument, "%s%s%s", prefix, here ? "./" : "", path) < 0)
        return error_no_memory();
    LAST(options->owned) = argument;
    TRY(PUSH(options->plugins, argument + strlen(prefix)));
    return PUSH(options->clang_arguments, argument);
}

static llscope_error *parse_thread(const char *text, llscope_view_options *view) {
    view->one_thread = true;
    view->thread = 0;
    return equal(text, "0") ? NULL : parse_small(text, &view->thread);
}

static llscope_error *parse_range(const char *text, llscope_view_options *view) {
    size_t length = strcspn(text, "-+");
    if (!text[length])
        return USAGE("expected START-END or START+SIZE, as in 0x1000-0x1040");
    SCOPED_FREE char *start = strndup(text, length);
    TRY(start ? parse_size(start, &view->range_start) : error_no_memory());
    TRY(parse_size(text + length + 1, &view->range_end));
    view->range_end += text[length] == '+' ? view->range_start : 0;
    return view->range_end > view->range_start ? NULL : USAGE("'%s' holds no bytes", text);
}

struct flag_name {
    const char *name;
    uint32_t flag;
};

static const struct flag_name collectors[] = {{"calls", LLSCOPE_COLLECT_CALLS},
                                              {"blocks", LLSCOPE_COLLECT_BLOCKS},
                                              {"memory", LLSCOPE_COLLECT_MEMORY},
                                              {"samples", LLSCOPE_COLLECT_SAMPLES},
                                              {"none", 0},
                                              {0}};
static const struct flag_name tools[] = {
    {"gdb", LLSCOPE_EXPOSE_GDB}, {"perf", LLSCOPE_EXPOSE_PERF}, {0}};
static const struct flag_name tracers[] = {
    {"calls", LLSCOPE_TRACE_CALLS}, {"memory", LLSCOPE_TRACE_MEMORY}, {0}};

static llscope_error *unknown_flag(const char *word, size_t length, const struct flag_name *names) {
    SCOPED_TEXT struct text known = {0};
    for (const struct flag_name *at = names; at->name; at++)
        text_printf(&known, "%s%s", at == names ? "" : at[1].name ? ", " : " and ", at->name);
    return USAGE("'%.*s' is not one of %s", (int)length, word, text_string(&known));
}

static llscope_error *parse_flags(const char *list, const struct flag_name *names,
                                  uint32_t *flags) {
    *flags = 0;
    for (const char *at = list;; at++) {
        size_t length = strcspn(at, ",");
        const struct flag_name *found = names;
        while (found->name && (strlen(found->name) != length || !starts_with(at, found->name)))
            found++;
        if (!found->name)
            return unknown_flag(at, length, names);
        *flags |= found->flag;
        at += length;
        if (!*at)
            return NULL;
    }
}

// Turns NAME=A,B into a line of an assumptions file. A C++ name may hold '=' itself.
static llscope_error *assume_line(struct options *options, enum option_id id, const char *value) {
    const char *sign = strrchr(value, '=');
    if (!sign && id != ASSUME_EXTERNAL)
        return USAGE("expected %s", table[id].value);
    SCOPED_TEXT struct text line = {0};
    text_printf(&line, "%s \"%.*s\" ", table[id].name + strlen("--assume-"),
                sign ? (int)(sign - value) : 1, sign ? value : "*");
    for (const char *at = sign ? sign + 1 : value; *at; at++)
        text_append(&line, *at == ',' && id == ASSUME_TARGETS ? " " : at, 1);
    TRY(text_check(&line));
    return llscope_assumptions_add(options->assumptions, line.bytes, value);
}

static llscope_error *assume(struct options *options, enum option_id id, const char *value) {
    if (!options->assumptions)
        TRY(llscope_assumptions_create(&options->assumptions));
    if (id == ASSUME)
        return llscope_assumptions_add_file(options->assumptions, value);
    if (id != ASSUME_OBSERVED)
        return assume_line(options, id, value);
    llscope_profile *profile = NULL;
    TRY(llscope_profile_open(value, &profile));
    llscope_error *error = llscope_assumptions_add_observed(options->assumptions, profile);
    llscope_profile_close(profile);
    return error_about(value, error);
}

static llscope_error *store(struct options *options, enum option_id id, const char *value) {
    bool *const switches[LENGTH(table)] = {
        [TIMELINE] = &options->timeline, [COUNT_INSTRUCTIONS] = &options->count_instructions,
        [QUIET] = &options->quiet,       [PAUSED] = &options->paused,
        [TREE] = &options->tree,         [FOLDED] = &options->folded,
        [FRAMES] = &options->frames,     [STACK_USAGE] = &options->stack_usage,
        [SUGGEST] = &options->suggest,   [HELP] = &options->help};
    const char **const texts[LENGTH(table)] = {[FILTER] = &options->view.filter,
                                               [SORT] = &options->view.sort,
                                               [FORMAT] = &options->format,
                                               [METRIC] = &options->metric,
                                               [TABLE] = &options->table,
                                               [EXPORT_FILTER] = &options->view.filter,
                                               [EXPORT_FILE] = &options->output,
                                               [MERGED_FILE] = &options->output,
                                               [PAGE] = &options->output,
                                               [CALLERS] = &options->view.callers_of,
                                               [CALLEES] = &options->view.callees_of,
                                               [FROM] = &options->view.from,
                                               [FUNCTION] = &options->view.function,
                                               [OBJECT] = &options->view.object,
                                               [OUTPUT] = &options->output,
                                               [PASSES] = &options->compile.pipeline,
                                               [TARGET] = &options->compile.target,
                                               [BY] = &options->view.by};
    if (switches[id])
        *switches[id] = true;
    else if (texts[id])
        *texts[id] = value;
    else
        return assume(options, id, value);
    return NULL;
}

static llscope_error *apply(struct options *options, enum option_id id, const char *value) {
    switch (id) {
    case DELAY:
        return equal(value, "0") ? NULL : parse_time(value, &options->delay_ns);
    case DURATION:
        return parse_time(value, &options->duration_ns);
    case COLLECT:
    case RECORDED_COLLECT:
        options->names_collectors = true;
        return parse_flags(value, collectors, &options->collect);
    case TRACE:
        return parse_flags(value, tracers, &options->session.trace);
    case TRACE_LIMIT:
        return parse_positive(value, &options->session.trace_limit);
    case LINE_BYTES:
        return parse_small(value, &options->session.line_bytes);
    case SAMPLE_LINES:
        return parse_small(value, &options->session.sample_lines);
    case EXACT_FRAMES:
        options->session.exact_frames = true;
        return NULL;
    case SAMPLE_RATE:
        return parse_small(value, &options->session.sample_rate);
    case EXPOSE:
        return parse_flags(value, tools, &options->session.expose);
    case ALLOCATOR:
        return PUSH(options->allocators, value);
    case JSON:
        options->view.json = true;
        return NULL;
    case NO_SOURCE:
        options->session.omit_sources = options->view.omit_sources = true;
        return NULL;
    case BODIES:
        options->view.bodies = true;
        return NULL;
    case DEPTH:
        return parse_small(value, &options->view.depth);
    case THREAD:
        return parse_thread(value, &options->view);
    case RANGE:
        return parse_range(value, &options->view);
    case FAIL_ON:
        return PUSH(options->thresholds, value);
    case TOP:
    case EXPORT_TOP:
        return parse_positive(value, &options->view.top);
    case CACHE:
        return parse_positive(value, &options->view.cache_bytes);
    case MAX_FRAME:
        return parse_size(value, &options->budget.frame_bytes);
    case MAX_DEPTH:
        return parse_size(value, &options->budget.depth_bytes);
    case ENTRY:
        return PUSH(options->entries, value);
    case MAX_TIME:
        return parse_time(value, &options->max_time_ns);
    case REPEAT:
        return parse_small(value, &options->compile.repeat);
    case PLUGIN:
        return add_plugin(options, value);
    default:
        return store(options, id, value);
    }
}

static llscope_error *take_value(char ***cursor, const char **value) {
    *value = (*cursor)[1];
    return *value ? (++*cursor, NULL) : USAGE("%s needs a value", **cursor);
}

// Sets `*taken` when the argument is one of the table's.
static llscope_error *parse_own(struct options *options, unsigned groups, char ***cursor,
                                bool *taken) {
    const char *argument = equal(**cursor, "-h")        ? "--help"
                           : equal(**cursor, "-target") ? "--target"
                                                        : **cursor;
    // opt takes this with one dash, which would be -l.
    if (starts_with(argument, table[PLUGIN].name + 1))
        return USAGE("unknown option '%s'; did you mean %s?", argument, table[PLUGIN].name);
    for (size_t id = 0; id < LENGTH(table); id++) {
        const struct option *option = &table[id];
        if (!(option->groups & groups) || !starts_with(argument, option->name))
            continue;
        const char *value = argument + strlen(option->name);
        bool joined = option->name[1] == '-' ? *value == '=' : *value && option->value;
        if (*value && !joined)
            continue;
        *taken = true;
        if (joined && !option->value)
            return USAGE("%s takes no value", option->name);
        value += joined && option->name[1] == '-';
        if (!joined && option->value)
            TRY(take_value(cursor, &value));
        if (id >= ENTRY && id <= TARGET && !options->compile_option)
            options->compile_option = option->name;
        return error_about(option->name, apply(options, (enum option_id)id, value));
    }
    return NULL;
}

static llscope_error *parse_level(struct options *options, const char *argument) {
    const char *level = argument + 2;
    if (is_one_of(level, "0 1 2 3 s z")) {
        options->compile.level = level;
        return NULL;
    }
    if (*level && !is_one_of(level, "g fast"))
        return USAGE("unknown optimisation level '%s'", argument);
    options->compile.level = equal(level, "fast") ? "3" : "1";
    return PUSH(options->clang_arguments, argument);
}

static llscope_error *parse_for_compiler(struct options *options, unsigned groups, char ***cursor) {
    const char *argument = **cursor;
    const char *value = argument + 2;
    bool two_words = is_one_of(argument, "-I -D -U -include -imacros -isystem -iquote -idirafter "
                                         "--sysroot -Xclang -mllvm");
    bool one_word =
        (strchr("IDUfmgW", argument[1]) && argument[2]) || starts_with(argument, "-std=") ||
        starts_with(argument, "--sysroot=") || starts_with(argument, "-isystem") ||
        is_one_of(argument, "-g -w -pthread -ansi -pedantic -pedantic-errors -nostdinc -nostdlib");
    if (!(groups & OPTIONS_COMPILE) || (!two_words && !one_word && !strchr("OlL", argument[1])))
        return unknown_option(argument, groups);
    if (!options->compile_option)
        options->compile_option = argument;
    if (argument[1] == 'O')
        return parse_level(options, argument);
    if (argument[1] == 'l' || argument[1] == 'L') {
        if (!*value)
            TRY(take_value(cursor, &value));
        return argument[1] == 'l' ? PUSH(options->libraries, value)
                                  : PUSH(options->library_folders, value);
    }
    if (starts_with(argument, "-fpass-plugin="))
        return add_plugin(options, strchr(argument, '=') + 1);
    TRY(PUSH(options->clang_arguments, argument));
    if (starts_with(argument, "-mllvm="))
        return PUSH(options->llvm_options, strchr(argument, '=') + 1);
    if (!two_words)
        return NULL;
    TRY(take_value(cursor, &value));
    if (equal(argument, "-mllvm"))
        TRY(PUSH(options->llvm_options, value));
    return PUSH(options->clang_arguments, value);
}

llscope_error *options_parse(struct options *options, unsigned groups, char **arguments) {
    *options = (struct options){
        .session = {sizeof options->session},
        .compile = {sizeof options->compile},
        .view = {sizeof options->view},
        .collect = LLSCOPE_COLLECT_CALLS | LLSCOPE_COLLECT_BLOCKS | LLSCOPE_COLLECT_MEMORY,
        .budget = {sizeof options->budget, LLSCOPE_UNKNOWN_BYTES, LLSCOPE_UNKNOWN_BYTES},
    };
    bool only_inputs = false;
    for (char **cursor = arguments; *cursor && !options->program_arguments; cursor++) {
        bool taken = false;
        if ((groups & OPTIONS_RECORD) && (*cursor)[0] != '-') {
            options->program_arguments = cursor;
        } else if (only_inputs || (*cursor)[0] != '-' || !(*cursor)[1]) {
            TRY(PUSH(options->inputs, *cursor));
        } else if (equal(*cursor, "--")) {
            only_inputs = true;
            options->program_arguments = groups & OPTIONS_PROGRAM ? cursor + 1 : NULL;
        } else {
            TRY(parse_own(options, groups, &cursor, &taken));
            if (!taken)
                TRY(parse_for_compiler(options, groups, &cursor));
        }
    }
    if (options->session.trace_limit && !options->session.trace && !(groups & OPTIONS_RECORD))
        return USAGE("--trace-limit needs --trace=calls or --trace=memory");
    options->budget.filter = options->view.filter;
    return NULL;
}

void options_free(struct options *options) {
    array_free(&options->inputs);
    array_free(&options->clang_arguments);
    array_free(&options->libraries);
    array_free(&options->library_folders);
    array_free(&options->entries);
    array_free(&options->allocators);
    array_free(&options->thresholds);
    array_free(&options->plugins);
    array_free(&options->llvm_options);
    FOR_EACH (text, options->owned)
        free(*text);
    array_free(&options->owned);
    llscope_assumptions_destroy(options->assumptions);
}
