/* Attaching to a JIT. */
#ifndef LLSCOPE_JIT_H
#define LLSCOPE_JIT_H

#include "llscope/session.h"

#include <llvm-c/LLJIT.h>

#ifdef __cplusplus
extern "C" {
#endif

/* From now on, every module that the JIT compiles is measured, and recorded as it runs. The JIT
 * must link with JITLink, which is LLJIT's default. The session must outlive the JIT.
 *
 * A process has one session with attached JITs at a time. Do not call this while the JIT is
 * compiling; otherwise thread-safe. */
LLSCOPE_API llscope_error *llscope_attach_lljit(llscope_session *session, LLVMOrcLLJITRef jit);

#ifdef __cplusplus
}
#endif
#endif
