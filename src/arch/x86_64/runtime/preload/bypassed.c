#include "arch/x86_64/runtime/preload/bypassed.h"

#include "arch/x86_64/bypass.h"
#include "format/arena/probes.h"

#include <stddef.h>
#include <string.h>

enum { BREAKPOINT = 0xcc };

struct __attribute__((packed)) bypassed {
    uint8_t jump, distance, naming[3];
    int32_t unit;
    uint8_t operation[3];
    uint32_t counter;
};

struct __attribute__((packed)) armed {
    uint8_t load[5];
    int32_t counters;
    uint8_t operation[3];
    uint32_t counter;
};

_Static_assert(sizeof(struct bypassed) == ARMED_BYTES && sizeof(struct armed) == ARMED_BYTES, "");

static bool is_bypassed(const struct bypassed *code) {
    static const uint8_t increment[] = {BYPASSED_INCREMENT}, address[] = {BYPASSED_ADDRESS};
    return (code->jump == BYPASS_JUMP || code->jump == BREAKPOINT) &&
           (!memcmp(code->operation, increment, sizeof increment) ||
            !memcmp(code->operation, address, sizeof address));
}

bool bypassed_find(uint8_t *from, const uint8_t *end, struct bypassed_probe *found) {
    static const uint8_t naming[] = {BYPASS_NAMING};
    const size_t before = offsetof(struct bypassed, naming);
    for (; end - from >= ARMED_BYTES; from++) {
        uint8_t *at = memmem(from + before, (size_t)(end - from) - ARMED_BYTES + sizeof naming,
                             naming, sizeof naming);
        if (!at)
            return false;
        from = at - before;
        const struct bypassed *code = (const struct bypassed *)from;
        if (is_bypassed(code)) {
            *found =
                (struct bypassed_probe){from, (uintptr_t)code->operation + (uintptr_t)code->unit,
                                        .has_breakpoint = code->jump == BREAKPOINT};
            memcpy(&found->bypass, from, PROBE_HEAD_BYTES);
            return true;
        }
    }
    return false;
}

void bypassed_arm(const struct bypassed_probe *probe, int32_t thread_offset,
                  uint32_t counter_offset, uint8_t *armed) {
    const struct bypassed *code = (const struct bypassed *)probe->start;
    struct armed result = {{0x64, 0x4c, 0x8b, 0x1c, 0x25},
                           thread_offset + THREAD_COUNTERS,
                           .counter = code->counter + counter_offset};
    memcpy(result.operation, code->operation, sizeof result.operation);
    memcpy(armed, &result, sizeof result);
}
