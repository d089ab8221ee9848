// The effects of x86's instructions.
#include "arch/x86_64/machine/x86.h"

// A memory operand is five of LLVM's.
enum { BASE, SCALE, INDEX, DISPLACEMENT, SEGMENT, MEMORY_OPERANDS };

struct x86 {
    struct decoding *decoding;
    enum operation operation;
    enum form form;
    uint8_t bytes, source_bytes, word;
    uint64_t next;
};

#define EFFECT(...) ADD_EFFECT(x86->decoding, __VA_ARGS__)

static uint8_t register_at(const struct x86 *x86, unsigned operand) {
    return decoding_register(x86->decoding, operand);
}

static struct operand anything(const struct x86 *x86, uint8_t scratch) {
    EFFECT(EFFECT_FORGET, scratch);
    return of_register(scratch);
}

static struct operand register_operand(const struct x86 *x86, unsigned operand, unsigned bytes) {
    uint8_t reg = register_at(x86, operand);
    return reg == NO_REGISTER ||
                   (bytes == 1 && decoding_register_name(x86->decoding, operand)[1] == 'H')
               ? anything(x86, SECOND_SCRATCH)
               : of_register(reg);
}

// An immediate comes last in its instruction, and a displacement before it.
static struct operand relocated(const struct x86 *x86, int64_t number, bool is_immediate) {
    const struct decoding *decoding = x86->decoding;
    bool has_immediate = !decoding->raw.operands[decoding->raw.operand_count - 1].is_register &&
                         x86->operation != CMOV;
    for (uint32_t i = 0; i < decoding->fixup_count; i++) {
        const struct fixup *fixup = &decoding->fixups[i];
        bool is_last = fixup->address + MAX_OF(fixup->kind.bits / 8U, 4) >= x86->next;
        if ((has_immediate && is_last) != is_immediate)
            continue;
        uint64_t value = fixup->target + (fixup->lacks_addend ? (uint64_t)number : 0);
        if (fixup->kind.role == FIXUP_ABSOLUTE || fixup->kind.role == FIXUP_BASE)
            return of_address(value);
        return fixup->kind.role == FIXUP_RELATIVE ? of_address(value - fixup->address)
                                                  : anything(x86, SECOND_SCRATCH);
    }
    return of_number(number);
}

static struct operand immediate(const struct x86 *x86) {
    const struct decoding *decoding = x86->decoding;
    return relocated(x86, decoding_immediate(decoding, decoding->raw.operand_count - 1), true);
}

static struct operand from_next(const struct x86 *x86, struct operand distance) {
    return distance.reg != NO_REGISTER ? distance
                                       : of_address(x86->next + (uint64_t)distance.number);
}

// Fills in `a` and `b`.
static struct effect at_memory(const struct x86 *x86, unsigned first, struct effect effect) {
    const struct decoding *decoding = x86->decoding;
    const char *base = decoding_register_name(decoding, first + BASE);
    const char *index = decoding_register_name(decoding, first + INDEX);
    const char *segment = decoding_register_name(decoding, first + SEGMENT);
    struct operand displacement =
        relocated(x86, decoding_immediate(decoding, first + DISPLACEMENT), false);
    bool is_narrow = x86->word == 8 ? base[0] == 'E' || (base[0] && strchr(base, '\0')[-1] == 'D')
                                    : base[0] && base[0] != 'E';
    effect.b = of_number(0);
    bool is_unknown =
        base[0] && register_at(x86, first + BASE) == NO_REGISTER && !equal(base, "RIP");
    if (is_unknown || *segment == 'F' || *segment == 'G' || is_narrow ||
        displacement.reg != NO_REGISTER) {
        effect.a = anything(x86, SECOND_SCRATCH);
    } else if (equal(base, "RIP")) {
        effect.a = from_next(x86, displacement);
    } else {
        effect.a = displacement;
        effect.a.reg = register_at(x86, first + BASE);
        if (*index && !equal(index + 1, "IZ")) {
            effect.b = register_operand(x86, first + INDEX, x86->word);
            effect.b.shift =
                (uint8_t)__builtin_ctzll((uint64_t)decoding_immediate(decoding, first + SCALE) | 8);
        }
    }
    return effect;
}

static struct operand loaded(const struct x86 *x86, unsigned first, uint8_t bytes, bool is_signed) {
    decoding_add(x86->decoding,
                 at_memory(x86, first, (struct effect){EFFECT_LOAD, SCRATCH, bytes, is_signed}));
    return of_register(SCRATCH);
}

static void describe(const struct x86 *x86) {
    struct decoding *decoding = x86->decoding;
    const struct bridge_opcode *opcode = decoding->opcode;
    unsigned first = (unsigned)opcode->memory_operand;
    bool has_memory = opcode->memory_operand >= 0 &&
                      first + MEMORY_OPERANDS <= decoding->raw.operand_count &&
                      decoding->raw.operands[first + INDEX].is_register;
    if (!has_memory || opcode->branches || opcode->calls || opcode->returns) {
        decoding_describe(decoding);
        return;
    }
    if (opcode->loads || opcode->stores)
        decoding_add(decoding,
                     at_memory(x86, first,
                               (struct effect){opcode->stores ? EFFECT_STORE : EFFECT_LOAD,
                                               NO_REGISTER, x86->bytes}));
    decoding_forget_results(decoding);
}

// The last operand, whichever kind it is. `first` is where it starts.
static struct operand source(const struct x86 *x86, unsigned first) {
    if (x86->form == RM || x86->form == M)
        return loaded(x86, first, x86->bytes, false);
    if (x86->form == RR || x86->form == MR || x86->form == R)
        return register_operand(x86, first, x86->bytes);
    return x86->form == R1 ? of_number(1) : immediate(x86);
}

static void push(const struct x86 *x86, struct operand value) {
    if (value.reg == NO_REGISTER || value.reg == SP) {
        EFFECT(EFFECT_MOVE, SCRATCH, .a = value);
        value.reg = SCRATCH;
    }
    EFFECT(EFFECT_MOVE, SP, .a = of_sum(SP, -x86->word));
    EFFECT(EFFECT_STORE, value.reg, x86->word, .a = of_register(SP), .b = of_number(0));
}

static void pop(const struct x86 *x86, uint8_t reg, int64_t more) {
    EFFECT(EFFECT_LOAD, SCRATCH, x86->word, .a = of_register(SP), .b = of_number(0));
    EFFECT(EFFECT_MOVE, SP, .a = of_sum(SP, x86->word + more));
    if (reg != SCRATCH)
        EFFECT(EFFECT_MOVE, reg, .a = of_register(SCRATCH));
}

// GCC aligns the stack pointer to 256 bytes, or to 65,536, by clearing its low part.
static bool mask_low_part(const struct x86 *x86, int64_t kept) {
    if (x86->decoding->fixup_count || register_at(x86, 0) != SP)
        return false;
    EFFECT(EFFECT_AND, SP, .a = of_register(SP), .b = of_number(kept | -(1 << 8 * x86->bytes)));
    return true;
}

static bool move(const struct x86 *x86) {
    if (x86->form == MR || x86->form == MI) {
        struct operand value = source(x86, MEMORY_OPERANDS);
        if (value.reg >= SCRATCH) {
            EFFECT(EFFECT_MOVE, SCRATCH, .a = value);
            value.reg = SCRATCH;
        }
        decoding_add(x86->decoding,
                     at_memory(x86, 0, (struct effect){EFFECT_STORE, value.reg, x86->bytes}));
        return true;
    }
    if (x86->bytes < 4)
        return x86->form == RI && !decoding_immediate(x86->decoding, 1) && mask_low_part(x86, 0);
    struct operand value;
    if (x86->operation == MOV) {
        value = source(x86, 1);
    } else {
        bool is_signed = x86->operation == MOVSX;
        value = x86->form == RM ? loaded(x86, 1, x86->source_bytes, is_signed)
                                : register_operand(x86, 1, x86->source_bytes);
        value.bytes = x86->source_bytes;
        value.is_signed = is_signed;
    }
    EFFECT(EFFECT_MOVE, register_at(x86, 0), x86->bytes, .a = value);
    return true;
}

// A fence or a probe, which changes no word.
static bool touch(const struct x86 *x86) {
    if (x86->form != MI || x86->operation == AND || x86->decoding->fixup_count ||
        decoding_immediate(x86->decoding, MEMORY_OPERANDS))
        return false;
    loaded(x86, 0, x86->bytes, false);
    EFFECT(EFFECT_FORGET_FLAGS);
    return true;
}

static bool calculate(const struct x86 *x86) {
    static const uint8_t kinds[] = {[ADD] = EFFECT_ADD,         [SUB] = EFFECT_SUBTRACT,
                                    [AND] = EFFECT_AND,         [OR] = EFFECT_OR,
                                    [SHR] = EFFECT_SHIFT_RIGHT, [SAR] = EFFECT_SHIFT_RIGHT,
                                    [INC] = EFFECT_ADD,         [DEC] = EFFECT_SUBTRACT};
    enum operation operation = x86->operation;
    if (x86->bytes < 4 && ((operation == AND && x86->form == RI) ||
                           (operation == XOR && x86->form == RR && register_at(x86, 2) == SP))) {
        EFFECT(EFFECT_FORGET_FLAGS);
        return mask_low_part(x86, operation == AND ? decoding_immediate(x86->decoding, 2) : 0);
    }
    if (x86->form == MI || x86->form == MR || x86->form == M || x86->bytes < 4)
        return touch(x86);
    uint8_t reg = x86->form == AI ? AX : register_at(x86, 0);
    struct operand a = of_register(reg);
    struct operand b = operation == INC || operation == DEC ? of_number(1) : source(x86, 2);
    bool shifts = operation >= SHL && operation <= SAR;
    if ((shifts && (b.reg != NO_REGISTER || b.number < 1 || b.number >= 8L * x86->bytes)) ||
        (operation == XOR && b.reg != reg) || (operation == SAR && x86->bytes != x86->word))
        return false;
    if (operation == SUB)
        EFFECT(EFFECT_COMPARE, .bytes = x86->bytes, .a = a, .b = b);
    else
        EFFECT(EFFECT_FORGET_FLAGS);
    a.shift = operation == SHL ? (uint8_t)b.number : 0;
    if (operation == XOR || operation == SHL)
        EFFECT(EFFECT_MOVE, reg, x86->bytes, .a = operation == XOR ? of_number(0) : a);
    else
        EFFECT(kinds[operation], reg, x86->bytes, operation == SAR, .a = a, .b = b);
    return true;
}

static bool compare(const struct x86 *x86) {
    bool in_memory = x86->form == MR || x86->form == MI;
    if (x86->operation == TEST && (x86->form != RR || decoding_immediate(x86->decoding, 0) !=
                                                          decoding_immediate(x86->decoding, 1)))
        return false;
    struct operand a = in_memory         ? loaded(x86, 0, x86->bytes, false)
                       : x86->form == AI ? of_register(AX)
                                         : register_operand(x86, 0, x86->bytes);
    // Testing a register with itself sets the flags as comparing it with zero does.
    struct operand b =
        x86->operation == TEST ? of_number(0) : source(x86, in_memory ? MEMORY_OPERANDS : 1);
    EFFECT(EFFECT_COMPARE, .bytes = x86->bytes, .a = a, .b = b);
    return true;
}

// A probe calls through its thread's state in %fs, or through a ledger with %es as a mark. The call
// keeps every register but the probe's own.
static bool probes_call(const struct x86 *x86) {
    const struct decoding *decoding = x86->decoding;
    if (x86->form != M || !decoding->file->has_probes || decoding->fixup_count)
        return false;
    const char *segment = decoding_register_name(decoding, SEGMENT);
    if (equal(segment, "ES"))
        EFFECT(EFFECT_FORGET, AX);
    else if (!equal(segment, "FS"))
        return false;
    EFFECT(EFFECT_FORGET, R10);
    EFFECT(EFFECT_FORGET, R11);
    EFFECT(EFFECT_FORGET_FLAGS);
    return true;
}

static bool transfer(const struct x86 *x86) {
    const struct decoding *decoding = x86->decoding;
    struct effect effect = {x86->operation == CALL ? EFFECT_CALL : EFFECT_JUMP, NO_REGISTER};
    if (x86->form != RELATIVE && x86->bytes != x86->word)
        return false;
    if (probes_call(x86))
        return true;
    if (decoding->fixup_count && decoding->fixups->kind.role == FIXUP_TLS_DESCRIPTOR)
        effect.a = of_address(decoding->fixups->target);
    else
        effect.a = x86->form == RELATIVE ? from_next(x86, immediate(x86)) : source(x86, 0);
    effect.direct = effect.a.reg == NO_REGISTER ||
                    (x86->form == M && decoding->fixup_count && decoding->fixups->kind.to_slot);
    decoding_add(x86->decoding, effect);
    return true;
}

static bool exchange(const struct x86 *x86) {
    uint8_t first = register_at(x86, 0), second = x86->form == AR ? AX : register_at(x86, 1);
    if ((x86->form != RR && x86->form != AR) || x86->bytes != x86->word || first == NO_REGISTER ||
        second == NO_REGISTER)
        return false;
    EFFECT(EFFECT_MOVE, SCRATCH, .a = of_register(first));
    EFFECT(EFFECT_MOVE, first, .a = of_register(second));
    EFFECT(EFFECT_MOVE, second, .a = of_register(SCRATCH));
    return true;
}

static bool decode_sized(const struct x86 *x86) {
    struct decoding *decoding = x86->decoding;
    switch (x86->operation) {
    case MOV:
    case MOVZX:
    case MOVSX:
        return move(x86);
    case CMOV:
        if (x86->bytes >= 4)
            EFFECT(EFFECT_EITHER, register_at(x86, 0), x86->bytes,
                   .a = of_register(register_at(x86, 0)), .b = source(x86, 2));
        return x86->bytes >= 4;
    case LEA:
        if (x86->bytes >= 4)
            decoding_add(
                decoding,
                at_memory(x86, 1, (struct effect){EFFECT_ADD, register_at(x86, 0), x86->bytes}));
        return x86->bytes >= 4;
    case XCHG:
        return exchange(x86);
    case CMP:
    case TEST:
        return compare(x86);
    case PUSH:
        if (x86->bytes == x86->word)
            push(x86, source(x86, 0));
        return x86->bytes == x86->word;
    case POP:
        if (x86->bytes == x86->word)
            pop(x86, x86->form == R ? register_at(x86, 0) : SCRATCH, 0);
        if (x86->bytes == x86->word && x86->form == M)
            decoding_add(decoding,
                         at_memory(x86, 0, (struct effect){EFFECT_STORE, SCRATCH, x86->word}));
        return x86->bytes == x86->word;
    case CALL:
    case JMP:
        return transfer(x86);
    default:
        return calculate(x86);
    }
}

static void branch(const struct x86 *x86) {
    static const uint8_t conditions[16] = {
        IF_OVERFLOW, IF_NO_OVERFLOW,      IF_BELOW,          IF_ABOVE_OR_EQUAL,
        IF_EQUAL,    IF_NOT_EQUAL,        IF_BELOW_OR_EQUAL, IF_ABOVE,
        IF_NEGATIVE, IF_NOT_NEGATIVE,     IF_UNKNOWN,        IF_UNKNOWN,
        IF_LESS,     IF_GREATER_OR_EQUAL, IF_LESS_OR_EQUAL,  IF_GREATER};
    struct decoding *decoding = x86->decoding;
    decoding->instruction.condition =
        x86->operation == BRANCH ? conditions[decoding_immediate(decoding, 1) & 15] : IF_UNKNOWN;
    if (x86->operation == OTHER_BRANCH) {
        EFFECT(EFFECT_FORGET, CX);
        EFFECT(EFFECT_FORGET, AX);
        decoding->instruction.unconditional = decoding->instruction.effect_count;
    }
    struct operand target = from_next(x86, relocated(x86, decoding_immediate(decoding, 0), true));
    EFFECT(EFFECT_JUMP, .direct = true, .a = target);
}

static void enter(const struct x86 *x86) {
    if (decoding_immediate(x86->decoding, 1))
        decoding_add_gap(x86->decoding, CODE_SETS_STACK);
    push(x86, of_register(BP));
    EFFECT(EFFECT_MOVE, BP, .a = of_register(SP));
    EFFECT(EFFECT_MOVE, SP, .a = of_sum(SP, -(decoding_immediate(x86->decoding, 0) & 0xffff)));
}

static void decode_named(const struct x86 *x86) {
    struct decoding *decoding = x86->decoding;
    switch (x86->operation) {
    case BRANCH:
    case OTHER_BRANCH:
        branch(x86);
        break;
    case RETURN:
    case RETURN_POPPING:
        pop(x86, SCRATCH, x86->operation == RETURN ? 0 : decoding_immediate(decoding, 0) & 0xffff);
        EFFECT(EFFECT_JUMP, .a = of_register(SCRATCH));
        break;
    case LEAVE:
        EFFECT(EFFECT_MOVE, SP, .a = of_register(BP));
        pop(x86, BP, 0);
        break;
    case ENTER:
        enter(x86);
        break;
    case PUSH_OTHER:
        push(x86, anything(x86, SCRATCH));
        break;
    case POP_OTHER:
        pop(x86, SCRATCH, 0);
        EFFECT(EFFECT_FORGET_FLAGS);
        break;
    case EXTEND_AX:
        EFFECT(EFFECT_MOVE, AX, 4, true, .a = of_register(AX));
        break;
    case STRING:
    case SYSTEM_CALL:
        // LLVM lists neither the count of a repeated instruction nor what the kernel changes.
        EFFECT(EFFECT_STORE, NO_REGISTER, .a = anything(x86, SCRATCH), .b = of_number(0));
        decoding_forget_results(decoding);
        EFFECT(EFFECT_FORGET, CX);
        if (x86->operation == SYSTEM_CALL) {
            decoding->instruction.may_stop = true;
            EFFECT(EFFECT_FORGET, AX);
            EFFECT(EFFECT_FORGET, x86->word == 8 ? R11 : AX);
            EFFECT(EFFECT_FORGET_FLAGS);
        }
        break;
    case NOTHING:
        decoding->instruction.is_padding = true;
        break;
    case PAUSE:
        decoding->instruction.is_padding = decoding->instruction.may_stop = true;
        break;
    case NOT_FOLLOWED:
        decoding_add_gap(decoding, CODE_BRANCH);
        EFFECT(EFFECT_STOP);
        break;
    default:
        EFFECT(EFFECT_STOP);
        break;
    }
}

bool x86_decode(struct decoding *decoding) {
    if (!decoding_read(decoding, 0))
        return false;
    uint32_t rule = decoding->rule;
    struct x86 x86 = {decoding,
                      (enum operation)(rule & 0xff),
                      (enum form)(rule >> 8 & 0xff),
                      (uint8_t)(rule >> 16),
                      (uint8_t)(rule >> 24),
                      decoding->file->word_bytes,
                      decoding->address + decoding->raw.size};
    if (x86.operation > JMP) {
        decode_named(&x86);
    } else if (x86.operation == OTHER || !decode_sized(&x86)) {
        decoding->instruction.effect_count = 0;
        describe(&x86);
    }
    return true;
}
