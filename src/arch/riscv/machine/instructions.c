// RISC-V's instruction sets, of 32 and 64 bits.
#include "arch/riscv/machine/riscv.h"
#include "machine/firmware.h"

#include <elf.h>

// The operands that a function relies on come before it. A compressed instruction has those of the
// one that it stands for, unless it has a function of its own.
struct rule {
    const char *names; // one that ends in * is the start of a name
    void (*function)(struct decoding *decoding, const struct rule *rule);
    uint8_t kind;                // of an effect, or a condition
    uint8_t bytes;               // of the result or the access
    bool is_signed;              // a load or a shift right
    uint8_t shift, source_bytes; // of the first source
    uint8_t needs; // the variant without which the encoding may be another instruction's
    bool links;    // it looks at the instruction's fixup
};

static struct operand source(const struct decoding *decoding, unsigned operand) {
    if (operand < decoding->raw.operand_count && decoding->raw.operands[operand].is_register)
        return of_register(decoding_register(decoding, operand));
    return of_number(decoding_immediate(decoding, operand));
}

static struct operand anything(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_FORGET, SCRATCH);
    return of_register(SCRATCH);
}

static struct operand linked(struct decoding *decoding, enum riscv_part part,
                             struct operand value) {
    return riscv_link(decoding, part, &value) ? value : anything(decoding);
}

// The instructions on words extend their results with the sign.
static void set_result(struct decoding *decoding, const struct rule *rule, enum effect_kind kind,
                       struct operand a, struct operand b) {
    ADD_EFFECT(decoding, (uint8_t)kind, decoding_register(decoding, 0), rule->bytes,
               rule->bytes != 0, .a = a, .b = b);
}

static void move(struct decoding *decoding, const struct rule *rule, struct operand value) {
    set_result(decoding, rule, EFFECT_MOVE, value, of_number(0));
}

static struct operand first_source(const struct decoding *decoding, const struct rule *rule) {
    struct operand value = source(decoding, 1);
    if (value.reg != NO_REGISTER) {
        value.shift = rule->shift;
        value.bytes = rule->source_bytes;
        value.is_signed = rule->is_signed;
    }
    return value;
}

static bool is_zero(struct operand value) {
    return value.reg == NO_REGISTER && !value.number && !value.placed;
}

// result, source, source or immediate
static void compute(struct decoding *decoding, const struct rule *rule) {
    struct operand a = first_source(decoding, rule);
    struct operand b = linked(decoding, PART_LOW, source(decoding, 2));
    decoding->instruction.is_padding =
        decoding_register(decoding, 0) == NO_REGISTER && is_zero(a) && is_zero(b);
    if (rule->kind == EFFECT_ADD && (is_zero(a) || is_zero(b)))
        move(decoding, rule, is_zero(a) ? b : a);
    else
        set_result(decoding, rule, rule->kind, a, b);
}

// result, source or immediate
static void copy(struct decoding *decoding, const struct rule *rule) {
    move(decoding, rule, first_source(decoding, rule));
}

// result, source, amount
static void shift_left(struct decoding *decoding, const struct rule *rule) {
    struct operand value = first_source(decoding, rule);
    if (value.reg != NO_REGISTER)
        value.shift = decoding_immediate(decoding, 2) & 63;
    move(decoding, rule, value);
}

static void shift_right(struct decoding *decoding, const struct rule *rule) {
    ADD_EFFECT(decoding, EFFECT_SHIFT_RIGHT, SCRATCH, 0, rule->is_signed,
               .a = first_source(decoding, rule), .b = source(decoding, 2));
    move(decoding, rule, of_register(SCRATCH));
}

// result, source, and unless it is compressed an immediate
static void flip_bits(struct decoding *decoding, const struct rule *rule) {
    if (decoding->raw.operand_count < 3 || decoding_immediate(decoding, 2) == -1)
        set_result(decoding, rule, EFFECT_SUBTRACT, of_number(-1), source(decoding, 1));
    else
        decoding_forget_results(decoding);
}

// result, source, source
static void clear_bits(struct decoding *decoding, const struct rule *rule) {
    ADD_EFFECT(decoding, EFFECT_SUBTRACT, SCRATCH, .a = of_number(-1), .b = source(decoding, 2));
    set_result(decoding, rule, EFFECT_AND, source(decoding, 1), of_register(SCRATCH));
}

// result, source, bit
static void change_bit(struct decoding *decoding, const struct rule *rule) {
    uint64_t bit = (uint64_t)1 << (decoding_immediate(decoding, 2) & 63);
    set_result(decoding, rule, rule->kind, source(decoding, 1),
               of_number((int64_t)(rule->kind == EFFECT_AND ? ~bit : bit)));
}

// result, source
static void zero_or_copy(struct decoding *decoding, const struct rule *rule) {
    set_result(decoding, rule, EFFECT_EITHER, source(decoding, 1), of_number(0));
}

static void zero_or_one(struct decoding *decoding, const struct rule *rule) {
    set_result(decoding, rule, EFFECT_EITHER, of_number(0), of_number(1));
}

// Twenty bits, at the top of a word that is extended with its sign.
static uint64_t upper_immediate(const struct decoding *decoding) {
    uint64_t word = (uint64_t)decoding_immediate(decoding, 1) << 12 & UINT32_MAX;
    return (word ^ 0x80000000) - 0x80000000;
}

// result, immediate
static void load_upper(struct decoding *decoding, const struct rule *rule) {
    move(decoding, rule,
         linked(decoding, PART_HIGH, of_number((int64_t)upper_immediate(decoding))));
}

static void stop(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    ADD_EFFECT(decoding, EFFECT_STOP);
}

static void stop_at_gap(struct decoding *decoding) {
    decoding_add_gap(decoding, CODE_BRANCH);
    ADD_EFFECT(decoding, EFFECT_STOP);
}

static void transfer(struct decoding *decoding, uint8_t link, struct operand target, bool direct) {
    if (direct && riscv_use_library_routine(decoding, (uint64_t)target.number, link))
        return;
    ADD_EFFECT(decoding, link == NO_REGISTER ? EFFECT_JUMP : EFFECT_CALL,
               link == NO_REGISTER ? RA : link, .direct = direct, .a = target, .b = of_number(0));
}

static struct operand from_here(const struct decoding *decoding, uint64_t distance) {
    return of_address((decoding->address + distance) & code_address_mask(decoding->file));
}

static uint32_t word_at(const struct decoding *decoding, unsigned offset) {
    uint32_t word = 0;
    for (unsigned i = 0; i < 4; i++)
        word |= (uint32_t)(unsigned char)decoding->bytes.bytes[offset + i] << 8 * i;
    return word;
}

static uint8_t register_in(uint32_t word, unsigned lowest) {
    return word >> lowest & 31 ? (uint8_t)((word >> lowest & 31) - 1) : NO_REGISTER;
}

// An AUIPC, and a JALR through its result, name their target as one instruction would.
static bool transfer_far(struct decoding *decoding) {
    enum { JALR = 0x67, JALR_MASK = 0x707f };
    uint8_t reg = decoding_register(decoding, 0);
    if (decoding->bytes.length < 8 || reg == NO_REGISTER)
        return false;
    uint32_t next = word_at(decoding, 4);
    if ((next & JALR_MASK) != JALR || register_in(next, 15) != reg)
        return false;
    uint32_t count = 0;
    code_fixups(decoding->file, decoding->section, decoding->address + 4, 4, &count);
    uint64_t low = (uint64_t)((next >> 20) ^ 0x800) - 0x800;
    struct operand target = from_here(decoding, (upper_immediate(decoding) + low) & ~(uint64_t)1);
    if (count || !riscv_link(decoding, PART_CALL, &target))
        return false;
    decoding->instruction.size = 8;
    if (register_in(next, 7) != reg)
        ADD_EFFECT(decoding, EFFECT_FORGET, reg);
    transfer(decoding, register_in(next, 7), target, true);
    return true;
}

// result, immediate
static void add_upper_to_address(struct decoding *decoding, const struct rule *rule) {
    if (!transfer_far(decoding))
        move(decoding, rule,
             linked(decoding, PART_RELATIVE_HIGH, from_here(decoding, upper_immediate(decoding))));
}

// The last operand is the distance.
static void transfer_near(struct decoding *decoding, uint8_t link) {
    struct operand target = from_here(
        decoding, (uint64_t)decoding_immediate(decoding, decoding->raw.operand_count - 1));
    if (riscv_link(decoding, PART_TARGET, &target))
        transfer(decoding, link, target, true);
    else
        stop_at_gap(decoding);
}

// the link unless it is compressed, distance
static void jump(struct decoding *decoding, const struct rule *rule) {
    transfer_near(decoding, rule->kind == EFFECT_CALL ? RA : decoding_register(decoding, 0));
}

// source, source unless it is compressed, distance
static void branch(struct decoding *decoding, const struct rule *rule) {
    ADD_EFFECT(decoding, EFFECT_COMPARE, .a = source(decoding, 0),
               .b = decoding->raw.operand_count > 2 ? source(decoding, 1) : of_number(0));
    decoding->instruction.condition = rule->kind;
    decoding->instruction.unconditional = decoding->instruction.effect_count;
    transfer_near(decoding, NO_REGISTER);
}

// link, source, immediate
static void jump_to_register(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    uint8_t link = decoding_register(decoding, 0);
    // Its callee links T0 and leaves RA alone, but takes the stack as any other does.
    if (decoding->fixup_count && decoding->fixups->kind.role == FIXUP_TLS_DESCRIPTOR) {
        transfer(decoding, link, of_address(decoding->fixups->target), true);
        return;
    }
    struct operand target = linked(decoding, PART_LOW, source(decoding, 2));
    if (target.reg == NO_REGISTER)
        target.reg = decoding_register(decoding, 1);
    // A stub in the PLT links T1 only to tell the loader which stub it is.
    if (link == T1 && target.reg == T3) {
        ADD_EFFECT(decoding, EFFECT_FORGET, T1);
        link = NO_REGISTER;
    }
    transfer(decoding, link, target, false);
}

// source
static void jump_to_register_compressed(struct decoding *decoding, const struct rule *rule) {
    transfer(decoding, rule->kind == EFFECT_CALL ? RA : NO_REGISTER, source(decoding, 0), false);
}

// Zcmt's table lies wherever a control register says.
static void jump_through_table(struct decoding *decoding, const struct rule *rule) {
    transfer(decoding, rule->kind == EFFECT_CALL ? RA : NO_REGISTER, anything(decoding), false);
}

// register, base, offset
static void access(struct decoding *decoding, const struct rule *rule) {
    uint8_t reg = decoding_register(decoding, 0);
    struct operand base = source(decoding, 1);
    struct operand offset = linked(decoding, PART_LOW, source(decoding, 2));
    uint8_t word = decoding->file->word_bytes;
    // GP points just past the top of a shadow call stack.
    if (rule->kind == EFFECT_LOAD && rule->bytes == word && reg == RA && base.reg == GP &&
        offset.number == -word && !offset.placed)
        ADD_EFFECT(decoding, EFFECT_GET_RETURN_ADDRESS, RA);
    else
        ADD_EFFECT(decoding, rule->kind, reg, rule->bytes, rule->is_signed && rule->bytes < word,
                   .a = base, .b = offset);
}

// Atomics and vectors have no offset. LLVM's versions differ in the order of their operands.
static void access_without_offset(struct decoding *decoding, const struct rule *rule) {
    enum { VECTOR_LOAD = 0x07, VECTOR_STORE = 0x27, ATOMIC = 0x2f };
    uint32_t word = decoding->raw.size == 4 ? word_at(decoding, 0) : 0;
    unsigned group = word & 0x7f;
    if (group != VECTOR_LOAD && group != VECTOR_STORE && group != ATOMIC) {
        decoding_describe(decoding);
        return;
    }
    (void)rule;
    ADD_EFFECT(decoding, decoding->opcode->stores ? EFFECT_STORE : EFFECT_LOAD, NO_REGISTER,
               group == ATOMIC ? (uint8_t)(1U << (word >> 12 & 7)) : 0,
               .a = of_register(register_in(word, 15)), .b = of_number(0));
    decoding_forget_results(decoding);
}

static void push(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    riscv_push(decoding);
}

static void pop(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    riscv_pop(decoding);
}

// Two saved registers.
static void move_arguments(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    bool to_arguments = equal(decoding->opcode->name, "CM_MVA01S");
    for (unsigned i = 0; i < 2; i++) {
        uint8_t saved = decoding_register(decoding, i);
        uint8_t argument = (uint8_t)(A0 + i);
        ADD_EFFECT(decoding, EFFECT_MOVE, to_arguments ? argument : saved,
                   .a = of_register(to_arguments ? saved : argument), .b = of_number(0));
    }
}

// A kernel, a monitor or a debugger answers in these two.
static void call_system(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    ADD_EFFECT(decoding, EFFECT_FORGET, A0);
    ADD_EFFECT(decoding, EFFECT_FORGET, A1);
    decoding->instruction.may_stop = true;
}

static void do_nothing(struct decoding *decoding, const struct rule *rule) {
    (void)rule;
    decoding->instruction.is_padding = equal(decoding->opcode->name, "C_NOP");
}

#define LOAD(bytes_) access, EFFECT_LOAD, bytes_, .links = true
#define SIGNED_LOAD(bytes_) access, EFFECT_LOAD, bytes_, true, .links = true
#define STORE(bytes_) access, EFFECT_STORE, bytes_, .links = true

static const struct rule rules[] = {
    {"", access_without_offset},
    {"ADD ADDI C_ADD C_ADDI C_ADDI16SP C_ADDI4SPN", compute, EFFECT_ADD, .links = true},
    {"ADDW ADDIW C_ADDW C_ADDIW", compute, EFFECT_ADD, 4, .links = true},
    {"ADD_UW", compute, EFFECT_ADD, .source_bytes = 4},
    {"SH1ADD", compute, EFFECT_ADD, .shift = 1},
    {"SH2ADD", compute, EFFECT_ADD, .shift = 2},
    {"SH3ADD", compute, EFFECT_ADD, .shift = 3},
    {"SH1ADD_UW", compute, EFFECT_ADD, .shift = 1, .source_bytes = 4},
    {"SH2ADD_UW", compute, EFFECT_ADD, .shift = 2, .source_bytes = 4},
    {"SH3ADD_UW", compute, EFFECT_ADD, .shift = 3, .source_bytes = 4},
    {"SUB C_SUB", compute, EFFECT_SUBTRACT},
    {"SUBW C_SUBW", compute, EFFECT_SUBTRACT, 4},
    {"AND ANDI C_AND C_ANDI", compute, EFFECT_AND},
    {"OR ORI C_OR", compute, EFFECT_OR},
    {"MIN MINU MAX MAXU", compute, EFFECT_EITHER},
    {"C_MV C_LI", copy},
    {"C_ZEXT_B", copy, .source_bytes = 1},
    {"C_ZEXT_H ZEXT_H_*", copy, .source_bytes = 2},
    {"C_ZEXT_W", copy, .source_bytes = 4},
    {"C_SEXT_B SEXT_B", copy, .is_signed = true, .source_bytes = 1},
    {"C_SEXT_H SEXT_H", copy, .is_signed = true, .source_bytes = 2},
    {"SLLI C_SLLI", shift_left},
    {"SLLIW", shift_left, .bytes = 4},
    {"SLLI_UW", shift_left, .source_bytes = 4},
    {"SRLI C_SRLI", shift_right},
    {"SRAI C_SRAI", shift_right, .is_signed = true},
    {"SRLIW", shift_right, .bytes = 4, .source_bytes = 4},
    {"SRAIW", shift_right, .bytes = 4, .is_signed = true, .source_bytes = 4},
    {"XORI C_NOT", flip_bits},
    {"ANDN", clear_bits},
    {"BSETI", change_bit, EFFECT_OR},
    {"BCLRI", change_bit, EFFECT_AND},
    {"CZERO_*", zero_or_copy},
    {"SLT*", zero_or_one},
    {"LUI C_LUI", load_upper, .links = true},
    {"AUIPC", add_upper_to_address, .links = true},

    {"JAL C_J", jump, .links = true},
    {"C_JAL", jump, EFFECT_CALL, .links = true},
    {"JALR", jump_to_register, .links = true},
    {"C_JR", jump_to_register_compressed},
    {"C_JALR", jump_to_register_compressed, EFFECT_CALL},
    {"BEQ C_BEQZ", branch, IF_EQUAL, .links = true},
    {"BNE C_BNEZ", branch, IF_NOT_EQUAL, .links = true},
    {"BLT", branch, IF_LESS, .links = true},
    {"BGE", branch, IF_GREATER_OR_EQUAL, .links = true},
    {"BLTU", branch, IF_BELOW, .links = true},
    {"BGEU", branch, IF_ABOVE_OR_EQUAL, .links = true},
    {"MRET SRET DRET MNRET UNIMP C_UNIMP", stop},
    {"ECALL EBREAK C_EBREAK", call_system},
    {"C_NOP PREFETCH_*", do_nothing},

    {"LB", SIGNED_LOAD(1)},
    {"LH C_LH", SIGNED_LOAD(2)},
    {"LW C_LW C_LWSP", SIGNED_LOAD(4)},
    {"LBU C_LBU", LOAD(1)},
    {"LHU C_LHU FLH", LOAD(2)},
    {"LWU FLW", LOAD(4)},
    {"LD C_LD C_LDSP FLD", LOAD(8)},
    {"SB C_SB", STORE(1)},
    {"SH C_SH FSH", STORE(2)},
    {"SW C_SW C_SWSP FSW", STORE(4)},
    {"SD C_SD C_SDSP FSD", STORE(8)},
    {"C_FLW C_FLWSP", LOAD(4), .needs = RISCV_COMPRESSED_FLOATS},
    {"C_FSW C_FSWSP", STORE(4), .needs = RISCV_COMPRESSED_FLOATS},
    {"C_FLD C_FLDSP", LOAD(8), .needs = RISCV_COMPRESSED_DOUBLES},
    {"C_FSD C_FSDSP", STORE(8), .needs = RISCV_COMPRESSED_DOUBLES},

    {"CM_PUSH", push, .needs = RISCV_PUSHES},
    {"CM_POP*", pop, .needs = RISCV_PUSHES},
    {"CM_MV*", move_arguments, .needs = RISCV_PUSHES},
    {"CM_JT", jump_through_table, .needs = RISCV_PUSHES},
    {"CM_JALT", jump_through_table, EFFECT_CALL, .needs = RISCV_PUSHES},
};

static uint32_t classify(const struct bridge_opcode *opcode) {
    for (uint32_t i = 1; i < LENGTH(rules); i++)
        if (fits_one_of(opcode->name, rules[i].names))
            return i;
    return 0;
}

enum { USUAL, WITH_PUSHES, WITH_FLOATS_IN_INTEGERS };

static bool read_instruction(struct decoding *decoding) {
    uint32_t variant = decoding->file->variant;
    // Zfinx has no loads, stores or moves of floats, so those mean the same in every file.
    if (variant & RISCV_FLOATS_IN_INTEGERS && decoding_read(decoding, WITH_FLOATS_IN_INTEGERS))
        return true;
    return decoding_read(decoding, variant & RISCV_PUSHES ? WITH_PUSHES : USUAL);
}

static bool decode(struct decoding *decoding) {
    if (decoding->address % 2 || !read_instruction(decoding))
        return false;
    const struct rule *rule = &rules[decoding->rule];
    uint32_t variant = decoding->file->variant;
    if (rule->needs & ~variant ||
        (rule->needs & RISCV_PUSHES && variant & RISCV_COMPRESSED_DOUBLES))
        return false;
    if (!rule->links && decoding->fixup_count)
        return false;
    rule->function(decoding, rule);
    return true;
}

// The standard extensions that every supported LLVM knows, and whose encodings are theirs alone.
#define INTEGERS                                                                                   \
    "+m,+a,+h,+zca,+zcb,+zba,+zbb,+zbc,+zbs,+zk,+zks,+zicond,+zicbom,+zicboz,+zicbop,+zifencei,"   \
    "+zawrs,+zabha,+zimop,+zcmop,+svinval"
#define FLOATS ",+d,+zfh,+zfa,+zfbfmin,+v,+zvbb,+zvbc,+zvkng,+zvksg,+zvfh,+zvfbfwma"
#define PUSHES ",+zcmp,+zcmt"

static const struct exception_model exceptions = {"riscv"};

#define SHARED_BY_BOTH(triple, compressed_floats)                                                  \
    .machine = EM_RISCV, .stack_alignment = 16, .unaligned_flags = EF_RISCV_RVE,                   \
    .multiarch = triple "-linux-gnu",                                                              \
    .registers = "X1 X2 X3 X4 X5 X6 X7 X8 X9 X10 X11 X12 X13 X14 X15 X16 X17 X18 X19 X20 X21 X22 " \
                 "X23 X24 X25 X26 X27 X28 X29 X30 X31",                                            \
    .stack_pointer = SP, .frame_pointer = S0, .result = A0, .link = RA,                            \
    .preserved = 1U << SP | 1U << GP | 1U << TP | 3U << S0 | 0x3ffU << S2, .argument_count = 8,    \
    .arguments = {A0, A0 + 1, A0 + 2, A0 + 3, A0 + 4, A0 + 5, A0 + 6, A0 + 7},                     \
    .exceptions = &exceptions, .parts = "__riscv_save_ __riscv_restore_",                          \
    .disassemblers = {[USUAL] = {triple, "", INTEGERS FLOATS compressed_floats ",+zcd"},           \
                      [WITH_PUSHES] = {triple, "", INTEGERS FLOATS compressed_floats PUSHES},      \
                      [WITH_FLOATS_IN_INTEGERS] = {triple, "", INTEGERS PUSHES ",+zdinx,+zhinx"}}, \
    .decode = decode, .classify = classify, .read_variant = riscv_read_variant

const struct instruction_set riscv32_instructions = {
    SHARED_BY_BOTH("riscv32", ",+zcf"),
    .word_bytes = 4,
    .fixup_kind = riscv32_fixup_kind,
};

const struct instruction_set riscv64_instructions = {
    SHARED_BY_BOTH("riscv64", ""),
    .word_bytes = 8,
    .fixup_kind = riscv64_fixup_kind,
};
