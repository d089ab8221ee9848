// The types and variables in a module's debug metadata, which LLVM's C API can write but not read.
#pragma once

#include "bridge/api.h"

// A type, a member, or a scope around one. What a node does not have is zero.
struct bridge_debug_node {
    struct slice name;
    LLVMMetadataRef base, scope;
    uint64_t bits, offset_bits;
    uint32_t tag, encoding; // DWARF's
    uint32_t line, part_count;
    bool is_declaration, is_static, is_bit_field, is_virtual;
};

// Accepts NULL.
BRIDGE_API struct bridge_debug_node bridge_debug_node(LLVMMetadataRef node);
// A member, base or method of a struct.
BRIDGE_API LLVMMetadataRef bridge_debug_part(LLVMMetadataRef node, uint32_t index);

// The type of a global, or of a function's result. NULL where debug info gives none.
BRIDGE_API LLVMMetadataRef bridge_declared_type(LLVMValueRef global);

// Whether some compile unit has more than line tables.
BRIDGE_API bool bridge_has_debug_types(LLVMModuleRef module);
BRIDGE_API void bridge_each_debug_type(LLVMModuleRef module,
                                       void (*visit)(void *user, LLVMMetadataRef type), void *user);
// Leaves what a compile with -gline-tables-only would give the code generator.
BRIDGE_API void bridge_keep_only_lines(LLVMModuleRef module);

// From the instruction `place` on, the DWARF operations turn `value` into a variable of this type,
// or into its address.
struct bridge_debug_value {
    LLVMValueRef value, place;
    LLVMMetadataRef type;
    const uint64_t *operations;
    size_t operation_count;
    bool is_address;
};

BRIDGE_API void bridge_each_debug_value(LLVMValueRef function,
                                        void (*visit)(void *user,
                                                      const struct bridge_debug_value *value),
                                        void *user);

typedef struct bridge_dominators bridge_dominators;
BRIDGE_API bridge_dominators *bridge_dominators_create(LLVMValueRef function);
BRIDGE_API void bridge_dominators_destroy(bridge_dominators *dominators);
// Whether every path to the second instruction passes the start of the first.
BRIDGE_API bool bridge_dominates(const bridge_dominators *dominators, LLVMValueRef first,
                                 LLVMValueRef second);
