// DWARF's stack machine, as far as call frame information may use it. Signal-safe.
#pragma once

#include "runtime/frame.h"

// The stack starts with `*first`, unless that is NULL. False when the expression is damaged, does
// not end, or needs a register or a word that is not known.
bool cfi_evaluate(struct cfi_span expression, const struct frame_registers *frame,
                  struct frame_memory memory, const uintptr_t *first, uintptr_t *result);
