// The `llscope` that users run. A build starts it for every file, and loading LLVM would take
// longer than many a compile, so it only chooses what to run instead.
#pragma once

#include "cli/launcher/tools.h"

// llscope's own options among a compiler's or cargo's.
struct build_options {
    const char *collect, *trace, *only, *skip;
    struct text allocators; // one a line
    bool exact_frames, frontend, remarks;
    word_list rest;
};

// Sets `*awaits` when the tool would take the word after these for the value of an option.
typedef llscope_error *value_question(const word_list *words, bool *awaits);

void build_options_free(struct build_options *options);
// Stops at "--". `awaits_value` is NULL for a tool whose values never look like options.
llscope_error *build_options_parse(struct build_options *options, char **arguments,
                                   value_question *awaits_value);
// Puts them in the environment, for the plugin.
llscope_error *build_options_export(const struct build_options *options);
// Whether those in the environment ask for any of these collectors.
bool build_collects(uint32_t any_of);

// Appends the path of a file beside this program, or in the library's own folder.
llscope_error *path_beside_launcher(const char *name, struct text *path);
llscope_error *path_in_library(const char *name, struct text *path);

// Set for a link that rustc starts, whose options are in the environment already. rustc hides what
// a linker prints, so this names the file that is rustc's own standard error.
#define RUSTC_LINK_VARIABLE "LLSCOPE_RUSTC_LINK"
// Set by `llscope cargo`: the user's own wrapper of rustc, or nothing.
#define NEXT_WRAPPER_VARIABLE "LLSCOPE_RUSTC_WRAPPER"
// Set by `llscope cargo`, so that another version links again.
#define VERSION_VARIABLE "LLSCOPE_CARGO_VERSION"
// cargo gives a wrapper no argument of its own, so this spelling of its path tells it apart.
#define WRAPPER_NAME "./llscope"
bool is_rustc_wrapper(const char *path);

// These return only with an error.
llscope_error *become_compiler(bool cxx, char **arguments);
llscope_error *become_cargo(char **arguments);
llscope_error *become_rustc(char **command);
