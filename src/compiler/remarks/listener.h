// Gathers the optimiser's remarks on a module, and leaves them in its baggage.
#pragma once

#include "compiler/describe/baggage.h"
#include "llscope/remarks.h"

llscope_error *listener_begin(LLVMModuleRef module, llscope_listener **listener);
// Consumes the listener, which may be NULL.
llscope_error *listener_end(llscope_listener *listener, enum destination destination);
