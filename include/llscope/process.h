/* Recording a whole program. Unlike the rest of the library, these calls change the process. */
#ifndef LLSCOPE_PROCESS_H
#define LLSCOPE_PROCESS_H

#include "llscope/session.h"

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Forks, with `*child` as fork's result. What the child compiles and runs reaches the parent's
 * session through shared memory, however the child ends. Call it before attaching a JIT, in a
 * process with one thread. */
LLSCOPE_API llscope_error *llscope_session_fork(llscope_session *session, pid_t *child);

/* In the child of a session with `records_builds`: sets LD_PRELOAD and LLSCOPE_ARENA, so that the
 * programs which it and its descendants execute are recorded. After llscope_session_expect_program
 * it sets them only if LD_PRELOAD is set already. Not thread-safe. */
LLSCOPE_API llscope_error *llscope_session_prepare_exec(llscope_session *session);

/* In the parent: the child ended, and waitpid gave this status. Recording stops. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_child_ended(llscope_session *session, int wait_status);

/* How many memory accesses have been analysed so far. Thread-safe and signal-safe. */
LLSCOPE_API uint64_t llscope_session_progress(const llscope_session *session);

/* Installs handlers that record the stack at a fatal signal, and hooks the allocator and thread
 * creation in the shared libraries loaded so far. Call it once, after attaching a JIT, in a
 * process with one thread. It lasts until the process ends: do not destroy the session.
 * The executable is taken for a launcher, and traces leave its frames out. */
LLSCOPE_API llscope_error *llscope_watch_process(llscope_session *session);

/* Makes the shared libraries loaded so far use `definition` for the function `symbol`, as they
 * would if the executable defined it. Call it in a process with one thread. */
LLSCOPE_API llscope_error *llscope_interpose(const char *symbol, void *definition);

typedef int (*llscope_main)(int argc, char **argv, char **environment);

/* Calls `main` and measures the deepest stack byte that it writes. Traces end at `main`.
 * Call it on the process's first thread, after llscope_watch_process. */
LLSCOPE_API llscope_error *llscope_call_main(llscope_session *session, llscope_main main, int argc,
                                             char **argv, int *status);

#ifdef __cplusplus
}
#endif
#endif
