#include "runtime/cfi.h"

#include "runtime/cfi_input.h"

enum { ENCODING_PC_RELATIVE = 0x10, ENCODING_UDATA4 = 0x03, ENCODING_DATA_SDATA4 = 0x3b };

static uintptr_t read_pointer(struct input *in, unsigned encoding) {
    uintptr_t base = (encoding & 0x70) == ENCODING_PC_RELATIVE ? (uintptr_t)in->at : 0;
    bool is_signed = encoding & 8;
    switch (encoding & 7) {
    case 0:
    case 4:
        return base + read_fixed(in, 8);
    case 1:
        return base + read_leb(in, is_signed);
    case 2:
        return base + (is_signed ? (uint64_t)(int16_t)read_fixed(in, 2) : read_fixed(in, 2));
    case 3:
        return base + (is_signed ? (uint64_t)(int32_t)read_fixed(in, 4) : read_fixed(in, 4));
    default:
        in->failed = true;
        return 0;
    }
}

static struct input open_at(struct cfi_span table, uintptr_t address) {
    size_t offset = address - (uintptr_t)table.bytes;
    if (!table.bytes || offset >= table.size)
        return (struct input){.failed = true};
    return (struct input){table.bytes + offset, table.bytes + table.size};
}

static struct input open_entry(struct cfi_span table, uintptr_t entry) {
    struct input in = open_at(table, entry);
    uint64_t length = read_fixed(&in, 4);
    in.failed |= length == UINT32_MAX; // a 64-bit entry
    return read_part(&in, length);
}

struct entry {
    uintptr_t start, end;
    uint64_t code_factor, data_factor, return_register;
    unsigned encoding;
    bool augmented, signal_frame;
    struct input common_program, program;
};

static bool is_among(unsigned byte, const char *bytes) {
    while (*bytes && (uint8_t)*bytes != byte)
        bytes++;
    return *bytes;
}

static bool read_cie(struct input in, struct entry *entry) {
    read_fixed(&in, 4);
    uint64_t version = read_fixed(&in, 1);
    const uint8_t *letters = in.at;
    while (read_fixed(&in, 1))
        continue;
    entry->code_factor = read_leb(&in, false);
    entry->data_factor = read_leb(&in, true);
    entry->return_register = version == 1 ? read_fixed(&in, 1) : read_leb(&in, false);
    if (in.failed || entry->return_register >= DWARF_REGISTERS)
        return false;
    entry->augmented = *letters == 'z';
    struct input data = read_part(&in, entry->augmented ? read_leb(&in, false) : 0);
    for (letters += entry->augmented; *letters; letters++) {
        if (*letters == 'R')
            entry->encoding = (unsigned)read_fixed(&data, 1);
        else if (*letters == 'P')
            read_pointer(&data, (unsigned)read_fixed(&data, 1));
        else if (*letters == 'L')
            read_fixed(&data, 1);
        else if (*letters == 'S')
            entry->signal_frame = true;
        else if (!is_among(*letters, CFI_IDLE_LETTERS))
            return false;
    }
    entry->common_program = in;
    return !data.failed;
}

static bool read_fde(struct cfi_span table, const uint8_t *fde, struct entry *entry) {
    *entry = (struct entry){0};
    struct input in = open_entry(table, (uintptr_t)fde);
    uint64_t back = read_fixed(&in, 4);
    if (!back || !read_cie(open_entry(table, (uintptr_t)fde + 4 - back), entry))
        return false;
    entry->start = read_pointer(&in, entry->encoding);
    entry->end = entry->start + read_pointer(&in, entry->encoding & 0xf);
    read_part(&in, entry->augmented ? read_leb(&in, false) : 0);
    entry->program = in;
    return !in.failed;
}

bool cfi_next_fde(struct cfi_span table, const uint8_t **at, struct fde_range *range) {
    for (;;) {
        const uint8_t *fde = *at;
        struct input in = open_entry(table, (uintptr_t)fde);
        if (in.failed)
            return false;
        *at = in.end;
        struct entry entry;
        if (read_fde(table, fde, &entry)) {
            *range = (struct fde_range){entry.start, entry.end, fde};
            return true;
        }
    }
}

const uint8_t *cfi_search_header(struct cfi_span table, const uint8_t *header, uintptr_t address) {
    struct input in = open_at(table, (uintptr_t)header);
    uint64_t version = read_fixed(&in, 1);
    unsigned encoding = (unsigned)read_fixed(&in, 1);
    if (version != 1 || read_fixed(&in, 2) != (ENCODING_UDATA4 | ENCODING_DATA_SDATA4 << 8))
        return NULL;
    read_pointer(&in, encoding);
    int32_t pair[2];
    size_t high = read_fixed(&in, 4);
    struct input pairs = read_part(&in, high * sizeof pair);
    uintptr_t found = 0;
    for (size_t low = 0; low < high && !pairs.failed;) {
        size_t middle = (low + high) / 2;
        memcpy(pair, pairs.at + middle * sizeof pair, sizeof pair);
        if ((uintptr_t)header + (uintptr_t)pair[0] <= address) {
            found = (uintptr_t)header + (uintptr_t)pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return (const uint8_t *)found;
}

struct machine {
    const struct entry *entry;
    uintptr_t location;
    struct frame_rule rule, initial, remembered[4];
    size_t depth;
};

static struct value_rule with_offset(enum value_kind kind, uint64_t base, uint64_t offset) {
    bool fits = base < DWARF_REGISTERS && (int64_t)offset == (int32_t)offset;
    return (struct value_rule){(uint8_t)(fits ? kind : RULE_UNKNOWN), (uint8_t)base,
                               .offset = (int32_t)offset};
}

static struct value_rule with_expression(const struct machine *machine, enum value_kind kind,
                                         struct input *in) {
    struct input expression = read_part(in, read_leb(in, false));
    size_t length = (size_t)(expression.end - expression.at);
    struct value_rule rule = with_offset(length <= UINT16_MAX ? kind : RULE_UNKNOWN, 0,
                                         (uint64_t)(expression.at - machine->rule.fde));
    rule.length = (uint16_t)length;
    return rule;
}

static struct value_rule from_cfa(const struct machine *machine, enum value_kind kind,
                                  uint64_t factored) {
    return with_offset(kind, 0, factored * machine->entry->data_factor);
}

// Vector registers play no part in finding a caller.
static void set_register(struct machine *machine, uint64_t number, struct value_rule rule) {
    if (number < DWARF_REGISTERS)
        machine->rule.registers[number] = rule;
}

static void restore_register(struct machine *machine, uint64_t number) {
    set_register(machine, number, machine->initial.registers[number % DWARF_REGISTERS]);
}

// The opcodes of DWARF 5, section 7.24, and two of GNU's.
enum {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_IN_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_GNU_ARGS_SIZE = 0x2e,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

// Runs an instruction whose first operand is a register. False when `op` is not one.
static bool run_register_instruction(struct machine *machine, struct input *in, unsigned op) {
    uint64_t number = read_leb(in, false);
    struct value_rule rule;
    switch (op) {
    case CFA_RESTORE_EXTENDED:
        restore_register(machine, number);
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_REGISTER:
        machine->rule.cfa = with_offset(RULE_IS_REGISTER, number, 0);
        if (op == CFA_DEF_CFA)
            machine->rule.cfa_offset = read_leb(in, false);
        if (op == CFA_DEF_CFA_SF)
            machine->rule.cfa_offset = read_leb(in, true) * machine->entry->data_factor;
        return true;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        rule = from_cfa(machine, RULE_AT_CFA, read_leb(in, op == CFA_OFFSET_EXTENDED_SF));
        break;
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        rule = from_cfa(machine, RULE_AT_CFA, -read_leb(in, false));
        break;
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        rule = from_cfa(machine, RULE_IS_CFA, read_leb(in, op == CFA_VAL_OFFSET_SF));
        break;
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        rule = with_offset(op == CFA_UNDEFINED ? RULE_UNDEFINED : RULE_SAME, 0, 0);
        break;
    case CFA_IN_REGISTER:
        rule = with_offset(RULE_IS_REGISTER, read_leb(in, false), 0);
        break;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        rule = with_expression(machine,
                               op == CFA_EXPRESSION ? RULE_AT_EXPRESSION : RULE_IS_EXPRESSION, in);
        break;
    default:
        return false;
    }
    set_register(machine, number, rule);
    return true;
}

static bool run_instruction(struct machine *machine, struct input *in) {
    const struct entry *entry = machine->entry;
    unsigned op = (unsigned)read_fixed(in, 1);
    switch (op & 0xc0 ? op & 0xc0 : op) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE_LOC:
        machine->location += (op & 0x3f) * entry->code_factor;
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        machine->location += read_fixed(in, 1U << (op - CFA_ADVANCE_LOC1)) * entry->code_factor;
        return true;
    case CFA_SET_LOC:
        machine->location = read_pointer(in, entry->encoding);
        return true;
    case CFA_OFFSET:
        set_register(machine, op & 0x3f, from_cfa(machine, RULE_AT_CFA, read_leb(in, false)));
        return true;
    case CFA_RESTORE:
        restore_register(machine, op & 0x3f);
        return true;
    case CFA_REMEMBER_STATE:
        if (machine->depth == sizeof machine->remembered / sizeof *machine->remembered)
            return false;
        machine->remembered[machine->depth++] = machine->rule;
        return true;
    case CFA_RESTORE_STATE:
        if (!machine->depth)
            return false;
        machine->rule = machine->remembered[--machine->depth];
        return true;
    case CFA_DEF_CFA_OFFSET:
        machine->rule.cfa_offset = read_leb(in, false);
        return true;
    case CFA_DEF_CFA_OFFSET_SF:
        machine->rule.cfa_offset = read_leb(in, true) * entry->data_factor;
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        machine->rule.cfa = with_expression(machine, RULE_IS_EXPRESSION, in);
        return true;
    case CFA_GNU_ARGS_SIZE:
        read_leb(in, false);
        return true;
    default:
        return is_among(op, CFI_IDLE_OPCODES) || run_register_instruction(machine, in, op);
    }
}

static bool run_program(struct machine *machine, struct input program, uintptr_t address) {
    while (program.at < program.end && machine->location <= address)
        if (!run_instruction(machine, &program) || program.failed)
            return false;
    return true;
}

// A table may give the return address as an ordinary register, in which a call has left it. What
// the caller had there before is then lost.
static void move_return_address(struct frame_rule *rule, uint8_t column) {
    if (column == DWARF_PC)
        return;
    struct value_rule *held = &rule->registers[column];
    rule->registers[DWARF_PC] =
        rule_keeps(*held) ? (struct value_rule){RULE_IS_REGISTER, column} : *held;
    *held = (struct value_rule){RULE_UNKNOWN};
}

bool cfi_rule_at(struct cfi_span table, const uint8_t *fde, uintptr_t address,
                 struct frame_rule *rule) {
    struct entry entry;
    if (!read_fde(table, fde, &entry) || address < entry.start || address >= entry.end)
        return false;
    struct machine machine = {.entry = &entry, .location = entry.start};
    machine.rule.fde = fde;
    machine.rule.cfa.kind = RULE_UNKNOWN;
    machine.rule.signal_frame = entry.signal_frame;
    if (!run_program(&machine, entry.common_program, address))
        return false;
    machine.initial = machine.rule;
    if (!run_program(&machine, entry.program, address))
        return false;
    *rule = machine.rule;
    move_return_address(rule, (uint8_t)entry.return_register);
    return true;
}

bool cfi_programs(struct cfi_span table, const uint8_t *fde, struct cfi_span programs[2]) {
    struct entry entry;
    if (!read_fde(table, fde, &entry) || entry.code_factor != CFI_CODE_FACTOR ||
        entry.return_register != DWARF_RETURN || entry.data_factor != (uint64_t)CFI_DATA_FACTOR)
        return false;
    programs[0] = (struct cfi_span){entry.common_program.at,
                                    (size_t)(entry.common_program.end - entry.common_program.at)};
    programs[1] =
        (struct cfi_span){entry.program.at, (size_t)(entry.program.end - entry.program.at)};
    return true;
}
