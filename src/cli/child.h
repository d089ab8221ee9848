// Compiling and running happen in a child, so that the command survives whatever they do.
#pragma once

#include "cli/command_line.h"

#include <signal.h>

enum child_phase { CHILD_COMPILING, CHILD_LINKING, CHILD_RUNNING, CHILD_DONE, CHILD_FAILED };

// In memory that parent and child share.
struct child_status {
    _Atomic uint32_t phase, file;
};

struct child {
    llscope_session *session;
    const struct options *options;
    string_list files;
    struct child_status *status;
    sigset_t original_mask;
    struct sigaction original_child_action;
    int wait_status;
    bool interrupted; // by the user, before it had finished compiling
    bool only_builds; // it has nothing to record, and another child may follow
    uint32_t job;     // in a process that compiles one file: 1 + its index
    bool outlives;    // it goes on if llscope is killed
    // Optional. Told now and then how long the program has run, it says when to tell it next.
    uint64_t (*on_time)(struct child *child, uint64_t elapsed_ns);
};

// Calls `work` in a child and waits for that to end. An error that `work` returns has been printed
// when this sets `*failed`.
llscope_error *child_supervise(struct child *child, llscope_error *(*work)(struct child *),
                               bool *failed);

// Makes a write past RLIMIT_FSIZE an error like any other, except in the program.
void survive_file_size_limit(void);

// For `work`.
llscope_compile_options child_compile_options(struct child *child);
// Adds all the files to the session.
llscope_error *child_compile(struct child *child);
// Calls `compile` for each file, in a process of its own, as many at once as there are processors.
llscope_error *child_compile_each(struct child *child,
                                  llscope_error *(*compile)(struct child *, uint32_t file));
// Gives the process the signal state that the command started with.
void child_start_program(struct child *child);
