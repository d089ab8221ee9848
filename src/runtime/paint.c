#include "runtime/paint.h"

#include "arch/arch.h"
#include "runtime/memory_lock.h"
#include "runtime/unwind.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BYTES_AT_ONCE = 256 << 10, SMALLEST_PAGE = 4096 };

// Its bytes all differ, so that no memset can pass for it.
#define PAINT 0x87b9d397e38db79bULL
#define UNCHECKED __attribute__((no_sanitize("address")))

static uintptr_t page_up(uintptr_t address) {
    return (address + SYSTEM_PAGE - 1) & ~(uintptr_t)(SYSTEM_PAGE - 1);
}

// The kernel stores the signal mask there, or says that it cannot.
static bool try_writing(uintptr_t address) {
    return syscall(SYS_rt_sigprocmask, SIG_BLOCK, NULL, address, sizeof(uint64_t)) == 0;
}

UNCHECKED struct painted_stack stack_paint(uintptr_t limit, uintptr_t top, size_t most_bytes) {
    limit = page_up(limit);
    if (limit >= top)
        return (struct painted_stack){top, top, top};
    uintptr_t bottom = top - limit > most_bytes ? page_up(top - most_bytes) : limit;
    // Painting all of a large stack would commit it, so the rest is only made untouched again. A
    // locked one cannot be, and is committed already.
    (void)madvise((void *)limit, bottom - limit, MADV_NOHUGEPAGE);
    if (madvise((void *)limit, bottom - limit, MADV_DONTNEED) != 0 && errno == EINVAL)
        bottom = limit;
    // An earlier thread may have left a guard page of its own in the stack.
    for (uintptr_t page = (top - 1) / SYSTEM_PAGE * SYSTEM_PAGE; page >= bottom;
         page -= SYSTEM_PAGE)
        if (!try_writing(page))
            limit = bottom = page + SYSTEM_PAGE < top ? page + SYSTEM_PAGE : top;
    for (volatile uint64_t *word = (uint64_t *)top; word > (uint64_t *)bottom;)
        *--word = PAINT;
    return (struct painted_stack){limit, bottom, top};
}

// The lowest byte of [from, to) that differs from the filling, or `to`. Runtimes such as Java's put
// guard pages inside their stacks, and those count as unchanged.
UNCHECKED static uintptr_t first_change(uintptr_t from, uintptr_t to, uint64_t filling) {
    for (; from < to; from += sizeof filling) {
        if (!(from & (SYSTEM_PAGE - 1)) && !kernel_can_read(from)) {
            from += SYSTEM_PAGE - sizeof filling;
            continue;
        }
        uint64_t difference = *(const volatile uint64_t *)from ^ filling;
        if (difference)
            return from + (unsigned)__builtin_ctzll(difference) / 8;
    }
    return to;
}

uint64_t stack_peak(const struct painted_stack *stack) {
    uintptr_t deepest = first_change(stack->bottom, stack->top, PAINT);
    size_t pages = BYTES_AT_ONCE / SYSTEM_PAGE;
    for (uintptr_t end = stack->bottom; end - stack->limit >= SYSTEM_PAGE;) {
        unsigned char resident[BYTES_AT_ONCE / SMALLEST_PAGE];
        // The first thread's stack is mapped only as far as it has grown.
        if (end - stack->limit < pages * SYSTEM_PAGE ||
            mincore((void *)(end - pages * SYSTEM_PAGE), pages * SYSTEM_PAGE, resident) != 0) {
            if (pages == 1)
                break;
            pages /= 2;
            continue;
        }
        for (size_t i = pages; i--; end -= SYSTEM_PAGE) {
            uintptr_t changed = resident[i] & 1 ? first_change(end - SYSTEM_PAGE, end, 0) : end;
            if (changed < end)
                deepest = changed;
            else if ((resident[i] & 1) && !memory_was_locked && kernel_can_read(end - SYSTEM_PAGE))
                deepest = end - SYSTEM_PAGE; // zeros were written somewhere in it
        }
    }
    return stack->top - deepest;
}
