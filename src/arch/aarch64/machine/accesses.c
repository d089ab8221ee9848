// Loads and stores. LLVM has over a thousand opcodes for a few regular encodings, so once it has
// accepted an instruction, the fields are read from the word itself.
#include "arch/aarch64/machine/aarch64.h"

enum indexing { AT_OFFSET, POST_INDEXED, PRE_INDEXED };

struct access {
    uint8_t base; // NO_REGISTER when `offset` is the whole address
    struct operand offset;
    enum indexing indexing;
    bool stores;
    unsigned count, bytes; // of its items. An access of tags alone has none
    uint8_t registers[2];
    bool is_signed;
    bool is_narrow; // a signed load fills only the low half of its register
};

static unsigned field(uint32_t word, unsigned lowest, unsigned width) {
    return word >> lowest & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width) {
    int64_t sign = (int64_t)1 << (width - 1);
    return (field(word, lowest, width) ^ sign) - sign;
}

static bool is_of_vectors(uint32_t word) {
    return field(word, 26, 1);
}

static uint8_t register_or_zero(uint32_t word, unsigned lowest) {
    return field(word, lowest, 5) == SP ? NO_REGISTER : (uint8_t)field(word, lowest, 5);
}

static uint8_t data_register(uint32_t word, unsigned lowest) {
    return is_of_vectors(word) ? NO_REGISTER : register_or_zero(word, lowest);
}

static enum indexing indexing_of(unsigned mode) {
    return mode == 1 ? POST_INDEXED : mode == 3 ? PRE_INDEXED : AT_OFFSET;
}

static struct access of_one_item(uint32_t word, unsigned bytes) {
    return (struct access){(uint8_t)field(word, 5, 5), of_number(0), .count = 1, .bytes = bytes,
                           .registers = {NO_REGISTER, NO_REGISTER}};
}

static struct operand unknown_number(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_FORGET, SECOND_SCRATCH);
    return of_register(SECOND_SCRATCH);
}

static void add_items(struct decoding *decoding, const struct access *access, uint8_t base,
                      struct operand offset) {
    for (unsigned i = 0; i < access->count; i++) {
        uint8_t reg = access->registers[i];
        ADD_EFFECT(decoding, access->stores ? EFFECT_STORE : EFFECT_LOAD, reg,
                   (uint8_t)access->bytes, access->is_signed,
                   .a = of_sum(base, (int64_t)i * access->bytes), .b = offset);
        if (access->is_narrow)
            ADD_EFFECT(decoding, EFFECT_MOVE, reg, 4, .a = of_register(reg), .b = of_number(0));
    }
}

static void add_access(struct decoding *decoding, const struct access *access) {
    uint8_t base = access->base;
    if (access->indexing == PRE_INDEXED)
        ADD_EFFECT(decoding, EFFECT_ADD, base, .a = of_register(base), .b = access->offset);
    // The first of a pair may replace the base.
    uint8_t from = base;
    if (access->count == 2 && !access->stores && access->registers[0] == base) {
        ADD_EFFECT(decoding, EFFECT_MOVE, SCRATCH, .a = of_register(base), .b = of_number(0));
        from = SCRATCH;
    }
    add_items(decoding, access, from,
              access->indexing == AT_OFFSET ? access->offset : of_number(0));
    if (access->indexing == POST_INDEXED)
        ADD_EFFECT(decoding, EFFECT_ADD, base, .a = of_register(base), .b = access->offset);
    // The architecture leaves open what a register gets that is written twice.
    for (unsigned i = 0; i < access->count && !access->stores; i++)
        if (access->registers[i] == access->registers[1 - i] ||
            (access->registers[i] == base && access->indexing != AT_OFFSET))
            ADD_EFFECT(decoding, EFFECT_FORGET, access->registers[i]);
}

static struct access of_literal(struct decoding *decoding, uint32_t word) {
    unsigned form = field(word, 30, 2);
    bool is_signed = !is_of_vectors(word) && form == 2;
    struct access access = of_one_item(word, is_signed ? 4 : 4U << form);
    access.count = form != 3; // that is a prefetch
    access.base = NO_REGISTER;
    access.offset = of_address(decoding->address + (uint64_t)(4 * signed_field(word, 5, 19)));
    if (!aarch64_link(decoding, PART_WHOLE, &access.offset))
        access.offset = unknown_number(decoding);
    access.registers[0] = data_register(word, 0);
    access.is_signed = is_signed;
    return access;
}

static struct access of_pair(uint32_t word) {
    unsigned form = field(word, 30, 2);
    bool stores = !field(word, 22, 1);
    bool is_special = !is_of_vectors(word) && form == 1; // LDPSW, or STGP with its tag
    unsigned bytes = is_of_vectors(word) ? 4U << MIN_OF(form, 2) : form >= 2 ? 8 : 4;
    struct access access = of_one_item(word, is_special && stores ? 8 : bytes);
    access.offset = of_number(signed_field(word, 15, 7) * (is_special && stores ? 16 : bytes));
    access.indexing = indexing_of(field(word, 23, 2));
    access.stores = stores;
    access.count = 2;
    access.registers[0] = data_register(word, 0);
    access.registers[1] = data_register(word, 10);
    access.is_signed = is_special && !stores;
    return access;
}

// At an offset of nine bits, which most of the forms have.
static struct access of_single(uint32_t word) {
    unsigned size = field(word, 30, 2);
    unsigned form = field(word, 22, 2);
    struct access access = of_one_item(word, is_of_vectors(word) && form >= 2 ? 16 : 1U << size);
    access.offset = of_number(signed_field(word, 12, 9));
    access.registers[0] = data_register(word, 0);
    access.stores = is_of_vectors(word) ? !(form & 1) : !form;
    if (!is_of_vectors(word) && form >= 2) {
        access.count = size != 3; // that is a prefetch
        access.is_signed = true;
        access.is_narrow = form == 3;
    }
    return access;
}

static struct access of_scaled(struct decoding *decoding, uint32_t word) {
    struct access access = of_single(word);
    access.offset = of_number((int64_t)field(word, 10, 12) * access.bytes);
    const struct fixup *fixup = aarch64_fixup(decoding);
    if (aarch64_is_from_table_page(fixup)) {
        access.base = NO_REGISTER;
        access.offset = of_address(fixup->target);
    } else if (!aarch64_link(decoding, PART_IN_PAGE, &access.offset)) {
        access.offset = unknown_number(decoding);
    }
    return access;
}

static struct access of_indexed(uint32_t word) {
    struct access access = of_single(word);
    unsigned shift = field(word, 12, 1) ? (unsigned)__builtin_ctz(access.bytes) : 0;
    access.offset = aarch64_extended(register_or_zero(word, 16), field(word, 13, 3), shift);
    return access;
}

static struct access of_authenticated(uint32_t word) {
    struct access access = of_one_item(word, 8);
    access.offset = of_number(8 * (field(word, 12, 9) - ((int64_t)field(word, 22, 1) << 9)));
    access.indexing = field(word, 11, 1) ? PRE_INDEXED : AT_OFFSET;
    access.registers[0] = data_register(word, 0);
    return access;
}

// STG and ST2G write only tags. STZG and STZ2G also clear the memory.
static struct access of_tags(uint32_t word) {
    struct access access = of_one_item(word, field(word, 23, 1) ? 32 : 16);
    access.offset = of_number(16 * signed_field(word, 12, 9));
    access.indexing = indexing_of(field(word, 10, 2));
    access.stores = true;
    access.count = field(word, 22, 1);
    return access;
}

static unsigned structure_bytes(uint32_t word) {
    if (!field(word, 24, 1)) {
        static const uint8_t registers[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
        return registers[field(word, 12, 4)] * (field(word, 30, 1) ? 16U : 8U);
    }
    unsigned lanes = (field(word, 13, 1) << 1 | field(word, 21, 1)) + 1;
    unsigned scale = field(word, 14, 2);
    return lanes << (scale == 3 ? field(word, 10, 2) : scale == 2 ? 2 + field(word, 10, 1) : scale);
}

// LD1 to LD4, and their stores.
static struct access of_structures(uint32_t word) {
    struct access access = of_one_item(word, structure_bytes(word));
    access.stores = !field(word, 22, 1);
    if (field(word, 23, 1)) {
        uint8_t step = register_or_zero(word, 16);
        access.offset = step == NO_REGISTER ? of_number(access.bytes) : of_register(step);
        access.indexing = POST_INDEXED;
    }
    return access;
}

// Exclusive and ordered accesses, and compare-and-swap.
static struct access of_exclusive(uint32_t word) {
    bool is_pair = field(word, 21, 1) && !field(word, 23, 1);
    bool swaps = field(word, 21, 1) && (field(word, 23, 1) || !field(word, 31, 1));
    struct access access =
        of_one_item(word, is_pair ? 8U << field(word, 30, 1) : 1U << field(word, 30, 2));
    access.stores = swaps || !field(word, 22, 1);
    return access;
}

// The rest have no offset, and LLVM's tables tell their results.
static struct access of_other(const struct decoding *decoding, uint32_t word) {
    if ((word & 0x3f000000) == 0x08000000)
        return of_exclusive(word);
    unsigned operation = field(word, 12, 4);
    enum { SWAP = 8, LOAD_ACQUIRE = 12 };
    bool is_atomic =
        (word & 0x3f200c00) == 0x38200000 && (operation <= SWAP || operation == LOAD_ACQUIRE);
    struct access access = of_one_item(word, is_atomic ? 1U << field(word, 30, 2) : 0);
    access.stores = decoding->opcode->stores || !decoding->opcode->loads;
    return access;
}

// False for one whose registers are not followed.
static bool read_access(struct decoding *decoding, uint32_t word, struct access *access) {
    if ((word & 0x3b000000) == 0x18000000) {
        *access = of_literal(decoding, word);
    } else if ((word & 0x3a000000) == 0x28000000) {
        *access = of_pair(word);
    } else if ((word & 0x3b000000) == 0x39000000) {
        *access = of_scaled(decoding, word);
    } else if ((word & 0x3b200000) == 0x38000000) {
        *access = of_single(word);
        access->indexing = indexing_of(field(word, 10, 2));
    } else if ((word & 0x3b200c00) == 0x38200800) {
        *access = of_indexed(word);
    } else if ((word & 0xff200400) == 0xf8200400) {
        *access = of_authenticated(word);
    } else if ((word & 0x3f200c00) == 0x19000000 || (word & 0x3f200c00) == 0x1d000800) {
        *access = of_single(word); // LDAPUR and STLUR
    } else if ((word & 0xbe000000) == 0x0c000000 &&
               !is_one_of(decoding->opcode->name, "STL1 LDAP1")) {
        *access = of_structures(word);
    } else if ((word & 0xff200000) == 0xd9200000 && starts_with(decoding->opcode->name, "ST") &&
               field(word, 10, 2)) {
        *access = of_tags(word);
    } else {
        return false;
    }
    return true;
}

// An epilogue may give up a tagged frame in a loop, which as a whole adds its counter to SP.
static bool add_untagging_loop(struct decoding *decoding, uint32_t word) {
    const uint32_t untag_and_pop = 0xd9a027ff; // st2g sp, [sp], #32
    const uint32_t count_down = 0xf1008000;    // subs xN, xN, #32
    const uint32_t repeat = 0x54ffffc1;        // b.ne to the first
    if (word != untag_and_pop)
        return false;
    uint8_t counter = register_or_zero(aarch64_word(decoding, 1), 0);
    if (counter == NO_REGISTER || aarch64_word(decoding, 2) != repeat ||
        aarch64_word(decoding, 1) != (count_down | (uint32_t)counter << 5 | counter))
        return false;
    decoding->instruction.size = 12;
    ADD_EFFECT(decoding, EFFECT_ADD, SP, .a = of_register(SP), .b = of_register(counter));
    ADD_EFFECT(decoding, EFFECT_FORGET, counter);
    ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
    return true;
}

bool aarch64_decode_access(struct decoding *decoding) {
    enum { POP_SHADOW_STACK = 0xf85f8e5e }; // ldr x30, [x18, #-8]!
    uint32_t word = aarch64_word(decoding, 0);
    if ((word & 0x0a000000) != 0x08000000)
        return false;
    if (add_untagging_loop(decoding, word))
        return true;
    struct access access;
    if (word == POP_SHADOW_STACK) {
        ADD_EFFECT(decoding, EFFECT_ADD, X18, .a = of_register(X18), .b = of_number(-8));
        ADD_EFFECT(decoding, EFFECT_GET_RETURN_ADDRESS, LR);
    } else if (read_access(decoding, word, &access)) {
        add_access(decoding, &access);
    } else if (fits_one_of(decoding->opcode->name, "CPY* SET* MOPSSET*")) {
        // Copies and fills go upwards from their first register, for as long as another says.
        ADD_EFFECT(decoding, EFFECT_STORE, NO_REGISTER, .a = of_register(register_or_zero(word, 0)),
                   .b = of_number(0));
        decoding_forget_results(decoding);
        ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
    } else if (!equal(decoding->opcode->name, "LDG")) { // which changes only a pointer's tag
        access = of_other(decoding, word);
        add_access(decoding, &access);
        decoding_forget_results(decoding);
    }
    return true;
}
