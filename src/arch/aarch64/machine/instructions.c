// AArch64's instruction set, but for its loads and stores.
#include "arch/aarch64/machine/aarch64.h"

#include <elf.h>

// The operands that a rule relies on follow its name.
typedef void rule_function(struct decoding *decoding);

static const char *name_of(const struct decoding *decoding) {
    return decoding->opcode->name;
}

static struct operand source(const struct decoding *decoding, unsigned operand) {
    return of_register(decoding_register(decoding, operand));
}

// That of the first operand, as an effect has it.
static uint8_t width(const struct decoding *decoding) {
    return decoding_register_name(decoding, 0)[0] == 'W' ? 4 : 0;
}

static unsigned bits(const struct decoding *decoding) {
    return width(decoding) ? 32 : 64;
}

static uint64_t low_bits(unsigned count) {
    return count < 64 ? ((uint64_t)1 << count) - 1 : UINT64_MAX;
}

static struct operand compute(struct decoding *decoding, enum effect_kind kind, uint8_t reg,
                              struct operand a, struct operand b) {
    ADD_EFFECT(decoding, (uint8_t)kind, reg, width(decoding), .a = a, .b = b);
    return of_register(reg);
}

static void set_result(struct decoding *decoding, enum effect_kind kind, struct operand a,
                       struct operand b) {
    compute(decoding, kind, decoding_register(decoding, 0), a, b);
}

static void move(struct decoding *decoding, struct operand value) {
    set_result(decoding, EFFECT_MOVE, value, of_number(0));
}

static struct operand anything(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_FORGET, SCRATCH);
    return of_register(SCRATCH);
}

static struct operand linked(struct decoding *decoding, enum aarch64_part part,
                             struct operand value) {
    return aarch64_link(decoding, part, &value) ? value : anything(decoding);
}

static struct operand shifted_left(struct operand value, unsigned amount) {
    if (value.reg == NO_REGISTER)
        value.number = (int64_t)((uint64_t)value.number << amount);
    else
        value.shift = (uint8_t)amount;
    return value;
}

static struct operand shifted_right(struct decoding *decoding, struct operand value,
                                    unsigned amount, bool is_signed) {
    value.bytes = width(decoding);
    value.is_signed = is_signed;
    ADD_EFFECT(decoding, EFFECT_SHIFT_RIGHT, SCRATCH, 0, is_signed, .a = value,
               .b = of_number(amount));
    return of_register(SCRATCH);
}

// The third operand, shifted as the fourth says.
static struct operand shifted_register(struct decoding *decoding) {
    enum { LEFT, RIGHT, RIGHT_WITH_SIGN };
    unsigned how = (unsigned)decoding_immediate(decoding, 3);
    struct operand value = source(decoding, 2);
    if (how >> 6 == LEFT || value.reg == NO_REGISTER)
        return shifted_left(value, how & 63);
    if (how >> 6 > RIGHT_WITH_SIGN)
        return anything(decoding);
    return shifted_right(decoding, value, how & 63, how >> 6 == RIGHT_WITH_SIGN);
}

static struct operand inverted(struct decoding *decoding, struct operand value) {
    return compute(decoding, EFFECT_SUBTRACT, SCRATCH, of_number(-1), value);
}

static void add_or_subtract(struct decoding *decoding, struct operand b) {
    struct operand a = source(decoding, 1);
    bool subtracts = name_of(decoding)[0] == 'S';
    if (name_of(decoding)[3] == 'S') {
        // But for adding zero, an addition sets the flags as subtracting the opposite does.
        if (subtracts)
            compute(decoding, EFFECT_COMPARE, SCRATCH, a, b);
        else if (b.reg == NO_REGISTER && b.number && !b.placed)
            compute(decoding, EFFECT_COMPARE, SCRATCH, a, of_number(-b.number));
        else
            ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
    }
    set_result(decoding, subtracts ? EFFECT_SUBTRACT : EFFECT_ADD, a, b);
}

// result, source, immediate, shift
static void add_immediate(struct decoding *decoding) {
    unsigned shift = decoding_immediate(decoding, 3) & 63;
    struct operand number = shifted_left(of_number(decoding_immediate(decoding, 2)), shift);
    add_or_subtract(decoding, linked(decoding, shift ? PART_NONE : PART_IN_PAGE, number));
}

// result, source, source, shift
static void add_shifted(struct decoding *decoding) {
    add_or_subtract(decoding, shifted_register(decoding));
}

// result, source, source, extension and shift
static void add_extended(struct decoding *decoding) {
    unsigned how = (unsigned)decoding_immediate(decoding, 3);
    add_or_subtract(decoding, aarch64_extended(decoding_register(decoding, 2), how >> 3, how & 7));
}

// result, source, granules, tag. An address is followed without its tag.
static void add_tagged(struct decoding *decoding) {
    add_or_subtract(decoding, of_number(16 * decoding_immediate(decoding, 2)));
}

// result, source
static void change_tag(struct decoding *decoding) {
    move(decoding, source(decoding, 1));
}

// A run of ones, rotated within an element that is repeated.
static uint64_t bit_pattern(unsigned encoded) {
    unsigned sizes = (encoded >> 6 & 0x40) | (~encoded & 0x3f);
    unsigned size = 1U << (31 - __builtin_clz(sizes | 1));
    unsigned rotation = encoded >> 6 & (size - 1) & 0x3f;
    uint64_t pattern = low_bits((encoded & (size - 1)) + 1);
    if (rotation)
        pattern = (pattern >> rotation | pattern << (size - rotation)) & low_bits(size);
    for (; size < 64; size *= 2)
        pattern |= pattern << size;
    return pattern;
}

static void combine_bits(struct decoding *decoding, struct operand b) {
    const char *name = name_of(decoding);
    struct operand a = source(decoding, 1);
    if (starts_with(name, "BIC") || starts_with(name, "ORN"))
        b = inverted(decoding, b);
    if (name[0] == 'O' && a.reg == NO_REGISTER) {
        move(decoding, b);
    } else if (name[3] == 'S') {
        struct operand result = compute(decoding, EFFECT_AND, SCRATCH, a, b);
        uint8_t reg = decoding_register(decoding, 0);
        move(decoding, result);
        compute(decoding, EFFECT_TEST_ZERO, SCRATCH, reg == NO_REGISTER ? result : of_register(reg),
                of_number(0));
    } else {
        set_result(decoding, name[0] == 'O' ? EFFECT_OR : EFFECT_AND, a, b);
    }
}

// result, source, encoded pattern
static void combine_immediate(struct decoding *decoding) {
    uint64_t pattern = bit_pattern((unsigned)decoding_immediate(decoding, 2));
    combine_bits(decoding, of_number((int64_t)(pattern & low_bits(bits(decoding)))));
}

// result, source, source, shift
static void combine_shifted(struct decoding *decoding) {
    combine_bits(decoding, shifted_register(decoding));
}

// result, source, rotation, highest bit: the shifts, extensions and extractions.
static void move_bits(struct decoding *decoding) {
    unsigned rotation = (unsigned)decoding_immediate(decoding, 2);
    unsigned count = (unsigned)decoding_immediate(decoding, 3) + 1;
    bool is_signed = name_of(decoding)[0] == 'S';
    struct operand value = source(decoding, 1);
    if (value.reg == NO_REGISTER) {
        move(decoding, value);
        return;
    }
    if (count == rotation) {
        // The bits that are left out would be shifted out.
    } else if (count == 8 || count == 16 || count == 32 || count == 64) {
        value.bytes = (uint8_t)(count / 8 % 8);
        value.is_signed = is_signed;
    } else if (is_signed) {
        value = anything(decoding);
    } else {
        value = compute(decoding, EFFECT_AND, SCRATCH, value, of_number((int64_t)low_bits(count)));
    }
    if (count <= rotation) {
        value = shifted_left(value, bits(decoding) - rotation);
    } else if (rotation) {
        ADD_EFFECT(decoding, EFFECT_SHIFT_RIGHT, SCRATCH, 0, is_signed, .a = value,
                   .b = of_number(rotation));
        value = of_register(SCRATCH);
    }
    move(decoding, value);
}

// The halfword in an operand, shifted as the next says.
static struct operand halfword(struct decoding *decoding, unsigned operand) {
    struct operand value =
        linked(decoding, PART_HALFWORD, of_number(decoding_immediate(decoding, operand)));
    return shifted_left(value, decoding_immediate(decoding, operand + 1) & 63);
}

// result, halfword, shift
static void move_halfword(struct decoding *decoding) {
    move(decoding, halfword(decoding, 1));
}

static void move_inverted_halfword(struct decoding *decoding) {
    move(decoding, inverted(decoding, halfword(decoding, 1)));
}

// result, the same, halfword, shift
static void insert_halfword(struct decoding *decoding) {
    uint64_t kept = ~((uint64_t)0xffff << (decoding_immediate(decoding, 3) & 63));
    struct operand rest = compute(decoding, EFFECT_AND, SECOND_SCRATCH, source(decoding, 1),
                                  of_number((int64_t)kept));
    set_result(decoding, EFFECT_OR, rest, halfword(decoding, 2));
}

// result, distance
static void form_address(struct decoding *decoding) {
    uint64_t address = decoding->address + (uint64_t)decoding_immediate(decoding, 1);
    move(decoding, linked(decoding, PART_WHOLE, of_address(address)));
}

static void form_page(struct decoding *decoding) {
    uint64_t page = ((decoding->address >> 12) + (uint64_t)decoding_immediate(decoding, 1)) << 12;
    struct operand value = linked(decoding, PART_PAGE, of_address(page));
    ADD_EFFECT(decoding, EFFECT_MOVE, decoding_register(decoding, 0), .is_page = true, .a = value,
               .b = of_number(0));
}

// result, source, source, condition
static void choose(struct decoding *decoding) {
    struct operand other = source(decoding, 2);
    if (starts_with(name_of(decoding), "CSINC"))
        other.number = 1;
    else if (starts_with(name_of(decoding), "CSINV"))
        other = inverted(decoding, other);
    else if (starts_with(name_of(decoding), "CSNEG"))
        other = compute(decoding, EFFECT_SUBTRACT, SCRATCH, of_number(0), other);
    set_result(decoding, EFFECT_EITHER, source(decoding, 1), other);
}

// result, source, count of vectors or of predicates
static void add_vectors(struct decoding *decoding) {
    int64_t eighths = name_of(decoding)[3] == 'V' ? 8 : 1;
    set_result(decoding, EFFECT_ADD_VECTORS, source(decoding, 1),
               of_number(eighths * decoding_immediate(decoding, 2)));
}

// result, count
static void read_vector_length(struct decoding *decoding) {
    set_result(decoding, EFFECT_ADD_VECTORS, of_number(0),
               of_number(8 * decoding_immediate(decoding, 1)));
}

// result, the same unless it is CNT, pattern, factor
static void count_elements(struct decoding *decoding) {
    enum { ALL_ELEMENTS = 31 };
    const char *name = name_of(decoding);
    unsigned pattern = name[0] == 'C' ? 1 : 2;
    int64_t eighths = name[3] == 'B' ? 8 : name[3] == 'H' ? 4 : name[3] == 'W' ? 2 : 1;
    eighths *= decoding_immediate(decoding, pattern + 1) * (name[0] == 'D' ? -1 : 1);
    if (decoding_immediate(decoding, pattern) == ALL_ELEMENTS)
        set_result(decoding, EFFECT_ADD_VECTORS,
                   name[0] == 'C' ? of_number(0) : source(decoding, 1), of_number(eighths));
    else
        decoding_forget_results(decoding);
}

static void stop_at_gap(struct decoding *decoding) {
    decoding_add_gap(decoding, CODE_BRANCH);
    ADD_EFFECT(decoding, EFFECT_STOP);
}

// The last operand of a direct branch is its distance, in instructions.
static void transfer(struct decoding *decoding, enum effect_kind kind) {
    int64_t distance = 4 * decoding_immediate(decoding, decoding->raw.operand_count - 1);
    struct operand target = of_address(decoding->address + (uint64_t)distance);
    if (aarch64_link(decoding, PART_WHOLE, &target))
        ADD_EFFECT(decoding, (uint8_t)kind, LR, .direct = true, .a = target, .b = of_number(0));
    else
        stop_at_gap(decoding);
}

static void jump(struct decoding *decoding) {
    transfer(decoding, EFFECT_JUMP);
}

static void call(struct decoding *decoding) {
    transfer(decoding, EFFECT_CALL);
}

static void jump_if(struct decoding *decoding, enum condition condition) {
    decoding->instruction.condition = (uint8_t)condition;
    decoding->instruction.unconditional = decoding->instruction.effect_count;
    jump(decoding);
}

// condition, distance
static void jump_on_flags(struct decoding *decoding) {
    static const uint8_t conditions[16] = {
        IF_EQUAL,
        IF_NOT_EQUAL,
        IF_ABOVE_OR_EQUAL,
        IF_BELOW,
        IF_NEGATIVE,
        IF_NOT_NEGATIVE,
        IF_OVERFLOW,
        IF_NO_OVERFLOW,
        IF_ABOVE,
        IF_BELOW_OR_EQUAL,
        IF_GREATER_OR_EQUAL,
        IF_LESS,
        IF_GREATER,
        IF_LESS_OR_EQUAL,
        ALWAYS,
        ALWAYS,
    };
    jump_if(decoding, conditions[decoding_immediate(decoding, 0) & 15]);
}

// source, distance
static void jump_on_zero(struct decoding *decoding) {
    compute(decoding, EFFECT_COMPARE, SCRATCH, source(decoding, 0), of_number(0));
    jump_if(decoding, name_of(decoding)[2] == 'Z' ? IF_EQUAL : IF_NOT_EQUAL);
}

// source, bit, distance
static void jump_on_bit(struct decoding *decoding) {
    unsigned bit = decoding_immediate(decoding, 1) & 63;
    bool if_clear = name_of(decoding)[2] == 'Z';
    if (bit == bits(decoding) - 1) {
        compute(decoding, EFFECT_COMPARE, SCRATCH, source(decoding, 0), of_number(0));
        jump_if(decoding, if_clear ? IF_GREATER_OR_EQUAL : IF_LESS);
        return;
    }
    struct operand tested = compute(decoding, EFFECT_AND, SCRATCH, source(decoding, 0),
                                    of_number((int64_t)((uint64_t)1 << bit)));
    compute(decoding, EFFECT_COMPARE, SCRATCH, tested, of_number(0));
    jump_if(decoding, if_clear ? IF_EQUAL : IF_NOT_EQUAL);
}

// source, source or immediate, distance
static void jump_on_comparison(struct decoding *decoding) {
    static const struct {
        char letters[3];
        uint8_t condition;
    } conditions[] = {{"EQ", IF_EQUAL},   {"NE", IF_NOT_EQUAL},     {"GE", IF_GREATER_OR_EQUAL},
                      {"GT", IF_GREATER}, {"LT", IF_LESS},          {"HI", IF_ABOVE},
                      {"LO", IF_BELOW},   {"HS", IF_ABOVE_OR_EQUAL}};
    // Those of bytes and halfwords have one more letter, and are not followed.
    for (size_t i = 0; i < LENGTH(conditions) && strlen(name_of(decoding)) == 7; i++)
        if (starts_with(name_of(decoding) + 2, conditions[i].letters)) {
            compute(decoding, EFFECT_COMPARE, SCRATCH, source(decoding, 0),
                    decoding->raw.operands[1].is_register
                        ? source(decoding, 1)
                        : of_number(decoding_immediate(decoding, 1)));
            jump_if(decoding, conditions[i].condition);
            return;
        }
    jump_if(decoding, IF_UNKNOWN);
}

// target
static void jump_to_register(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_JUMP, .a = source(decoding, 0), .b = of_number(0));
}

// ../compiler/phrases.h has its instructions, and the trampolines say what they keep.
static bool is_probes_call(const struct decoding *decoding) {
    static const uint32_t call_and_mark[] = {0xd63f0200, 0xaa1003ff};
    return decoding->file->has_probes && decoding->bytes.length >= sizeof call_and_mark &&
           memcmp(decoding->bytes.bytes, call_and_mark, sizeof call_and_mark) == 0;
}

static void call_register(struct decoding *decoding) {
    if (is_probes_call(decoding)) {
        for (uint8_t reg = 13; reg <= 16; reg++)
            ADD_EFFECT(decoding, EFFECT_FORGET, reg);
        ADD_EFFECT(decoding, EFFECT_FORGET, LR);
        ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
        return;
    }
    const struct fixup *fixup = aarch64_fixup(decoding);
    bool of_descriptor = fixup && fixup->kind.role == FIXUP_TLS_DESCRIPTOR;
    ADD_EFFECT(decoding, EFFECT_CALL, LR, .direct = of_descriptor,
               .a = of_descriptor ? of_address(fixup->target) : source(decoding, 0),
               .b = of_number(0));
}

static void return_signed(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_JUMP, .a = of_register(LR), .b = of_number(0));
}

static void stop(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_STOP);
}

// A debugger goes on after the one that __builtin_debugtrap makes.
static void breakpoint(struct decoding *decoding) {
    enum { DEBUG_TRAP = 0xf000 };
    if (decoding_immediate(decoding, 0) != DEBUG_TRAP)
        stop(decoding);
}

static void forget_registers_to(struct decoding *decoding, unsigned last) {
    for (unsigned reg = X0; reg <= last; reg++)
        ADD_EFFECT(decoding, EFFECT_FORGET, (uint8_t)reg);
    ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
}

static void call_system(struct decoding *decoding) {
    forget_registers_to(decoding, X1);
    decoding->instruction.may_stop = true;
}

// The convention for calling a hypervisor or a monitor lets it change X0 to X17.
static void call_monitor(struct decoding *decoding) {
    forget_registers_to(decoding, X18 - 1);
}

// number
static void hint(struct decoding *decoding) {
    enum { NOP, CHKFEAT = 40 };
    decoding->instruction.is_padding = decoding_immediate(decoding, 0) == NOP;
    if (decoding_immediate(decoding, 0) == CHKFEAT)
        ADD_EFFECT(decoding, EFFECT_FORGET, X16);
}

static void do_nothing(struct decoding *decoding) {
    (void)decoding;
}

// system register or field of PSTATE, source
static void write_system_register(struct decoding *decoding) {
    enum { SPSEL_FIELD = 5, SPSEL_REGISTER = 0xc210 };
    bool is_field = equal(name_of(decoding), "MSRpstateImm4");
    if (decoding_immediate(decoding, 0) == (is_field ? SPSEL_FIELD : SPSEL_REGISTER))
        ADD_EFFECT(decoding, EFFECT_FORGET, SP);
    ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
}

// four numbers, source
static void operate_system(struct decoding *decoding) {
    enum { ZERO_BLOCK = 0xd50b7400, ZERO_BLOCK_MASK = 0xffffff00 }; // DC ZVA and its like
    if ((aarch64_word(decoding, 0) & ZERO_BLOCK_MASK) == ZERO_BLOCK)
        ADD_EFFECT(decoding, EFFECT_STORE, NO_REGISTER, .a = source(decoding, 4),
                   .b = of_number(0));
}

// LLVM's tables do not list the first operand as a result.
static void read_system(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_FORGET, decoding_register(decoding, 0));
}

// The first that fits counts. A name that ends in * is the start of one.
static const struct rule {
    const char *names;
    rule_function *function;
    bool links; // it looks at the instruction's fixup
} rules[] = {
    {"", decoding_describe},
    {"ADDWri ADDXri ADDSWri ADDSXri SUBWri SUBXri SUBSWri SUBSXri", add_immediate, true},
    {"ADDWrs ADDXrs ADDSWrs ADDSXrs SUBWrs SUBXrs SUBSWrs SUBSXrs ADDPT_shift SUBPT_shift",
     add_shifted},
    {"ADDWrx ADDXrx* ADDSWrx ADDSXrx* SUBWrx SUBXrx* SUBSWrx SUBSXrx*", add_extended},
    {"ADDG SUBG", add_tagged},
    {"IRG", change_tag},
    {"ANDWri ANDXri ANDSWri ANDSXri ORRWri ORRXri", combine_immediate},
    {"ANDWrs ANDXrs ANDSWrs ANDSXrs ORRWrs ORRXrs BICWrs BICXrs BICSWrs BICSXrs ORNWrs ORNXrs",
     combine_shifted},
    {"UBFMWri UBFMXri SBFMWri SBFMXri", move_bits},
    {"MOVZWi MOVZXi", move_halfword, true},
    {"MOVNWi MOVNXi", move_inverted_halfword},
    {"MOVKWi MOVKXi", insert_halfword, true},
    {"ADR", form_address, true},
    {"ADRP", form_page, true},
    {"CSELWr CSELXr CSINC* CSINV* CSNEG*", choose},
    {"ADDVL_XXI ADDPL_XXI", add_vectors},
    {"RDVLI_XI", read_vector_length},
    {"CNTB_XPiI CNTH_XPiI CNTW_XPiI CNTD_XPiI INCB_XPiI INCH_XPiI INCW_XPiI INCD_XPiI DECB_XPiI "
     "DECH_XPiI DECW_XPiI DECD_XPiI",
     count_elements},
    {"B", jump, true},
    {"BL", call, true},
    {"Bcc BCcc", jump_on_flags, true},
    {"CBZW CBZX CBNZW CBNZX", jump_on_zero, true},
    {"TBZW TBZX TBNZW TBNZX", jump_on_bit, true},
    {"CB*", jump_on_comparison, true},
    {"BR BRAA BRAAZ BRAB BRABZ RET", jump_to_register},
    {"BLR BLRAA BLRAAZ BLRAB BLRABZ", call_register, true},
    {"RETAA* RETAB*", return_signed},
    {"UDF ERET ERETAA ERETAB", stop},
    {"BRK", breakpoint},
    {"DRPS DCPS* TENTER TEXIT TCANCEL", stop_at_gap},
    {"SVC HLT", call_system},
    {"HVC SMC", call_monitor},
    {"HINT", hint},
    {"PACGA", decoding_describe},
    // A signed pointer is followed as the address that it stands for.
    {"PAC* AUT* XPAC* DMB DSB* ISB CLREX", do_nothing},
    {"MSR MSRpstateImm4", write_system_register},
    {"SYSxt", operate_system},
    {"SYSLxt", read_system},
};

// Above the index of its rule, an opcode keeps any rule of a scalable access.
enum { RULE_BITS = 8 };

static uint32_t classify(const struct bridge_opcode *opcode) {
    for (uint32_t i = 1; i < LENGTH(rules); i++)
        if (fits_one_of(opcode->name, rules[i].names))
            return i;
    return aarch64_classify_scalable_access(opcode) << RULE_BITS;
}

// The linker may rewrite such an instruction, but only into one with the same result register.
static void describe_unknown(struct decoding *decoding) {
    const struct bridge_opcode *opcode = decoding->opcode;
    if (opcode->branches || opcode->calls || opcode->returns || opcode->traps)
        stop_at_gap(decoding);
    else
        decoding_describe(decoding);
}

static bool decode(struct decoding *decoding) {
    if (decoding->address % 4 || !decoding_read(decoding, 0))
        return false;
    if (aarch64_decode_access(decoding))
        return true;
    const struct rule *rule = &rules[decoding->rule & ((1U << RULE_BITS) - 1)];
    if (decoding->rule >> RULE_BITS)
        aarch64_decode_scalable_access(decoding, decoding->rule >> RULE_BITS);
    else if (rule->links || !aarch64_fixup(decoding))
        rule->function(decoding);
    else
        describe_unknown(decoding);
    return true;
}

const struct instruction_set aarch64_instructions = {
    .machine = EM_AARCH64,
    .word_bytes = 8,
    .stack_alignment = 16,
    .vector_bytes = 256,
    .multiarch = "aarch64-linux-gnu",
    .registers = "X0 X1 X2 X3 X4 X5 X6 X7 X8 X9 X10 X11 X12 X13 X14 X15 X16 X17 X18 X19 X20 X21 "
                 "X22 X23 X24 X25 X26 X27 X28 FP LR SP",
    .flags = "NZCV",
    .stack_pointer = SP,
    .frame_pointer = FP,
    .result = X0,
    .link = LR,
    .preserved = 0x7ffU << 19 | 1U << SP,
    .argument_count = 8,
    .arguments = {0, 1, 2, 3, 4, 5, 6, 7},
    .parts = "__llvm_slsblr_thunk_ __call_indirect_",
    .disassemblers = {{"aarch64", "", "+all"}},
    .decode = decode,
    .classify = classify,
    .fixup_kind = aarch64_fixup_kind,
};
