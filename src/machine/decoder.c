#include "machine/decoder.h"

// No instruction of any set is longer.
enum { LONGEST_INSTRUCTION = 16 };

struct known_opcode {
    struct bridge_opcode facts;
    uint32_t rule;
};

// LLVM takes longer over an instruction than the rest of the walk, and most encodings repeat.
enum { REMEMBERED_BITS = 13, REMEMBERED_OPERANDS = 7 };

struct remembered {
    uint32_t bits;
    uint16_t opcode;                  // 0 while it is empty
    uint8_t operand_count, registers; // a bit for each operand that is one
    int64_t values[REMEMBERED_OPERANDS];
};

struct disassembler {
    const struct disassembler_choice *choice;
    bridge_disassembler *llvm;
    index_array overlaps; // for each of LLVM's registers, the numbered ones that it overlaps
    unsigned flags;       // LLVM's number for them
    ARRAY(struct known_opcode *) opcodes;
    struct remembered *remembered;
};

static void disassembler_destroy(struct disassembler *disassembler) {
    FOR_EACH (opcode, disassembler->opcodes)
        free(*opcode);
    array_free(&disassembler->opcodes);
    array_free(&disassembler->overlaps);
    free(disassembler->remembered);
    bridge_disassembler_destroy(disassembler->llvm);
    free(disassembler);
}

void decoders_free(struct decoders *decoders) {
    FOR_EACH (disassembler, decoders->made)
        disassembler_destroy(*disassembler);
    array_free(&decoders->made);
}

struct alias_mark {
    uint32_t *overlaps;
    uint32_t bit;
};

static void mark_alias(void *user, unsigned alias) {
    const struct alias_mark *mark = user;
    mark->overlaps[alias] |= mark->bit;
}

// -1 when the name is not among the space-separated ones.
static int position_among(const char *name, const char *names) {
    size_t length = strlen(name);
    for (int position = 0; *names; position++) {
        size_t own = strcspn(names, " ");
        if (own == length && memcmp(names, name, length) == 0)
            return position;
        names += own + (names[own] == ' ');
    }
    return -1;
}

static llscope_error *prepare(struct disassembler *made, const struct instruction_set *set) {
    TRY(EXTEND(made->opcodes, bridge_opcode_count(made->llvm)));
    TRY(EXTEND(made->overlaps, bridge_register_count(made->llvm)));
    for (unsigned number = 1; number < made->overlaps.count; number++) {
        const char *name = bridge_register_name(made->llvm, number);
        int position = position_among(name, set->registers);
        if (position >= 0)
            bridge_register_aliases(made->llvm, number, mark_alias,
                                    &(struct alias_mark){made->overlaps.items, 1U << position});
        if (set->flags && equal(name, set->flags))
            made->flags = number;
    }
    return NULL;
}

static llscope_error *find_disassembler(struct decoding *decoding, unsigned index) {
    const struct instruction_set *set = decoding->file->set;
    const struct disassembler_choice *choice = &set->disassemblers[index];
    FOR_EACH (made, decoding->decoders->made) {
        decoding->disassembler = *made;
        if ((*made)->choice == choice)
            return NULL;
    }
    struct disassembler *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->choice = choice;
    made->llvm = bridge_disassembler_create(choice->triple, choice->cpu ? choice->cpu : "",
                                            choice->features ? choice->features : "");
    llscope_error *error = made->llvm ? prepare(made, set) : NULL;
    error = error ? error : PUSH(decoding->decoders->made, made);
    if (error)
        disassembler_destroy(made);
    else
        decoding->disassembler = made;
    return error;
}

static bool disassemble(struct decoding *decoding) {
    bridge_disassembler *llvm = decoding->disassembler->llvm;
    struct slice bytes = {decoding->bytes.bytes,
                          MIN_OF(decoding->bytes.length, LONGEST_INSTRUCTION)};
    return llvm && bridge_disassemble(llvm, bytes, decoding->address, &decoding->raw) &&
           decoding->raw.size && decoding->raw.size <= bytes.length;
}

static bool recall(struct decoding *decoding, unsigned size) {
    struct disassembler *disassembler = decoding->disassembler;
    struct bridge_instruction *raw = &decoding->raw;
    if (!disassembler->remembered &&
        !(disassembler->remembered =
              calloc(1 << REMEMBERED_BITS, sizeof *disassembler->remembered))) {
        decoding->error = error_no_memory();
        return false;
    }
    uint32_t bits = 0;
    memcpy(&bits, decoding->bytes.bytes, size);
    struct remembered *known =
        &disassembler->remembered[bits * 0x9E3779B1U >> (32 - REMEMBERED_BITS)];
    if (known->opcode && known->bits == bits) {
        raw->opcode = known->opcode;
        raw->size = size;
        raw->operand_count = known->operand_count;
        for (unsigned at = 0; at < known->operand_count; at++)
            raw->operands[at] =
                (struct bridge_operand){known->values[at], known->registers >> at & 1};
        return true;
    }
    if (!disassemble(decoding))
        return false;
    if (raw->size == size && raw->operand_count <= REMEMBERED_OPERANDS &&
        raw->opcode <= UINT16_MAX) {
        *known = (struct remembered){bits, (uint16_t)raw->opcode, (uint8_t)raw->operand_count};
        for (unsigned at = 0; at < raw->operand_count; at++) {
            known->values[at] = raw->operands[at].value;
            known->registers |= (uint8_t)(raw->operands[at].is_register << at);
        }
    }
    return true;
}

bool decoding_read(struct decoding *decoding, unsigned choice) {
    if (decoding->error || (decoding->error = find_disassembler(decoding, choice)))
        return false;
    struct disassembler *disassembler = decoding->disassembler;
    unsigned size = decoding->expected_size;
    if (!(size && size <= decoding->bytes.length ? recall(decoding, size) : disassemble(decoding)))
        return false;
    struct known_opcode **known = &disassembler->opcodes.items[decoding->raw.opcode];
    if (!*known) {
        if (!(*known = malloc(sizeof **known))) {
            decoding->error = error_no_memory();
            return false;
        }
        (*known)->facts = bridge_opcode_describe(disassembler->llvm, decoding->raw.opcode);
        (*known)->rule = decoding->file->set->classify(&(*known)->facts);
    }
    decoding->opcode = &(*known)->facts;
    decoding->rule = (*known)->rule;
    decoding->instruction.size = (uint8_t)decoding->raw.size;
    decoding->fixups = code_fixups(decoding->file, decoding->section, decoding->address,
                                   decoding->raw.size, &decoding->fixup_count);
    return true;
}

static unsigned llvm_register(const struct decoding *decoding, unsigned operand) {
    const struct bridge_operand *raw = &decoding->raw.operands[operand];
    return operand < decoding->raw.operand_count && raw->is_register &&
                   (uint64_t)raw->value < decoding->disassembler->overlaps.count
               ? (unsigned)raw->value
               : 0;
}

uint32_t decoding_registers(const struct decoding *decoding, unsigned operand) {
    return decoding->disassembler->overlaps.items[llvm_register(decoding, operand)];
}

uint8_t decoding_register(const struct decoding *decoding, unsigned operand) {
    uint32_t registers = decoding_registers(decoding, operand);
    return registers ? (uint8_t)__builtin_ctz(registers) : NO_REGISTER;
}

const char *decoding_register_name(const struct decoding *decoding, unsigned operand) {
    unsigned number = llvm_register(decoding, operand);
    return number ? bridge_register_name(decoding->disassembler->llvm, number) : "";
}

void decoding_add(struct decoding *decoding, struct effect effect) {
    uint8_t *count = &decoding->instruction.effect_count;
    if (effect.reg == NO_REGISTER && effect.kind < EFFECT_LOAD)
        return;
    // One that does not fit must not go unnoticed.
    if (*count == MOST_EFFECTS)
        decoding->effects[*count - 1] =
            (struct effect){EFFECT_GAP, .a = of_number(CODE_UNDECODABLE)};
    else
        decoding->effects[(*count)++] = effect;
}

void decoding_add_gap(struct decoding *decoding, enum code_gap gap) {
    ADD_EFFECT(decoding, EFFECT_GAP, .a = of_number(gap));
}

void decoding_forget_results(struct decoding *decoding) {
    const struct bridge_opcode *opcode = decoding->opcode;
    const struct disassembler *disassembler = decoding->disassembler;
    uint32_t registers = 0;
    bool flags = false;
    for (unsigned at = 0; at < decoding->raw.operand_count; at++) {
        // The last fixed operand is the first of the list.
        if (at < opcode->result_count || (int)at == opcode->optional_result ||
            (opcode->list_is_results && at + 1 >= opcode->fixed_count)) {
            registers |= decoding_registers(decoding, at);
            flags |= disassembler->flags && llvm_register(decoding, at) == disassembler->flags;
        }
    }
    for (unsigned at = 0; at < opcode->implicit_result_count; at++) {
        registers |= disassembler->overlaps.items[opcode->implicit_results[at]];
        flags |= opcode->implicit_results[at] == disassembler->flags;
    }
    for (; registers; registers &= registers - 1)
        ADD_EFFECT(decoding, EFFECT_FORGET, (uint8_t)__builtin_ctz(registers));
    if (flags)
        ADD_EFFECT(decoding, EFFECT_FORGET_FLAGS);
}

void decoding_describe(struct decoding *decoding) {
    const struct bridge_opcode *opcode = decoding->opcode;
    for (unsigned at = 0; opcode->stores && at < decoding->raw.operand_count; at++)
        if (decoding_register(decoding, at) != NO_REGISTER)
            ADD_EFFECT(decoding, EFFECT_STORE, NO_REGISTER,
                       .a = of_register(decoding_register(decoding, at)), .b = of_number(0));
    decoding_forget_results(decoding);
    if (opcode->branches || opcode->calls || opcode->returns)
        decoding_add_gap(decoding, CODE_BRANCH);
    if (opcode->returns || opcode->traps)
        ADD_EFFECT(decoding, EFFECT_STOP);
}

llscope_error *decode_instruction(struct decoders *decoders, const struct code_file *file,
                                  uint64_t code_address, struct decoding *decoding) {
    decoding->decoders = decoders;
    decoding->file = file;
    decoding->code_address = code_address;
    decoding->address = without_mode(file, code_address);
    decoding->section = code_section_at(file, decoding->address);
    decoding->instruction = (struct instruction){0};
    decoding->error = NULL;
    decoding->expected_size = 0;
    const struct code_section *section = decoding->section;
    uint64_t offset = section ? decoding->address - section->address : 0;
    if (section && offset < section->bytes.length) {
        decoding->bytes =
            (struct slice){section->bytes.bytes + offset, section->bytes.length - offset};
        if (file->set->decode(decoding))
            return decoding->error;
    }
    decoding->instruction = (struct instruction){.size = 1};
    decoding_add_gap(decoding, CODE_UNDECODABLE);
    ADD_EFFECT(decoding, EFFECT_STOP);
    return decoding->error;
}
