// A tool's command line, and a run of it.
#pragma once

#include "base/spawn.h"
#include "base/text.h"

// The arguments lie one after another in `text`, and so do the variables.
struct command {
    struct text text;
    struct text variables; // NAME=VALUE, instead of any that the environment has for the plugin
};

void command_add(struct command *command, const char *argument);
void command_add_joined(struct command *command, const char *first, const char *second);
void command_set(struct command *command, const char *name, const char *value);
void command_free(struct command *command);

llscope_error *command_start(const struct command *command, const struct redirection *redirections,
                             size_t count, pid_t *pid);
// Waits for its end, and appends all that it prints.
llscope_error *command_capture(const struct command *command, struct text *messages,
                               int *wait_status);
