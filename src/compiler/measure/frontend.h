// The time of clang's front end, by header and by template, from clang's own time trace.
#pragma once

#include "compiler/describe/baggage.h"
#include "format/unit/unit.h"

// Inside clang, once the front end has made the module. `*times` stays NULL if there is no trace.
// Unless the trace is the user's, it ends here.
llscope_error *frontend_measure(LLVMModuleRef module, bool is_users_trace, struct unit **times);
// The times travel as baggage, until the module is described.
llscope_error *frontend_pack(LLVMModuleRef module, enum destination destination,
                             const struct unit *times);
llscope_error *frontend_take(LLVMModuleRef module, struct unit *unit);
