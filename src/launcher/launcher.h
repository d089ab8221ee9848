// The `llscope` that users run. A build starts it for every file, and loading LLVM would take
// longer than many a compile, so it only chooses what to run in its place.
#pragma once

#include "base/array.h"
#include "base/text.h"

typedef ARRAY(const char *) word_list;

// llscope's own options among a compiler's or cargo's.
struct build_options {
    const char *collect, *trace, *only, *skip;
    struct text allocators; // one a line
    bool exact_frames;
    word_list own, rest;
};

void build_options_free(struct build_options *options);
// Stops at "--".
llscope_error *build_options_parse(struct build_options *options, char **arguments);
// Puts them in the environment, for the plugin. `*records` says whether there are to be probes.
llscope_error *build_options_export(const struct build_options *options, bool *records);

// Appends the path of a file beside this program, or in the library's own folder.
llscope_error *path_beside_launcher(const char *name, struct text *path);
llscope_error *path_in_library(const char *name, struct text *path);

// These return only with an error.
llscope_error *execute(word_list *command);
llscope_error *become_compiler(bool cxx, char **arguments);
llscope_error *become_cargo(char **arguments);
