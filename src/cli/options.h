// The command line.
#pragma once

#include "base/array.h"
#include "base/text.h"
#include "llscope/llscope.h"

#define DEFAULT_PROFILE "llscope.db"

enum {
    STATUS_OVER_BUDGET = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_CANNOT_RUN = 125,
};

// Which options a command takes.
enum option_group {
    OPTIONS_RUN = 1 << 0,
    OPTIONS_VIEW = 1 << 1,
    OPTIONS_COMPILE = 1 << 2,
    OPTIONS_ENTRY = 1 << 3,
    OPTIONS_CACHE = 1 << 4,
    OPTIONS_STACK = 1 << 5,
    OPTIONS_BACKTRACE = 1 << 12,
    OPTIONS_CALLS = 1 << 6,
    OPTIONS_TRACE = 1 << 7,
    OPTIONS_PASSES = 1 << 8,
    OPTIONS_RECORD = 1 << 9,
    OPTIONS_BUILD = 1 << 10, // only for help: the launcher parses these
    OPTIONS_REPORT = 1 << 16,
    OPTIONS_PROGRAM = OPTIONS_RUN | OPTIONS_RECORD,
    OPTIONS_EXPORT = 1 << 17,
    OPTIONS_DIFF = 1 << 18,
    OPTIONS_MERGE = 1 << 19,
};

typedef ARRAY(const char *) string_list;

struct options {
    string_list inputs, clang_arguments, libraries, library_folders, entries, allocators;
    string_list plugins, llvm_options; // both are among clang's arguments too
    ARRAY(char *) owned;
    char **program_arguments; // after "--"; NULL without one
    const char *output;
    llscope_session_options session; // all but `collect`, which each command adds to
    llscope_compile_options compile;
    llscope_view_options view;
    uint32_t collect;
    bool quiet, help, frames, stack_usage, suggest, tree, folded;
    bool timeline, count_instructions, names_collectors, paused;
    uint64_t delay_ns, duration_ns;
    uint64_t max_time_ns;       // 0: no limit
    const char *compile_option; // the first one given, if any
    const char *format, *metric, *table;
    string_list thresholds;
    llscope_stack_budget budget;
    llscope_assumptions *assumptions; // NULL when none are given
};

llscope_error *options_parse(struct options *options, unsigned groups, char **arguments);
void options_free(struct options *options);
void options_print_help(unsigned groups);
llscope_error *parse_size(const char *text, uint64_t *size);
llscope_error *parse_time(const char *text, uint64_t *nanoseconds);
