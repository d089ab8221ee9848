// Compares the effects of random Arm and Thumb instructions with what qemu does.
#include "../programs/arm_step.h"
#include "check.h"

#include "base/file.h"
#include "machine/decoder.h"

#include <elf.h>
#include <unistd.h>

extern const struct instruction_set arm_instructions;

enum { SP = 13, LR, PC, TRIES_AT_EACH = 3 };

struct bench {
    struct code_file file;
    struct decoders decoders;
    uint32_t page[STEP_CODE_BYTES / 4];
};

// What the effects say of the state after a step.
struct model {
    uint32_t values[REGISTER_SLOTS];
    bool known[REGISTER_SLOTS];
    uint32_t flags, known_flags;
    uint32_t next; // a code address
    bool next_is_known, gives_up, stores_anywhere;
    uint8_t bytes[STEP_DATA_BYTES];
    enum { UNTOUCHED, WRITTEN, SPOILT } touched[STEP_DATA_BYTES];
};

static bool is_thumb(const struct step *step) {
    return step->state.status & STEP_THUMB;
}

// Yields the last instruction, which may follow an IT.
static void decode_step(struct bench *bench, const struct step *step, struct decoding *decoding) {
    memcpy((char *)bench->page + (STEP_AT - STEP_CODE), step->code, sizeof step->code);
    uint64_t address = step->state.registers[PC] | is_thumb(step);
    OK(decode_instruction(&bench->decoders, &bench->file, address, decoding));
    if (decoding->instruction.governed)
        OK(decode_instruction(&bench->decoders, &bench->file, address + 2, decoding));
}

static bool evaluate(const struct model *model, struct operand operand, uint32_t *value) {
    uint32_t reg = operand.reg == NO_REGISTER ? 0 : model->values[operand.reg];
    unsigned unused = operand.bytes ? 32 - 8U * operand.bytes : 0;
    reg = operand.is_signed ? (uint32_t)((int32_t)(reg << unused) >> unused)
                            : reg << unused >> unused;
    *value = (reg << operand.shift) + (uint32_t)operand.number;
    return operand.reg == NO_REGISTER || model->known[operand.reg];
}

static bool load(const struct bench *bench, uint32_t address, struct effect effect,
                 uint32_t *value) {
    *value = 0;
    for (uint32_t at = effect.bytes; at--;) {
        uint32_t byte = address + at;
        if (byte - STEP_CODE < STEP_CODE_BYTES)
            *value = *value << 8 | ((const uint8_t *)bench->page)[byte - STEP_CODE];
        else if (byte - STEP_DATA < STEP_DATA_BYTES)
            *value = *value << 8 | (step_data(byte & ~3U) >> 8 * (byte & 3) & 0xFF);
        else
            return false;
    }
    unsigned unused = effect.is_signed && effect.bytes ? 32 - 8U * effect.bytes : 0;
    *value = (uint32_t)((int32_t)(*value << unused) >> unused);
    return true;
}

static void store(struct model *model, uint32_t address, struct effect effect) {
    bool known = effect.reg != NO_REGISTER && model->known[effect.reg];
    for (uint32_t at = 0; at < effect.bytes; at++) {
        uint32_t offset = address + at - STEP_DATA;
        if (offset >= STEP_DATA_BYTES)
            continue;
        model->touched[offset] = known ? WRITTEN : SPOILT;
        model->bytes[offset] = known ? (uint8_t)(model->values[effect.reg] >> 8 * at) : 0;
    }
}

enum { OVERFLOW = 1, CARRY = 2, ZERO = 4, NEGATIVE = 8 };

static uint32_t flags_of(uint32_t a, uint32_t b) {
    return ((a - b) >> 31) * NEGATIVE | (a == b) * ZERO | (a >= b) * CARRY |
           ((a ^ b) & (a ^ (a - b))) >> 31;
}

static bool holds(enum condition condition, uint32_t flags) {
    bool less = !(flags & NEGATIVE) != !(flags & OVERFLOW), zero = flags & ZERO;
    const bool even[] = {true,  zero,           flags & CARRY,    (flags & CARRY) && !zero,
                         !less, !less && !zero, flags & NEGATIVE, flags & OVERFLOW};
    return even[condition / 2 % LENGTH(even)] != (condition & 1);
}

static void apply(const struct bench *bench, struct model *model, struct effect effect) {
    uint32_t a = 0, b = 0, value = 0;
    bool a_is_known = evaluate(model, effect.a, &a);
    bool known = evaluate(model, effect.b, &b) && a_is_known;
    switch (effect.kind) {
    case EFFECT_MOVE:
    case EFFECT_ADD:
    case EFFECT_SUBTRACT:
        value = effect.kind == EFFECT_MOVE ? a : effect.kind == EFFECT_ADD ? a + b : a - b;
        break;
    case EFFECT_AND:
    case EFFECT_OR:
        value = effect.kind == EFFECT_AND ? a & b : a | b;
        break;
    case EFFECT_SHIFT_RIGHT:
        value = effect.is_signed ? (uint32_t)((int32_t)a >> b % 32) : a >> b % 32;
        break;
    case EFFECT_LOAD:
        known = known && effect.reg != NO_REGISTER && load(bench, a + b, effect, &value);
        break;
    case EFFECT_STORE:
        model->stores_anywhere |= !known || !effect.bytes;
        store(model, a + b, effect);
        return;
    case EFFECT_COMPARE:
    case EFFECT_TEST_ZERO:
    case EFFECT_FORGET_FLAGS:
        model->flags = flags_of(a, b);
        model->known_flags = !known || effect.kind == EFFECT_FORGET_FLAGS ? 0
                             : effect.kind == EFFECT_COMPARE              ? 15
                                                                          : ZERO;
        return;
    case EFFECT_JUMP:
    case EFFECT_CALL:
        value = model->next;
        model->next = effect.keeps_mode ? a | (model->next & 1) : a;
        model->next_is_known = known;
        known = true;
        break;
    case EFFECT_STOP:
    case EFFECT_GAP:
        model->gives_up = true;
        return;
    default:
        known = false;
    }
    if (effect.reg != NO_REGISTER) {
        model->values[effect.reg] = value;
        model->known[effect.reg] = known;
    }
}

static void predict(const struct bench *bench, const struct step *step,
                    const struct decoding *decoding, struct model *model) {
    const struct instruction *instruction = &decoding->instruction;
    uint32_t flags = step->state.status >> 28;
    *model = (struct model){.flags = flags,
                            .known_flags = 15,
                            .next = (uint32_t)decoding->code_address + instruction->size,
                            .next_is_known = true,
                            .gives_up = instruction->condition == IF_UNKNOWN};
    memcpy(model->values, step->state.registers, sizeof step->state.registers);
    memset(model->known, true, PC);
    for (unsigned at = 0; at < instruction->effect_count && !model->gives_up; at++) {
        if (at == instruction->unconditional && !holds(instruction->condition, model->flags))
            break;
        apply(bench, model, decoding->effects[at]);
    }
    // A comparison that is a part of a branch does not reach the flags.
    if (instruction->unconditional)
        model->flags = flags;
}

// NULL when they agree.
static const char *difference(const struct model *model, const struct step_result *result) {
    const struct step_state *state = &result->state;
    for (int reg = 0; reg < PC; reg++)
        if (model->known[reg] && model->values[reg] != state->registers[reg])
            return reg == SP ? "the stack pointer" : "a register";
    if (((state->status >> 28) ^ model->flags) & model->known_flags)
        return "the flags";
    // It is not defined where Arm's mode goes from an address that is not aligned.
    if (model->next_is_known && (model->next & 1 || model->next % 4 == 0) &&
        model->next != (state->registers[PC] | !!(state->status & STEP_THUMB)))
        return "the next instruction";
    uint32_t words[STEP_DATA_BYTES / 4];
    for (uint32_t at = 0; at < LENGTH(words); at++)
        words[at] = step_data(STEP_DATA + 4 * at);
    uint8_t before[STEP_DATA_BYTES];
    memcpy(before, words, sizeof words);
    for (uint32_t at = 0; at < result->change_count; at++)
        words[(result->changes[at].address - STEP_DATA) / 4] = result->changes[at].value;
    for (uint32_t at = 0; at < STEP_DATA_BYTES && !model->stores_anywhere; at++)
        if (model->touched[at] != SPOILT &&
            ((uint8_t *)words)[at] != (model->touched[at] ? model->bytes : before)[at])
            return "memory";
    return NULL;
}

// Registers 13 and 15, and fields of zeros, are where the special cases lie.
static uint32_t random_bits(uint64_t *seed) {
    static const uint32_t nibbles[] = {0, 0, SP, PC, PC};
    uint32_t bits = pick(seed, 1ULL << 32);
    for (uint32_t count = pick(seed, 6); count--;) {
        uint32_t place = 4 * pick(seed, 6);
        bits = (bits & ~(15U << place)) | nibbles[pick(seed, LENGTH(nibbles))] << place;
    }
    return bits;
}

static struct step random_step(uint64_t *seed, bool thumb) {
    struct step step = {.state.status = pick(seed, 16) << 28 | (thumb ? STEP_THUMB : 0)};
    for (int reg = 0; reg < PC; reg++)
        step.state.registers[reg] = reg != SP && !pick(seed, 4)
                                        ? pick(seed, 6) * 4
                                        : STEP_DATA + STEP_DATA_BYTES / 2 + 32 * pick(seed, 16);
    step.state.registers[PC] = STEP_AT;
    uint32_t bits = random_bits(seed);
    if (!thumb) {
        memcpy(step.code, (uint32_t[]){bits, STEP_TRAP, STEP_TRAP}, sizeof step.code);
        return step;
    }
    uint16_t halves[6], *at = halves;
    for (size_t half = 0; half < LENGTH(halves); half++)
        halves[half] = (uint16_t)STEP_THUMB_TRAP;
    at += pick(seed, 2);
    step.state.registers[PC] += (uint32_t)(2 * (at - halves));
    if (!pick(seed, 4))
        *at++ = (uint16_t)(0xBF08 | pick(seed, 14) << 4);
    at[0] = (uint16_t)(bits >> 16 | (pick(seed, 8) ? 0xE000 : 0));
    if (at[0] >> 8 == 0xBF)
        at[0] &= 0xFFF0; // a hint, and not another IT
    if (at[0] >= 0xE800)
        at[1] = (uint16_t)bits;
    memcpy(step.code, halves, sizeof halves);
    return step;
}

// These would enter the kernel, change the byte order, or run for ever or into the unknown.
static bool can_run(const struct step *step, const struct decoding *decoding,
                    const struct model *model) {
    const char *name = decoding->opcode->name;
    bool after_it = decoding->address != step->state.registers[PC];
    // qemu's Linux emulates an old FPU as coprocessors 1 and 2.
    uint32_t unit = step->code[0] >> 8 & 15;
    return !model->gives_up && (is_thumb(step) || (step->code[0] >> 26 & 3) != 3 || unit > 2) &&
           !is_one_of(name, "SVC tSVC HLT tHLT BKPT tBKPT SETEND tSETEND MSR MSRi t2MSR_AR") &&
           !(after_it && is_one_of(name, "tCBZ tCBNZ tBcc t2Bcc tMOVSr")) &&
           (!model->next_is_known || model->next - STEP_CODE >= STEP_CODE_BYTES ||
            (model->next & 1) == is_thumb(step)) &&
           (model->next - STEP_AT >= sizeof step->code ||
            model->next >= decoding->code_address + decoding->instruction.size);
}

static void run_steps(struct slice steps, struct text *results) {
    char folder[4096], command[8192];
    snprintf(folder, sizeof folder, "%s/llscope-steps-XXXXXX", temporary_folder());
    CHECK(mkdtemp(folder));
    snprintf(command, sizeof command,
             "cd '%s' && '%s' --target=armv7a-linux-gnueabi -O2 -ffreestanding -nostdlib -static "
             "--ld-path='%s' '%.*s/../programs/arm_stepper.c' -o stepper && cat > steps && "
             "qemu-arm -cpu max stepper < steps > results",
             folder, LLSCOPE_CLANG, LLSCOPE_LLD, (int)(strrchr(__FILE__, '/') - __FILE__),
             __FILE__);
    FILE *input = popen(command, "w"); // NOLINT(bugprone-command-processor)
    CHECK(input);
    fwrite(steps.bytes, 1, steps.length, input);
    int status = pclose(input);
    static const char *const names[] = {"results", "steps", "stepper"};
    for (size_t at = 0; at < LENGTH(names); at++) {
        snprintf(command, sizeof command, "%s/%s", folder, names[at]);
        if (!at && !status)
            OK(file_read(command, results));
        unlink(command);
    }
    rmdir(folder);
    CHECK(status == 0);
}

static void compare_with_qemu(bool thumb, uint32_t least_opcodes) {
    if (system("command -v qemu-arm >/dev/null") != 0) // NOLINT(bugprone-command-processor)
        SKIP("qemu-arm is not installed");
    const char *seeds = getenv("LLSCOPE_SEEDS");
    uint32_t scale = seeds ? (uint32_t)strtoul(seeds, NULL, 10) : 1;
    static struct bench bench;
    static struct model model;
    struct code_section section = {STEP_CODE,
                                   STEP_CODE_BYTES,
                                   ".text",
                                   {(const char *)bench.page, sizeof bench.page},
                                   SHF_EXECINSTR};
    bench.file = (struct code_file){.set = &arm_instructions,
                                    .word_bytes = 4,
                                    .variant = true,
                                    .sections = {&section, 1},
                                    .loaded = {&(uint32_t){0}, 1}};
    for (size_t at = 0; at < LENGTH(bench.page); at++)
        bench.page[at] = thumb ? STEP_THUMB_TRAP : STEP_TRAP;
    SCOPED_ARRAY ARRAY(struct step) steps = {0};
    SCOPED_MAP struct map tries = {0};
    SCOPED_MAP struct map compared = {0};
    struct decoding decoding;
    uint64_t seed = thumb;
    for (uint32_t round = 0; round < 60000 * scale; round++) {
        struct step step = random_step(&seed, thumb);
        decode_step(&bench, &step, &decoding);
        if (decoding.instruction.size == 1)
            continue;
        // The vector instructions are many, and few touch anything that is followed.
        uint64_t key = decoding.raw.opcode + 1UL;
        if (map_get(&tries, key) >= (decoding.instruction.effect_count ? TRIES_AT_EACH * scale : 1))
            continue;
        predict(&bench, &step, &decoding, &model);
        if (!can_run(&step, &decoding, &model))
            continue;
        OK(map_add(&tries, key, 1));
        OK(PUSH(steps, step));
    }
    SCOPED_TEXT struct text output = {0};
    run_steps((struct slice){(const char *)steps.items, steps.count * sizeof *steps.items},
              &output);
    CHECK(output.length == steps.count * sizeof(struct step_result));
    const struct step_result *result = (const struct step_result *)output.bytes;
    unsigned failures = 0;
    for (const struct step *step = steps.items; step < steps.items + steps.count;
         step++, result++) {
        decode_step(&bench, step, &decoding);
        if (result->state.registers[PC] == decoding.address)
            continue; // it faulted
        predict(&bench, step, &decoding, &model);
        OK(map_put(&compared, decoding.raw.opcode + 1UL, 1));
        const char *what = difference(&model, result);
        if (what && failures++ < 100)
            printf("%s (%08x %08x) differs in %s\n", decoding.opcode->name, step->code[0],
                   step->code[1], what);
    }
    decoders_free(&bench.decoders);
    assert_int_equal(failures, 0);
    CHECK(compared.count >= least_opcodes);
}

TEST(arm_mode_agrees_with_qemu) {
    compare_with_qemu(false, 400);
}

TEST(thumb_agrees_with_qemu) {
    compare_with_qemu(true, 400);
}

RUN_TESTS(cmocka_unit_test(arm_mode_agrees_with_qemu), cmocka_unit_test(thumb_agrees_with_qemu))
