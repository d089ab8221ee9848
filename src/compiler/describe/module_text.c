// LLVM prints a whole module or is slow, and most of a module's text is then its source locations.
// So they are taken off the instructions while it prints.
#include "compiler/describe/module_text.h"

#include "base/array.h"
#include "compiler/describe/ir.h"

#include <llvm-c/DebugInfo.h>

struct located {
    LLVMValueRef instruction;
    LLVMMetadataRef location;
};

// An operand that is metadata is printed as a number, which counts the locations before it.
static bool has_metadata_operands(LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module) {
        if (!LLVMGetIntrinsicID(function) || !LLVMGetFirstUse(function))
            continue;
        for (unsigned i = 0; i < LLVMCountParams(function); i++)
            if (ir_type_kind(LLVMGetParam(function, i)) == LLVMMetadataTypeKind)
                return true;
    }
    return false;
}

bridge_listing *module_text_create(LLVMModuleRef module) {
    if (has_metadata_operands(module))
        return bridge_listing_create(module);
    SCOPED_ARRAY ARRAY(struct located) taken = {0};
    FOR_FUNCTIONS (function, module) {
        FOR_BLOCKS (block, function) {
            FOR_INSTRUCTIONS (instruction, block) {
                LLVMMetadataRef location = LLVMInstructionGetDebugLoc(instruction);
                // Without the memory to note a location, it just stays.
                if (location && !PUSH(taken, {instruction, location}))
                    LLVMInstructionSetDebugLoc(instruction, NULL);
            }
        }
    }
    bridge_listing *listing = bridge_listing_create(module);
    FOR_EACH (located, taken)
        LLVMInstructionSetDebugLoc(located->instruction, located->location);
    return listing;
}
