#pragma once

enum {
#define HANDLE_DW_TAG(number, name, ...) DW_TAG_##name = (number),
#define HANDLE_DW_AT(number, name, ...) DW_AT_##name = (number),
#define HANDLE_DW_ATE(number, name, ...) DW_ATE_##name = (number),
#define HANDLE_DW_OP(number, name, ...) DW_OP_##name = (number),
#define HANDLE_DW_FORM(number, name, ...) DW_FORM_##name = (number),
#include <llvm/BinaryFormat/Dwarf.def>
};
