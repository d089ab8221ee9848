// Adding to an object while its code is being generated.
#pragma once

#include "bridge/api.h"

typedef struct bridge_output bridge_output;

// Call this from a codegen observer's `function`. The callback comes when the module's code and
// data have been emitted, before the object is written. False when no assembly printer is running.
BRIDGE_API bool bridge_at_object_end(void (*callback)(void *user, bridge_output *output),
                                     void *user);

// Adds to an ELF section that is not loaded. With `function`, the bytes are in its section group.
BRIDGE_API void bridge_output_section(bridge_output *output, const char *name,
                                      LLVMValueRef function, struct slice bytes);
// A local symbol that lies in no section.
BRIDGE_API void bridge_output_symbol(bridge_output *output, const char *name);

// Writes the object at once, to memory and not to the tool's file. The tool cannot go on after
// this. The bytes are empty when it generates assembly.
BRIDGE_API struct slice bridge_output_take_object(bridge_output *output);

// Makes the compile fail, as one of its own errors would.
BRIDGE_API void bridge_fail_compile(LLVMModuleRef module, const char *message);
BRIDGE_API bool bridge_targets_elf(LLVMModuleRef module);
