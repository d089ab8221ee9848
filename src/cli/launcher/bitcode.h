// A look into the files of a link, without LLVM.
#pragma once

#include <stdbool.h>

// Whether the file is LLVM bitcode, or an archive with some among its members.
bool file_has_bitcode(const char *path);
// Whether it is an ELF file, of any target, that has no section of that name.
bool elf_lacks_section(const char *path, const char *name);
