// Finds and arms the probes that arch/x86_64/bypass.h describes.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { ARMED_BYTES = 16, PROBE_HEAD_BYTES = 2 };

// A built probe that counts, as it lies in the code.
struct bypassed_probe {
    uint8_t *start;
    uintptr_t unit;      // the address that it gives for its `struct built_unit`
    uint32_t bypass;     // its first PROBE_HEAD_BYTES
    bool has_breakpoint; // a debugger will put the first byte back, so it cannot be armed
};

// Finds the first bytes from `from` on that look like such a probe.
bool bypassed_find(uint8_t *from, const uint8_t *end, struct bypassed_probe *found);
// Gives its first ARMED_BYTES as they must be once it is armed. Until the first PROBE_HEAD_BYTES of
// those are stored, no thread runs the rest. So they can be stored, and later be replaced by
// `bypass`, while other threads run the code.
void bypassed_arm(const struct bypassed_probe *probe, int32_t thread_offset,
                  uint32_t counter_offset, uint8_t *armed);
