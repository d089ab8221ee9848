// Looking things up in a file that open.c has read.
#include "machine/code_file.h"

#include "machine/search.h"

#include <elf.h>

const struct code_section *code_section_at(const struct code_file *file, uint64_t address) {
    uint32_t after = FIRST_WHERE(at, file->loaded.count,
                                 file->sections.items[file->loaded.items[at]].address > address);
    const struct code_section *section =
        after ? &file->sections.items[file->loaded.items[after - 1]] : NULL;
    return section && address - section->address < section->size ? section : NULL;
}

const struct code_section *code_section_named(const struct code_file *file, const char *name) {
    FOR_EACH (section, file->sections)
        if (equal(section->name, name))
            return section;
    return NULL;
}

const struct code_import *code_import_at(const struct code_file *file, uint64_t address) {
    uint64_t offset = without_mode(file, address) - file->first_import;
    uint64_t index = offset % FIRST_SLOT / IMPORT_SPACING;
    if (offset % IMPORT_SPACING || offset >= 2UL * FIRST_SLOT || index >= file->imports.count)
        return NULL;
    const struct code_import *import = &file->imports.items[index];
    return (import->kind == IMPORT_SLOT) == (offset >= FIRST_SLOT) ? import : NULL;
}

const struct code_symbol *code_function_at(const struct code_file *file, uint64_t code_address) {
    uint64_t index = code_address + 1 ? map_get(&file->functions, code_address + 1) : 0;
    return index ? &file->symbols.items[index - 1] : NULL;
}

const struct code_symbol *code_symbol_around(const struct code_file *file, uint64_t address) {
    enum { MOST_NESTED = 16 };
    uint32_t after = FIRST_WHERE(at, file->symbols.count,
                                 without_code_mode(file, &file->symbols.items[at]) > address);
    const struct code_symbol *found = NULL;
    for (uint32_t at = after; at-- && after - at <= MOST_NESTED;) {
        const struct code_symbol *symbol = &file->symbols.items[at];
        if (found && symbol->address != found->address)
            break;
        if (address - without_code_mode(file, symbol) < symbol->size)
            found = symbol;
    }
    return found;
}

const struct code_symbol *code_next_named(const struct code_file *file, const char *name,
                                          const struct code_symbol *previous) {
    uint64_t index = previous ? file->same_name.items[previous - file->symbols.items]
                              : map_get(&file->by_name, code_name_key(name));
    while (index && !equal(file->symbols.items[index - 1].name, name))
        index = file->same_name.items[index - 1];
    return index ? &file->symbols.items[index - 1] : NULL;
}

static bool is_marked_as_data(const struct code_file *file, uint64_t address) {
    uint32_t after = FIRST_WHERE(at, file->data.count, file->data.items[at].start > address);
    return after && address < file->data.items[after - 1].end;
}

bool code_is_instruction(const struct code_file *file, uint64_t code_address) {
    uint64_t address = without_mode(file, code_address);
    const struct code_section *section = code_section_at(file, address);
    return section && (section->flags & SHF_EXECINSTR) &&
           address - section->address < section->bytes.length && !is_marked_as_data(file, address);
}

const struct fixup *code_fixups(const struct code_file *file, const struct code_section *section,
                                uint64_t address, uint64_t size, uint32_t *count) {
    *count = 0;
    if (!section->fixup_count)
        return NULL;
    const struct fixup *all = file->fixups.items + section->first_fixup;
    uint32_t first = FIRST_WHERE(at, section->fixup_count, all[at].address >= address);
    while (first + *count < section->fixup_count && all[first + *count].address - address < size)
        ++*count;
    return all + first;
}

static uint64_t low_bits(uint64_t value, unsigned bits) {
    return bits < 64 ? value & ((1ULL << bits) - 1) : value;
}

static bool apply_fixup(const struct fixup *fixup, unsigned bytes, struct code_word *word) {
    unsigned bits = fixup->kind.bits;
    if (!bits || bits > 64 || (bits + 7) / 8 != bytes)
        return false;
    uint64_t own = low_bits(word->value, bits);
    uint64_t sign = 1ULL << (bits - 1);
    uint64_t value = fixup->target + (fixup->lacks_addend ? (own ^ sign) - sign : 0);
    switch (fixup->kind.role) {
    case FIXUP_RELATIVE:
        value -= fixup->address;
        break;
    case FIXUP_ADDED:
        value += own;
        break;
    case FIXUP_SUBTRACTED:
        value = own - value;
        break;
    case FIXUP_ABSOLUTE:
    case FIXUP_BASE:
    case FIXUP_IFUNC:
    case FIXUP_TLS_DESCRIPTOR:
        break;
    default:
        return false;
    }
    word->placed = true;
    word->value = word->value - own + low_bits(value, bits);
    return true;
}

// Whether the word before reaches into this one, as does a variable that the loader copies.
static bool is_overlapped(const struct code_file *file, const struct code_section *section,
                          const struct fixup *first, uint64_t address) {
    if (!first || first == file->fixups.items + section->first_fixup)
        return false;
    const struct fixup *before = first - 1;
    uint64_t bytes = before->kind.role == FIXUP_COPY      ? before->target
                     : before->kind.role == FIXUP_UNKNOWN ? 4
                     : before->kind.bits <= 64            ? before->kind.bits / 8U
                                                          : 0;
    return address - before->address < bytes;
}

bool code_read_section(const struct code_file *file, const struct code_section *section,
                       uint64_t address, unsigned bytes, struct code_word *word) {
    uint64_t offset = address - section->address;
    if (!bytes || bytes > 8 || offset > section->bytes.length ||
        bytes > section->bytes.length - offset)
        return false;
    *word = (struct code_word){0};
    for (unsigned i = 0; i < bytes; i++)
        word->value |= (uint64_t)(unsigned char)section->bytes.bytes[offset + i]
                       << 8 * (file->big_endian ? bytes - 1 - i : i);
    uint32_t count = 0;
    const struct fixup *fixups = code_fixups(file, section, address, bytes, &count);
    for (uint32_t i = 0; i < count; i++)
        if (fixups[i].address != address || !apply_fixup(&fixups[i], bytes, word))
            return false;
    return !is_overlapped(file, section, fixups, address);
}

// These are writable so that the loader can fill in their addresses. glibc also keeps variables in
// them that it sets as it starts, so nothing but an address counts.
static bool holds_fixed_addresses(const struct code_section *section) {
    return section->type == SHT_INIT_ARRAY || section->type == SHT_FINI_ARRAY ||
           section->type == SHT_PREINIT_ARRAY || starts_with(section->name, ".data.rel.ro") ||
           is_one_of(section->name, ".got .got.plt .igot.plt");
}

// A linker script may put code and variables in one section. What is in no variable's symbol and
// close after a function's start is that function's constant.
static bool is_literal(const struct code_file *file, uint64_t address) {
    uint32_t after = FIRST_WHERE(at, file->symbols.count,
                                 without_code_mode(file, &file->symbols.items[at]) > address);
    const struct code_symbol *symbol = code_symbol_around(file, address);
    symbol = symbol ? symbol : after ? &file->symbols.items[after - 1] : NULL;
    return symbol && symbol->kind == SYMBOL_FUNCTION &&
           (address - without_code_mode(file, symbol) < symbol->size ||
            is_marked_as_data(file, address));
}

bool code_read_constant(const struct code_file *file, uint64_t address, unsigned bytes,
                        struct code_word *word) {
    const struct code_import *import = code_import_at(file, address);
    if (import && import->kind == IMPORT_SLOT && bytes == file->word_bytes) {
        *word = (struct code_word){import->address, true};
        return true;
    }
    const struct code_section *section = code_section_at(file, address);
    if (!section || !code_read_section(file, section, address, bytes, word))
        return false;
    if (!(section->flags & SHF_WRITE))
        return true;
    if (section->flags & SHF_EXECINSTR)
        return is_literal(file, address);
    return holds_fixed_addresses(section) && bytes == file->word_bytes &&
           (word->placed || (file->fixed && code_section_at(file, word->value)));
}
