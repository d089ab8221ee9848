// Compilers' options have forms that getopt cannot take, such as -std=c11 and -isystem DIR.
#include "cli/command_line.h"

#include "cli/options/parse.h"
#include "cli/options/values.h"

#include <unistd.h>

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

static const struct flag_name tools[] = {
    {"gdb", LLSCOPE_EXPOSE_GDB}, {"perf", LLSCOPE_EXPOSE_PERF}, {0}};

static llscope_error *parse_traces(const char *list, llscope_session_options *session) {
    uint32_t flags = 0;
    TRY(parse_collectors(TRACE, list, &flags));
    session->trace = collectors_as_traces(flags);
    return NULL;
}

// Turns NAME=A,B into a line of an assumptions file. A C++ name may hold '=' itself.
static llscope_error *assume_line(struct options *options, enum option_id id, const char *value) {
    const char *sign = strrchr(value, '=');
    if (!sign && id != ASSUME_EXTERNAL)
        return USAGE("expected %s", option_table[id].value);
    SCOPED_TEXT struct text line = {0};
    text_printf(&line, "%s \"%.*s\" ", option_table[id].name + strlen("--assume-"),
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
    if (id == FIRMWARE)
        return llscope_assumptions_add_firmware(options->assumptions);
    if (id != ASSUME_OBSERVED)
        return assume_line(options, id, value);
    llscope_profile *profile = NULL;
    TRY(llscope_profile_open(value, &profile));
    llscope_error *error = llscope_assumptions_add_observed(options->assumptions, profile);
    llscope_profile_close(profile);
    return error_about(value, error);
}

static llscope_error *store(struct options *options, enum option_id id, const char *value) {
    bool *const switches[OPTION_COUNT] = {
        [TIMELINE] = &options->timeline, [COUNT_INSTRUCTIONS] = &options->count_instructions,
        [QUIET] = &options->quiet,       [PAUSED] = &options->paused,
        [TREE] = &options->tree,         [FOLDED] = &options->folded,
        [FRAMES] = &options->frames,     [STACK_USAGE] = &options->stack_usage,
        [SUGGEST] = &options->suggest,   [HELP] = &options->help,
        [NO_JIT] = &options->no_jit,     [CONTEXTS] = &options->contexts};
    const char **const texts[OPTION_COUNT] = {[FILTER] = &options->view.filter,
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
                                              [SIMULATE] = &options->session.simulate,
                                              [CHANGES] = &options->compile.changes,
                                              [REPRODUCE] = &options->compile.reproduce,
                                              [REPRODUCER] = &options->compile.reproducer,
                                              [BY] = &options->view.by};
    if (switches[id])
        *switches[id] = true;
    else if (texts[id])
        *texts[id] = value;
    else
        return assume(options, id, value);
    return NULL;
}

static llscope_error *apply_to_view(struct options *options, enum option_id id, const char *value) {
    switch (id) {
    case JSON:
        options->view.json = true;
        return NULL;
    case ALL:
    case BRIEF:
        options->view.brief = id == BRIEF;
        options->names_length = true;
        return NULL;
    case TARGET_LISTS:
        options->view.target_lists = true;
        return NULL;
    case OPTIMAL:
        options->view.optimal = true;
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
    case TOP:
    case EXPORT_TOP:
        return parse_positive(value, &options->view.top);
    case CACHE:
        return parse_positive(value, &options->view.cache_bytes);
    default:
        return store(options, id, value);
    }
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
        return parse_collectors(id, value, &options->collect);
    case TRACE:
        return parse_traces(value, &options->session);
    case TRACE_LIMIT:
        return parse_positive(value, &options->session.trace_limit);
    case LINE_BYTES:
        return parse_small(value, &options->session.line_bytes);
    case SAMPLE_LINES:
        return parse_small(value, &options->session.sample_lines);
    case EXACT_FRAMES:
        options->session.exact_frames = true;
        return NULL;
    case FRONTEND:
        options->compile.frontend = true;
        return NULL;
    case REMARKS:
        options->compile.remarks = true;
        return NULL;
    case KEEP_WRAPPERS:
        options->session.keep_wrappers = true;
        return NULL;
    case SAMPLE_RATE:
        return parse_small(value, &options->session.sample_rate);
    case EXPOSE:
        return parse_flags(value, tools, &options->session.expose);
    case ALLOCATOR:
        return PUSH(options->allocators, value);
    case NO_SOURCE:
        options->session.omit_sources = options->view.omit_sources = true;
        return NULL;
    case SYSTEM_SOURCE:
        options->session.system_sources = true;
        return NULL;
    case FAIL_ON:
        return PUSH(options->thresholds, value);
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
        return apply_to_view(options, id, value);
    }
}

// Sets `*taken` when the argument is one of the table's.
static llscope_error *parse_own(struct options *options, unsigned groups, char ***cursor,
                                bool *taken) {
    const char *argument = equal(**cursor, "-h")        ? "--help"
                           : equal(**cursor, "-target") ? "--target"
                                                        : **cursor;
    // opt takes this with one dash, which would be -l.
    if (starts_with(argument, option_table[PLUGIN].name + 1))
        return USAGE("unknown option '%s'; did you mean %s?", argument, option_table[PLUGIN].name);
    enum option_id id = option_find(argument, groups);
    *taken = id != OPTION_COUNT;
    if (!*taken)
        return NULL;
    const char *value = NULL;
    TRY(option_take_value(id, argument, cursor, &value));
    if (id >= ENTRY && id <= TARGET && !options->compile_option)
        options->compile_option = option_table[id].name;
    return error_about(option_table[id].name, apply(options, id, value));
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
                                         "--sysroot -Xclang -Xlinker -mllvm");
    bool one_word =
        (strchr("IDUfmgW", argument[1]) && argument[2]) || starts_with(argument, "-std=") ||
        starts_with(argument, "--sysroot=") || starts_with(argument, "-isystem") ||
        is_one_of(argument, "-g -w -pthread -ansi -pedantic -pedantic-errors -nostdinc -nostdlib "
                            "-rdynamic -no-pie");
    if (!(groups & OPTIONS_COMPILE) || (!two_words && !one_word && !strchr("OlL", argument[1])))
        return unknown_option(argument, groups);
    if (!options->compile_option)
        options->compile_option = argument;
    if (argument[1] == 'O')
        return parse_level(options, argument);
    if (argument[1] == 'l' || argument[1] == 'L') {
        if (!*value)
            TRY(take_next_word(cursor, &value));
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
    TRY(take_next_word(cursor, &value));
    if (equal(argument, "-mllvm"))
        TRY(PUSH(options->llvm_options, value));
    return PUSH(options->clang_arguments, value);
}

llscope_error *options_parse(struct options *options, unsigned groups, char **arguments) {
    *options = (struct options){
        .session = {sizeof options->session},
        .compile = {sizeof options->compile},
        .view = {sizeof options->view},
        .collect = COLLECT_COUNTED,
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
