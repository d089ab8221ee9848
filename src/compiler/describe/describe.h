// Reads a finished module into a unit: functions, blocks, instructions, variables and sites.
#pragma once

#include "compiler/describe/source.h"

#include <llvm-c/Target.h>

// What instrumenting a site needs. It lives as long as the module is unchanged.
struct site_values {
    LLVMValueRef instruction;
    LLVMValueRef address;
    LLVMValueRef extent; // a length, or a mask of lanes: their bits, or their signs
    bool before;         // record before the instruction, because nothing can follow it
    bool packed;         // the active lanes lie next to each other from the address on
    bool is_scalable;    // the length is to be multiplied by the processor's `vscale`
    bool starts_segment;
    LLVMValueRef place; // the instrumenter puts its probe before this
    LLVMValueRef index; // when given, `scale` times it is added to the address, lane by lane
    uint32_t scale;
};

struct description {
    struct unit *unit;
    LLVMModuleRef module;
    LLVMTargetDataRef layout;
    const struct target *target;
    struct source_map sources;
    ARRAY(struct site_values) sites;  // by row
    ARRAY(LLVMBasicBlockRef) blocks;  // by row
    struct map variables, call_sites; // from a value to its row
    uint32_t instruction;             // the row being described
    bool segment_open;
    bool knows_addresses;
    unsigned unnamed_values;        // so far, in the current function
    struct bridge_listing *listing; // made when a text is first needed
    struct text line;
};

enum describe_flags {
    DESCRIBE_TEXT = 1 << 0,      // every instruction's text
    DESCRIBE_ACCESSES = 1 << 1,  // the sites that touch memory
    DESCRIBE_FLOW = 1 << 2,      // how function addresses move
    DESCRIBE_SITE_TEXT = 1 << 3, // every site's, and not only where it has no source line
    DESCRIBE_ADDRESSES =
        1 << 4,                // it runs in this process, so a constant may be a function's address
    DESCRIBE_CHARGES = 1 << 5, // the fields that the accesses touch
    DESCRIBE_REGIONS = 1 << 6, // the blocks that remarks are about
};

// Names every unnamed function and global, and takes the baggage. The module is otherwise
// unchanged.
llscope_error *describe_module(struct description *description, LLVMModuleRef module,
                               struct unit *unit, unsigned flags);
void description_free(struct description *description);

// For the parts of the describer.
uint32_t description_add_site(struct description *description, struct unit_site site,
                              struct site_values values);
void describe_accesses(struct description *description, LLVMValueRef instruction);
void describe_special_intrinsic(struct description *description, LLVMValueRef call);
void describe_unrecorded(struct description *description, const char *what);
void describe_stack_effects(struct description *description, LLVMValueRef instruction);
void describe_flow(struct description *description);

// The tail call that only clean-up separates from the end of the block, or NULL.
LLVMValueRef block_tail_call(LLVMBasicBlockRef block);
// Whether the block does nothing but return, so that code generation copies it into a
// predecessor that ends in a tail call.
bool block_only_returns(LLVMBasicBlockRef block);
