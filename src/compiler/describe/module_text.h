#pragma once

#include "bridge/ir.h"

// The text of the module's instructions, whose attachments may be missing.
bridge_listing *module_text_create(LLVMModuleRef module);
