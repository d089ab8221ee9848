// A relocatable x86-64 ELF file in memory, at any alignment.
#pragma once

#include "base/error.h"

#include <elf.h>
#include <stdbool.h>

struct elf_object {
    const char *bytes;
    size_t size;
    Elf64_Ehdr header;
    uint32_t section_count, symbol_count;
    Elf64_Shdr section_names, symbols, symbol_names, symbol_sections;
};

llscope_error *elf_object_open(const void *bytes, size_t size, struct elf_object *object);
// Zeroed for an index that is out of range.
Elf64_Shdr elf_section(const struct elf_object *object, uint32_t index);
// "" for one that is out of range.
const char *elf_name(const struct elf_object *object, Elf64_Shdr table, uint32_t offset);
// `*section` is 0 for a symbol that lies in none.
Elf64_Sym elf_symbol(const struct elf_object *object, uint32_t index, uint32_t *section);
