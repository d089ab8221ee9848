// Gives a RuntimeDyld layer LLVM's listener for gdb, in a way that the host cannot notice.
#pragma once

#include "runtime/preload/llvm_library.h"

// False when this LLVM's C API cannot do it, or memory has run out.
bool llvm_listener_add(const struct llvm_library *llvm, void *layer);
// Silences the last one that was added to a layer at this address, if any.
void llvm_listener_mute(const void *layer);
// Whether it is LLVM's own, which the host must have asked for.
bool llvm_listener_is_for_gdb(const struct llvm_library *llvm, const void *listener);
