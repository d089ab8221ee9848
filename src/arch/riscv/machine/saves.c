// The ways to save and restore many registers at once: Zcmp's instructions, and the routines that
// -msave-restore calls. Both take RA, S0, S1 and so on, and keep the stack aligned to 16 bytes.
#include "arch/riscv/machine/riscv.h"

#include <elf.h>

enum { MOST_SAVED = 13, MOST_SAVED_EMBEDDED = 3, ALIGNMENT = 16 };

struct save_area {
    unsigned count;
    int64_t bytes;
    bool return_address_on_top;
};

static uint8_t saved_register(unsigned index) {
    return (uint8_t)(!index ? RA : index < 3 ? S0 + index - 1 : S2 + index - 3);
}

static int64_t bytes_for(const struct decoding *decoding, unsigned count) {
    return ((int64_t)count * decoding->file->word_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
}

static void move_stack(struct decoding *decoding, int64_t bytes) {
    ADD_EFFECT(decoding, EFFECT_ADD, SP, .a = of_register(SP), .b = of_number(bytes));
}

// The area lies just above the stack pointer, with the registers at its top.
static void access_area(struct decoding *decoding, struct save_area area, enum effect_kind kind) {
    uint8_t word = decoding->file->word_bytes;
    for (unsigned i = 0; i < area.count; i++) {
        int64_t from_top = area.return_address_on_top ? i + 1 : area.count - i;
        ADD_EFFECT(decoding, (uint8_t)kind, saved_register(i), word, .a = of_register(SP),
                   .b = of_number(area.bytes - from_top * word));
    }
}

static void add_return(struct decoding *decoding) {
    ADD_EFFECT(decoding, EFFECT_JUMP, .a = of_register(RA), .b = of_number(0));
}

// The operands are the list, which is 4 for RA alone and never ends at S10, and further bytes.
static struct save_area listed_area(const struct decoding *decoding) {
    unsigned list = decoding_immediate(decoding, 0) & 15;
    unsigned count = list == 15 ? MOST_SAVED : MAX_OF(list, 4) - 3;
    return (struct save_area){count, bytes_for(decoding, count) + decoding_immediate(decoding, 1)};
}

void riscv_push(struct decoding *decoding) {
    struct save_area area = listed_area(decoding);
    move_stack(decoding, -area.bytes);
    access_area(decoding, area, EFFECT_STORE);
}

void riscv_pop(struct decoding *decoding) {
    struct save_area area = listed_area(decoding);
    access_area(decoding, area, EFFECT_LOAD);
    move_stack(decoding, area.bytes);
    if (equal(decoding->opcode->name, "CM_POPRETZ"))
        ADD_EFFECT(decoding, EFFECT_MOVE, A0, .a = of_number(0), .b = of_number(0));
    if (!equal(decoding->opcode->name, "CM_POP"))
        add_return(decoding);
}

// The routines come in groups that fill the aligned area. For the embedded ABIs, libgcc's always
// save three registers, which is the most that compiler-rt's do.
static bool routine_area(const struct decoding *decoding, const char *name, const char *start,
                         struct save_area *area) {
    if (!starts_with(name, start) ||
        !is_one_of(name + strlen(start), "0 1 2 3 4 5 6 7 8 9 10 11 12"))
        return false;
    unsigned count = 1 + (unsigned)strtoul(name + strlen(start), NULL, 10);
    int64_t word = decoding->file->word_bytes;
    if (decoding->file->flags & EF_RISCV_RVE) {
        *area = (struct save_area){MOST_SAVED_EMBEDDED, MOST_SAVED_EMBEDDED * word, true};
        return count <= MOST_SAVED_EMBEDDED;
    }
    int64_t bytes = bytes_for(decoding, count);
    *area = (struct save_area){(unsigned)MIN_OF(bytes / word, MOST_SAVED), bytes, true};
    return true;
}

bool riscv_use_library_routine(struct decoding *decoding, uint64_t target, uint8_t link) {
    const struct code_import *import = code_import_at(decoding->file, target);
    struct save_area area;
    if (!import || import->kind != IMPORT_SYMBOL || import->defined)
        return false;
    if (link == T0 && routine_area(decoding, import->name, "__riscv_save_", &area)) {
        // All but the smallest first make room for every register, and then give some back.
        bool dips = area.bytes > ALIGNMENT && !(decoding->file->flags & EF_RISCV_RVE);
        int64_t deepest = dips ? bytes_for(decoding, MOST_SAVED) : area.bytes;
        move_stack(decoding, -deepest);
        move_stack(decoding, deepest - area.bytes);
        access_area(decoding, area, EFFECT_STORE);
        ADD_EFFECT(decoding, EFFECT_FORGET, T0);
        ADD_EFFECT(decoding, EFFECT_FORGET, T1);
        return true;
    }
    if (link == NO_REGISTER && routine_area(decoding, import->name, "__riscv_restore_", &area)) {
        access_area(decoding, area, EFFECT_LOAD);
        move_stack(decoding, area.bytes);
        add_return(decoding);
        return true;
    }
    return false;
}
