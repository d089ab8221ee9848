// Turns an optimised module into one whose object carries its unit and has probes with gates.
#pragma once

#include "bridge/object_end.h"
#include "compiler/describe/describe.h"

// The caller has set the unit's name, flags and `probe_bits`.
llscope_error *built_describe(struct description *description, LLVMModuleRef module,
                              struct unit *unit, bool keeps_text);
// Takes the frames and pass times of the code without probes, and adds the probes, if any.
llscope_error *built_complete(struct description *description, const struct unit *measured);

// The unit goes into the object at the end of its code, or into the assembly of a module that has
// no code.
bool built_has_code(LLVMModuleRef module);
llscope_error *built_output(const struct description *description, bridge_output *output);
llscope_error *built_assemble(const struct description *description);
