#include "runtime/capture.h"

#include "runtime/jit_code.h"
#include "runtime/recorder.h"
#include "runtime/rule_cache.h"

THREAD_LOCAL uintptr_t capture_start_routine;

// Unwinds for as long as the rule is cached and the stack is known to be readable. Each address
// that it stores has been unwound.
__attribute__((no_sanitize("address"))) static uint64_t *
unwind_quickly(struct unwind_cursor *cursor, uint64_t *at, const uint64_t *end) {
    uintptr_t pc = cursor->pc;
    uintptr_t sp = cursor->sp;
    uintptr_t fp = cursor->fp;
    const uintptr_t high = cursor->readable_high;
    if (cursor->interrupted || sp < cursor->readable_low)
        return at;
    while (at < end && pc != (uintptr_t)call_on_stack_return) {
        struct short_rule rule = rule_cache_find(pc - 1);
        uintptr_t cfa = sp + rule.cfa_bytes;
        if (__builtin_expect(rule.from_fp, false)) {
            cfa = fp + rule.cfa_bytes;
            __asm__ volatile(""); // Keeps the branch: a conditional move waits for the rule.
        }
        if (!rule.cfa_bytes || cfa > high || cfa <= sp || cfa - sp < rule.fp_bytes ||
            (rule.pc_bytes > sizeof pc && cfa - sp < rule.pc_bytes) || (cfa | sp) % 8 ||
            !*(const uintptr_t *)(cfa - rule.pc_bytes))
            break;
        *at++ = pc;
        if (rule.fp_bytes)
            fp = *(const uintptr_t *)(cfa - rule.fp_bytes);
        pc = arch_unsigned(*(const uintptr_t *)(cfa - rule.pc_bytes));
        sp = cfa;
    }
    cursor->pc = pc;
    cursor->sp = sp;
    cursor->fp = fp;
    return at;
}

struct captured capture_addresses(struct unwind_cursor *cursor, uint64_t *addresses,
                                  size_t capacity) {
    const uint64_t *end = addresses + capacity;
    for (uint64_t *at = addresses;;) {
        at = unwind_quickly(cursor, at, end);
        // What lies beyond call_on_stack is the launcher's.
        bool complete = cursor->pc == (uintptr_t)call_on_stack_return;
        if (complete || at == end)
            return (struct captured){(size_t)(at - addresses), complete, !complete};
        *at++ =
            (cursor->pc & ~ADDRESS_INTERRUPTED) | (cursor->interrupted ? ADDRESS_INTERRUPTED : 0);
        if (!unwind_to_caller(cursor))
            return (struct captured){(size_t)(at - addresses), cursor->outermost};
    }
}

extern const char slow_paths_start[] __asm__("__start_llscope_slow_paths")
    __attribute__((visibility("hidden")));
extern const char slow_paths_end[] __asm__("__stop_llscope_slow_paths")
    __attribute__((visibility("hidden")));

// What the recorder does in the C library is not the program's doing, though a handler's work is.
static void leave_slow_path(struct unwind_cursor *cursor) {
    enum { DEEPEST = 4 };
    if (!this_thread.slot)
        return;
    struct unwind_cursor outer = *cursor;
    for (int depth = 0; depth < DEEPEST && unwind_to_caller(&outer) && !outer.interrupted; depth++)
        if (outer.pc > (uintptr_t)slow_paths_start && outer.pc <= (uintptr_t)slow_paths_end)
            *cursor = outer;
}

static void reverse(uint64_t *first, uint64_t *end) {
    for (; first + 1 < end; first++) {
        uint64_t held = *first;
        *first = *--end;
        *end = held;
    }
}

// The second half of `frames` is a ring, until the end is reached.
void capture_stack(struct stack_record *stack, struct unwind_cursor *cursor) {
    enum { HALF = STACK_FRAMES / 2, MOST_OMITTED = 1 << 28 };
    leave_slow_path(cursor);
    stack->epoch = jit_code_epoch;
    stack->omitted = 0;
    struct captured part = capture_addresses(cursor, stack->frames, STACK_FRAMES);
    stack->frame_count = (uint32_t)part.count;
    uint64_t *ring = stack->frames + HALF;
    while (part.cut && stack->omitted < MOST_OMITTED) {
        part = capture_addresses(cursor, ring, HALF);
        stack->omitted += part.count;
    }
    stack->complete = part.complete;
    if (cursor->pc == (uintptr_t)call_on_stack_return && stack->frame_count < STACK_FRAMES &&
        capture_start_routine && recorder_arena && recorder_arena->of_builds)
        stack->frames[stack->frame_count++] = capture_start_routine | ADDRESS_MARKS;
    if (!stack->omitted)
        return;
    reverse(ring, ring + part.count);
    reverse(ring + part.count, ring + HALF);
    reverse(ring, ring + HALF);
}
