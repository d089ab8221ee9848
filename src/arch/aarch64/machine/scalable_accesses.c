// Loads and stores of SVE and SME, whose last two operands are a base and an offset.
#include "arch/aarch64/machine/aarch64.h"

// What the offset counts. A rule holds one of these, and above it the size of a step.
enum step { STEP_EIGHTHS = 1, STEP_BYTES, STEP_ELEMENTS };
enum { STEP_BITS = 2 };

static uint32_t rule_of(enum step step, unsigned size) {
    return size << STEP_BITS | step;
}

// The logarithm of the bytes that a letter stands for, or -1.
static int size_of(char letter) {
    static const char letters[] = "BHWDQ";
    const char *found = letter ? strchr(letters, letter == 'S' ? 'W' : letter) : NULL;
    return found ? (int)(found - letters) : -1;
}

static bool ends_with(const char *name, const char *end) {
    return strlen(name) >= strlen(end) && equal(name + strlen(name) - strlen(end), end);
}

// A name is like LD1SB_D_IMM: the count of vectors, an element's size in memory, and in a vector.
uint32_t aarch64_classify_scalable_access(const struct bridge_opcode *opcode) {
    const char *name = opcode->name;
    if (is_one_of(name, "LDR_ZXI STR_ZXI LDR_ZA STR_ZA"))
        return rule_of(STEP_EIGHTHS, 8);
    if (is_one_of(name, "LDR_PXI STR_PXI"))
        return rule_of(STEP_EIGHTHS, 1);
    bool is_scattered = starts_with(name, "GLD") || starts_with(name, "SST");
    const char *digit = strpbrk(name, "1234");
    if (!digit || !(is_scattered || starts_with(name, "LD") || starts_with(name, "ST")) ||
        !(opcode->loads || opcode->stores))
        return 0;
    const char *size = digit + 1;
    bool has_offset = ends_with(name, "_IMM") || ends_with(name, "_ZRI");
    if (starts_with(size, "_MXIPXX")) {
        size = name + strlen(name) - 1;
    } else if (starts_with(size, "RQ_") || starts_with(size, "RO_")) {
        if (has_offset)
            return rule_of(STEP_BYTES, size[1] == 'Q' ? 16 : 32);
        size += 3;
    } else {
        size += *size == 'R';
        size += *size == 'S';
    }
    int in_memory = size_of(*size);
    if (in_memory < 0 || (size[1] && size[1] != '_'))
        return 0;
    if (!has_offset)
        return rule_of(STEP_ELEMENTS, (unsigned)in_memory);
    if (digit[1] == 'R')
        return rule_of(STEP_BYTES, 1U << in_memory);
    unsigned vectors = strstr(name, "_2Z") ? 2 : strstr(name, "_4Z") ? 4 : (unsigned)(*digit - '0');
    int in_vector = size[1] && size[2] && size[3] == '_' ? size_of(size[2]) : in_memory;
    return rule_of(STEP_EIGHTHS, 8 * vectors >> MAX_OF(in_vector - in_memory, 0));
}

void aarch64_decode_scalable_access(struct decoding *decoding, uint32_t rule) {
    unsigned last = decoding->raw.operand_count - 1;
    unsigned size = rule >> STEP_BITS;
    enum step step = rule & ((1U << STEP_BITS) - 1);
    struct operand base = of_register(decoding_register(decoding, last - 1));
    struct operand offset = of_number(decoding_immediate(decoding, last) * size);
    if (base.reg == NO_REGISTER) { // a vector of addresses
        ADD_EFFECT(decoding, EFFECT_FORGET, SCRATCH);
        base = of_register(SCRATCH);
        offset = of_number(0);
    } else if (step == STEP_EIGHTHS) {
        ADD_EFFECT(decoding, EFFECT_ADD_VECTORS, SCRATCH, .a = base, .b = offset);
        base = of_register(SCRATCH);
        offset = of_number(0);
    } else if (step == STEP_ELEMENTS) {
        offset = aarch64_extended(decoding_register(decoding, last), 3, size);
        if (decoding_register_name(decoding, last)[0] == 'Z') {
            ADD_EFFECT(decoding, EFFECT_FORGET, SCRATCH);
            offset = of_register(SCRATCH);
        }
    }
    ADD_EFFECT(decoding, decoding->opcode->stores ? EFFECT_STORE : EFFECT_LOAD, NO_REGISTER,
               .a = base, .b = offset);
}
