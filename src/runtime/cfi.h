// Reads x86-64 call frame information (.eh_frame). All of this is signal-safe.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DWARF_RBP = 6, DWARF_RSP = 7, DWARF_RIP = 16 };

enum register_rule {
    RULE_SAME,
    RULE_UNDEFINED,
    RULE_AT_CFA,      // saved at the frame address plus `offset`
    RULE_AT_REGISTER, // saved at register `base` plus `offset`
    RULE_IN_REGISTER,
    RULE_UNKNOWN,
};

struct saved_register {
    enum register_rule rule;
    uint32_t base;
    int64_t offset;
};

enum cfa_rule {
    CFA_REGISTER, // register `cfa_register` plus `cfa_offset`
    CFA_LOADED,   // what is stored there
    CFA_PLT,      // the rule that linkers write for PLT entries
    CFA_UNKNOWN,
};

// How to find the caller from one address.
struct frame_rule {
    enum cfa_rule cfa;
    uint32_t cfa_register;
    int64_t cfa_offset;
    struct saved_register rbp, rip;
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
// The instructions of the FDE's CIE, and its own. False unless they have the usual factors.
bool cfi_programs(struct cfi_span table, const uint8_t *fde, struct cfi_span programs[2]);
