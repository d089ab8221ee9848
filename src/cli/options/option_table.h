// Every option's name, the commands that take it, and its help.
#pragma once

#include "base/error.h"

#define DEFAULT_PROFILE "llscope.db"

// Which options a command takes.
enum option_group {
    OPTIONS_RUN = 1 << 0,
    OPTIONS_VIEW = 1 << 1,
    OPTIONS_COMPILE = 1 << 2,
    OPTIONS_ENTRY = 1 << 3,
    OPTIONS_CACHE = 1 << 4,
    OPTIONS_STACK = 1 << 5,
    OPTIONS_BACKTRACE = 1 << 6,
    OPTIONS_CALLS = 1 << 7,
    OPTIONS_TRACE = 1 << 8,
    OPTIONS_PASSES = 1 << 9,
    OPTIONS_RECORD = 1 << 10,
    OPTIONS_BUILD = 1 << 11, // the launcher takes these
    OPTIONS_REPORT = 1 << 12,
    OPTIONS_EXPORT = 1 << 13,
    OPTIONS_DIFF = 1 << 14,
    OPTIONS_MERGE = 1 << 15,
    OPTIONS_MEMORY = 1 << 16,
    OPTIONS_REMARKS = 1 << 17,
    OPTIONS_LENGTH = 1 << 18,
    OPTIONS_PROGRAM = OPTIONS_RUN | OPTIONS_RECORD,
};

enum option_id {
    COLLECT,
    TRACE,
    TRACE_LIMIT,
    LINE_BYTES,
    SAMPLE_LINES,
    SIMULATE,
    ALLOCATOR,
    KEEP_WRAPPERS,
    EXACT_FRAMES,
    SAMPLE_RATE,
    EXPOSE,
    DELAY,
    DURATION,
    PAUSED,
    NO_JIT,
    BUILT_COLLECT,
    RECORDED_COLLECT,
    ONLY,
    SKIP,
    QUIET,
    JSON,
    TOP,
    FILTER,
    SORT,
    ALL,
    BRIEF,
    CACHE,
    OPTIMAL,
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
    CONTEXTS,
    TARGET_LISTS,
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
    SYSTEM_SOURCE,
    FRAMES,
    STACK_USAGE,
    MAX_FRAME,
    MAX_DEPTH,
    ASSUME,
    ASSUME_EXTERNAL,
    ASSUME_RECURSION,
    ASSUME_TARGETS,
    ASSUME_OBSERVED,
    FIRMWARE,
    SUGGEST,
    BY,
    MAX_TIME,
    REMARKS,
    ENTRY,
    REPEAT,
    COUNT_INSTRUCTIONS,
    TIMELINE,
    FRONTEND,
    CHANGES,
    REPRODUCE,
    REPRODUCER,
    PLUGIN,
    OUTPUT,
    PASSES,
    TARGET,
    HELP,
    OPTION_COUNT,
};

struct option {
    const char *name, *value;
    unsigned groups;
    const char *help;
};

extern const struct option option_table[OPTION_COUNT];

void options_print_help(unsigned groups);
// Suggests the nearest option of the groups.
llscope_error *unknown_option(const char *argument, unsigned groups);
