// Asks the system whether a process can still record.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// True when it has exited, whether or not anybody has waited for it. With `forked_by`, the pid of
// its parent, also when it has gone on to run another program. False where that cannot be told.
bool process_has_ended(pid_t pid, pid_t forked_by);
