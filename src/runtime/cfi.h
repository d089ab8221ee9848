// Reads call frame information (.eh_frame). All of this is signal-safe.
#pragma once

#include "runtime/arch.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A value is either stored at an address, or is the result itself.
enum value_kind {
    RULE_UNSPECIFIED, // the ABI says whether it survives a call
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_AT_CFA, // the frame address plus `offset`
    RULE_IS_CFA,
    RULE_IS_REGISTER,   // `base`
    RULE_AT_EXPRESSION, // `length` bytes, at `offset` from the FDE
    RULE_IS_EXPRESSION,
    RULE_UNKNOWN,
};

// Small, since rules lie on signal stacks.
struct value_rule {
    uint8_t kind, base;
    uint16_t length;
    int32_t offset;
};

static inline bool rule_keeps(struct value_rule rule) {
    return rule.kind == RULE_UNSPECIFIED || rule.kind == RULE_SAME;
}

static inline bool rule_saves_below(struct value_rule rule, uint64_t bytes) {
    return rule.kind == RULE_AT_CFA && bytes && rule.offset == -(int64_t)bytes;
}

// How to find the caller's registers from one address. It points into its table.
struct frame_rule {
    const uint8_t *fde;
    struct value_rule cfa, registers[DWARF_REGISTERS];
    uint64_t cfa_offset; // added to a register, but not to an expression
    bool signal_frame;
};

struct fde_range {
    uintptr_t start, end;
    const uint8_t *fde;
};

struct cfi_span {
    const uint8_t *bytes;
    size_t size;
};

// These read nothing outside `table`, whatever it holds and wherever the other pointers lead.

// Reads the FDE at or after `*at` and moves past it. False at the end of the table.
bool cfi_next_fde(struct cfi_span table, const uint8_t **at, struct fde_range *range);
// The FDE that may cover the address, from an .eh_frame_hdr section, or NULL.
const uint8_t *cfi_search_header(struct cfi_span table, const uint8_t *header, uintptr_t address);
// False when the FDE does not cover the address or cannot be read.
bool cfi_rule_at(struct cfi_span table, const uint8_t *fde, uintptr_t address,
                 struct frame_rule *rule);
// The instructions of the FDE's CIE, and its own. False unless they have the usual factors and
// column.
bool cfi_programs(struct cfi_span table, const uint8_t *fde, struct cfi_span programs[2]);
