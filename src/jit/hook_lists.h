// The runtime's functions that JIT code should be linked to, instead of libc's.
#pragma once

#include "jit/jit.h"
#include "runtime/hooks.h"

#include <stddef.h>
#include <stdint.h>

enum { MOST_HOOK_LISTS = 10 };

// Returns how many lists these collectors need.
size_t hook_lists_for(const struct jit_settings *settings,
                      const struct hook *lists[MOST_HOOK_LISTS]);
