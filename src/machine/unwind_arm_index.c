// .ARM.exidx and .ARM.extab, as Arm's Exception Handling ABI lays them out.
#include "machine/unwind_formats.h"

#include <elf.h>

enum { ENTRY_BYTES = 8, CANNOT_UNWIND = 1, FINISH = 0xb0, MOST_OPERATION_BYTES = 3 + 4 * 255 };

static bool is_compact(uint64_t word) {
    return word >> 31;
}

// A word holds a distance from itself in its low 31 bits.
static uint64_t address_from(uint64_t word, uint64_t address) {
    return (address + (word & 0x40000000 ? word | 0x80000000 : word)) & UINT32_MAX;
}

llscope_error *arm_index_list(const struct code_file *file, uint32_t section,
                              struct unwind_index *index) {
    const struct code_section *table = &file->sections.items[section];
    for (uint64_t offset = 0; offset < table->bytes.length; offset += ENTRY_BYTES) {
        struct unwind_cursor cursor = unwind_cursor_in(file, table, offset);
        uint64_t word = unwind_read_number(&cursor, 4);
        if (cursor.failed || is_compact(word)) {
            index->incomplete = true;
            continue;
        }
        uint64_t start = without_mode(file, address_from(word, table->address + offset));
        const struct code_section *code = code_section_at(file, start);
        if (code && code->flags & SHF_EXECINSTR)
            TRY(PUSH(index->places, {start, code->address + code->size, offset, section}));
    }
    return NULL;
}

struct operations {
    uint8_t bytes[MOST_OPERATION_BYTES];
    unsigned count, next;
};

static void add_operations(struct operations *operations, uint64_t word, unsigned count) {
    while (count--)
        operations->bytes[operations->count++] = (uint8_t)(word >> 8 * count);
}

static unsigned next_byte(struct operations *operations) {
    return operations->next < operations->count ? operations->bytes[operations->next++] : FINISH;
}

static int64_t words_in(unsigned mask) {
    return 4 * (int64_t)__builtin_popcount(mask);
}

static int64_t doubles_in(unsigned last) {
    return 8 * ((int64_t)last + 1);
}

// False when the stack pointer comes from elsewhere, or the operation is not known.
static bool pop(struct operations *operations, unsigned operation, int64_t *bytes) {
    if (operation < 0x80) {
        *bytes = (4 * (int64_t)(operation & 0x3f) + 4) * (operation & 0x40 ? -1 : 1);
    } else if (operation < 0x90) {
        enum { STACK_POINTER = 1 << (13 - 4) };
        unsigned mask = (operation & 0xf) << 8 | next_byte(operations);
        *bytes = words_in(mask);
        return mask && !(mask & STACK_POINTER);
    } else if ((operation & 0xf0) == 0xa0) {
        *bytes = 4 * ((int64_t)(operation & 7) + 1) + words_in(operation & 8);
    } else if (operation == 0xb1 || operation == 0xc7) {
        *bytes = words_in(next_byte(operations));
    } else if (operation == 0xb2) {
        unsigned byte = 0x80;
        *bytes = 0x204;
        for (unsigned shift = 2; byte & 0x80 && shift < 32; shift += 7) {
            byte = next_byte(operations);
            *bytes += (int64_t)(byte & 0x7f) << shift;
        }
        return byte < 0x80;
    } else if (operation == 0xb3) {
        *bytes = doubles_in(next_byte(operations) & 0xf) + 4;
    } else if (operation == 0xb4 || operation == 0xb5) {
        *bytes = operation == 0xb4 ? 4 : 0; // the code that authenticates a return address
    } else if ((operation & 0xf8) == 0xb8) {
        *bytes = doubles_in(operation & 7) + 4;
    } else if (operation == 0xc6 || operation == 0xc8 || operation == 0xc9) {
        *bytes = doubles_in(next_byte(operations) & 0xf);
    } else if ((operation & 0xe8) == 0xc0) {
        *bytes = doubles_in(operation & 7);
    } else {
        return false;
    }
    return true;
}

static uint64_t popped_in_all(struct operations *operations) {
    int64_t total = 0;
    for (unsigned operation; (operation = next_byte(operations)) != FINISH;) {
        int64_t bytes = 0;
        if (!pop(operations, operation, &bytes))
            return 0;
        total += bytes;
    }
    return (uint64_t)MAX_OF(total, 0);
}

struct unwind_facts arm_index_read(const struct code_file *file, const struct unwind_place *place) {
    struct unwind_cursor cursor =
        unwind_cursor_in(file, &file->sections.items[place->section], place->offset + 4);
    uint64_t address = unwind_cursor_address(&cursor);
    uint64_t word = unwind_read_number(&cursor, 4);
    if (word == CANNOT_UNWIND)
        return (struct unwind_facts){.says_nothing = true};
    bool is_inline = is_compact(word);
    if (!is_inline && !cursor.failed) {
        cursor = unwind_cursor_at(file, address_from(word, address));
        word = unwind_read_number(&cursor, 4);
    }
    // Personality routines other than the ABI's own three are taken to lay out their data as GCC's.
    bool has_personality = !is_compact(word);
    unsigned model = word >> 24 & 0x7f;
    unsigned first_bytes = has_personality || !model ? 3 : 2;
    if (has_personality)
        word = unwind_read_number(&cursor, 4);
    else if (model > 2)
        cursor.failed = true;
    struct operations operations;
    operations.count = operations.next = 0;
    add_operations(&operations, word, first_bytes);
    unsigned more_words = has_personality || model ? word >> 8 * first_bytes & 0xff : 0;
    cursor.failed |= is_inline && more_words;
    while (more_words--)
        add_operations(&operations, unwind_read_number(&cursor, 4), 4);
    if (cursor.failed)
        return (struct unwind_facts){.pads_unknown = true};
    // The index describes only a function's body, so it cannot tell a function from a part of one.
    struct unwind_facts facts = {popped_in_all(&operations), .starts_function = true};
    if (has_personality)
        facts.call_sites = unwind_cursor_address(&cursor);
    else if (!is_inline) // the ABI's own descriptors, which neither GCC nor LLVM writes
        facts.pads_unknown = unwind_read_number(&cursor, 4) || cursor.failed;
    return facts;
}
