#include "machine/size_tables.h"

// Reading past the end sets `cut_short` and yields zeros.
struct cursor {
    const struct code_file *file;
    const struct code_section *section;
    struct map *sizes;
    uint64_t at;
    bool cut_short;
};

static uint64_t read_number(struct cursor *cursor, unsigned size) {
    const struct code_section *section = cursor->section;
    struct code_word word = {0};
    cursor->cut_short |=
        cursor->at > section->bytes.length || size > section->bytes.length - cursor->at;
    if (cursor->cut_short ||
        !code_read_section(cursor->file, section, section->address + cursor->at, size, &word))
        word.value = 0;
    cursor->at += size;
    return word.value;
}

static llscope_error *add_size(struct cursor *cursor, uint64_t address, uint64_t bytes) {
    const struct code_import *import = code_import_at(cursor->file, address);
    uint64_t key = without_mode(cursor->file, import ? import->address : address) + 1;
    return cursor->cut_short || !key || bytes >= INT64_MAX || map_get(cursor->sizes, key)
               ? NULL
               : map_put(cursor->sizes, key, bytes + 1);
}

// An address, then the size as unsigned LEB128.
static llscope_error *read_stack_size(struct cursor *cursor) {
    uint64_t address = read_number(cursor, cursor->file->word_bytes);
    uint64_t bytes = 0;
    uint64_t byte = 0x80;
    for (unsigned shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        byte = read_number(cursor, 1);
        bytes |= (byte & 0x7f) << shift;
    }
    return add_size(cursor, address, bytes);
}

// One table of format 3. A linked file has one from each object, so all of it must be skipped.
static llscope_error *read_stack_map(struct cursor *cursor) {
    cursor->cut_short |= read_number(cursor, 1) != 3;
    cursor->at += 3;
    uint64_t functions = read_number(cursor, 4);
    uint64_t constants = read_number(cursor, 4);
    uint64_t records = read_number(cursor, 4);
    for (; functions && !cursor->cut_short; functions--) {
        uint64_t address = read_number(cursor, 8);
        TRY(add_size(cursor, address, read_number(cursor, 8)));
        cursor->at += 8;
    }
    cursor->at += constants * 8;
    for (; records && !cursor->cut_short; records--) {
        cursor->at += 14;
        uint64_t locations = read_number(cursor, 2);
        cursor->at = (cursor->at + locations * 12 + 7) / 8 * 8 + 2;
        uint64_t live_registers = read_number(cursor, 2);
        cursor->at = (cursor->at + live_registers * 4 + 7) / 8 * 8;
    }
    return NULL;
}

llscope_error *size_tables_read(const struct code_file *file, struct map *sizes) {
    FOR_EACH (section, file->sections) {
        bool is_map = equal(section->name, ".llvm_stackmaps");
        if (!is_map && !equal(section->name, ".stack_sizes"))
            continue;
        struct cursor cursor = {file, section, sizes};
        while (!cursor.cut_short && cursor.at < section->bytes.length)
            TRY((is_map ? read_stack_map : read_stack_size)(&cursor));
        if (cursor.cut_short)
            return error_new(LLSCOPE_ERROR_INPUT, "its %s section is damaged", section->name);
    }
    return NULL;
}
