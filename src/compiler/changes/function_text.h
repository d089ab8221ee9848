// A function's IR, as text that changes only when the function does.
#pragma once

#include "compiler/describe/ir.h"

// Leaves out debug info, attachments, and the numbers of attribute groups and of metadata. Those
// mean nothing outside the module, and change with the other functions.
void function_text_append(struct text *text, LLVMValueRef function);

// Whether two such texts differ at most in the names of their values and blocks. The numbers that a
// pass adds to those depend on the passes before it.
llscope_error *function_texts_agree(const char *one, const char *other, bool *agree);

// Far quicker than the text. It changes with the function's instructions and their operands.
uint64_t function_fingerprint(LLVMValueRef function);
