/* The optimiser's remarks in a host: what its passes did and did not do, and why. */
#ifndef LLSCOPE_REMARKS_H
#define LLSCOPE_REMARKS_H

#include "llscope/error.h"

#include <llvm-c/Types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct llscope_listener llscope_listener;

/* Starts to gather the remarks of whatever passes the host runs on the module, with any pass
 * manager. The passes decide as they would without it. Until the end, optimise no other module of
 * its context, generate no code there, and leave the context's diagnostic handler alone.
 * Thread-safe, for different contexts. */
LLSCOPE_API llscope_error *llscope_remarks_begin(LLVMModuleRef module, llscope_listener **listener);

/* Consumes the listener. The remarks stay in the module's metadata, and reach the profile of the
 * session that sees its code generated. See LLSCOPE_VIEW_REMARKS. */
LLSCOPE_API llscope_error *llscope_remarks_end(llscope_listener *listener);

#ifdef __cplusplus
}
#endif
#endif
