// Starts a tool that cannot outlive the thread that waits for it.
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct redirection {
    int from, to;
};

// `command[0]` is looked for in PATH. The tool has no input, since that is the program's, and no
// blocked signals. The redirections happen in order.
llscope_error *spawn_tool(char *const *command, char *const *environment,
                          const struct redirection *redirections, size_t count, pid_t *pid);
