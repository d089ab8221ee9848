// What the parts that write a module's flow facts share.
#pragma once

#include "compiler/describe/describe.h"

struct flow {
    struct description *description;
    struct unit *unit;
    LLVMTargetDataRef layout;
    struct map nodes;                 // from a value to 1 + its node
    struct map mentioned;             // the symbols that the unit lists as mentions
    uint32_t result, extra_arguments; // of the current function
    struct {
        struct map by_tag;   // from an alias tag to 1 + its field
        struct map by_value; // from a field to its row
        unsigned alias_tag, invariant_tag;
        bool from_rustc;
        bool types_merged; // linking gave structs with one layout a single name
    } fields;
};

// Leaves out a row that would move nothing.
void flow_add_row(struct flow *flow, enum flow_kind kind, uint32_t to, uint32_t from,
                  int64_t amount, uint32_t field);

static inline void flow_add(struct flow *flow, enum flow_kind kind, uint32_t to, uint32_t from,
                            int64_t amount) {
    flow_add_row(flow, kind, to, from, amount, 0);
}

static inline uint32_t flow_new_node(struct flow *flow) {
    return flow->unit->header.node_count++;
}

uint32_t flow_node(struct flow *flow, LLVMValueRef value);
// The node for the result of such a row.
uint32_t flow_derive(struct flow *flow, enum flow_kind kind, uint32_t from, int64_t amount);
// Adds a row from each operand, starting with `first`, to the node.
void flow_operands(struct flow *flow, LLVMValueRef value, uint32_t node, unsigned first,
                   enum flow_kind kind);
int64_t flow_size(const struct flow *flow, LLVMTypeRef type);

static inline bool flow_is_cxx_vtable(LLVMValueRef global) {
    return starts_with(ir_name(global), "_ZTV") || starts_with(ir_name(global), "_ZTC");
}

// In flow_globals.c.
void flow_globals(struct flow *flow);
// Assembly may use any function or variable that it names.
void flow_assembly(struct flow *flow, const char *text, size_t length);

// In flow_intrinsics.c.
void flow_intrinsic(struct flow *flow, LLVMValueRef call, uint32_t node);

// In flow_fields.c. Fields are rows of the unit's table.
void flow_fields_start(struct flow *flow);
void flow_fields_free(struct flow *flow);
uint32_t flow_field(struct flow *flow, struct unit_flow_field field);
// The field in which the instruction reads or writes a value of that type.
uint32_t flow_field_of(struct flow *flow, LLVMValueRef access, LLVMValueRef address,
                       LLVMTypeRef type);
// All that a part of a global's first value may be read as; at least one. `holder` may be NULL.
enum { MOST_INITIAL_FIELDS = 4 };
unsigned flow_initial_fields(struct flow *flow, LLVMValueRef global, LLVMValueRef holder,
                             unsigned index, uint32_t fields[MOST_INITIAL_FIELDS]);
