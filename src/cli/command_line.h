// The command line.
#pragma once

#include "base/array.h"
#include "base/text.h"
#include "cli/options/option_table.h"
#include "format/collectors.h"
#include "llscope/llscope.h"

enum {
    STATUS_OVER_BUDGET = 1,
    STATUS_BAD_INPUT = 2,
    STATUS_CANNOT_RUN = 125,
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
    bool quiet, help, frames, stack_usage, suggest, tree, contexts, folded;
    bool timeline, count_instructions, names_collectors, names_length, paused, no_jit;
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
