// effects FILE TRIES MOST   prints the effects of random instructions, up to MOST for each opcode,
// as if each were the first of the file's .text. A line is a JSON array.
#include "bridge/object_tables.h"
#include "machine/decoder.h"

#include <stdio.h>

static void check(llscope_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", llscope_error_message(error));
        exit(2);
    }
}

static uint32_t next_random(uint64_t *seed) {
    *seed = *seed * 6364136223846793005 + 1442695040888963407;
    return (uint32_t)(*seed >> 32);
}

// Runs of equal bits make for special registers, and for opcodes that have few encodings.
static uint32_t random_word(uint64_t *seed) {
    uint32_t word = next_random(seed);
    for (unsigned runs = next_random(seed) % 4; runs; runs--) {
        uint32_t run = ((1U << (3 + next_random(seed) % 10)) - 1) << next_random(seed) % 24;
        word = next_random(seed) % 2 ? word | run : word & ~run;
    }
    return word;
}

static void print_operand(const struct operand *operand) {
    printf(",[%ld,%u,%u,%u,%d]", operand->number, operand->reg, operand->shift, operand->bytes,
           operand->is_signed);
}

static void print(const struct decoding *decoding, uint32_t word) {
    const struct instruction *instruction = &decoding->instruction;
    printf("[\"%s\",%u,%u,%u,%u,[", decoding->opcode->name, word, instruction->size,
           instruction->condition, instruction->unconditional);
    for (unsigned i = 0; i < instruction->effect_count; i++) {
        const struct effect *effect = &decoding->effects[i];
        printf("%s[%u,%u,%u,%d", i ? "," : "", effect->kind, effect->reg, effect->bytes,
               effect->is_signed);
        print_operand(&effect->a);
        print_operand(&effect->b);
        printf("]");
    }
    printf("]]\n");
}

int main(int count, char **arguments) {
    bridge_object *object = count == 4 ? bridge_object_from_file(arguments[1]) : NULL;
    if (!object)
        return 2;
    struct code_file *file = NULL;
    check(code_file_open(object, arguments[1], &file));
    struct code_section *text = (struct code_section *)code_section_named(file, ".text");
    uint32_t word = 0;
    text->bytes = (struct slice){(const char *)&word, sizeof word};
    struct decoders decoders = {0};
    SCOPED_MAP struct map printed = {0};
    uint64_t seed = 1;
    for (uint64_t tries = strtoul(arguments[2], NULL, 10); tries; tries--) {
        struct decoding decoding = {0};
        word = random_word(&seed);
        check(decode_instruction(&decoders, file, text->address, &decoding));
        if (decoding.instruction.size == 1 ||
            map_get(&printed, KEY(decoding.opcode)) >= strtoul(arguments[3], NULL, 10))
            continue;
        check(map_add(&printed, KEY(decoding.opcode), 1));
        print(&decoding, decoding.instruction.size == 2 ? word & 0xffff : word);
    }
    decoders_free(&decoders);
    code_file_destroy(file);
    return 0;
}
