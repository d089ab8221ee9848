#include "runtime/alternate_stack.h"

#include "runtime/arch.h"
#include "runtime/hooks.h"
#include "runtime/recorder.h"
#include "runtime/shield.h"
#include "runtime/unwind.h"

#include <string.h>
#include <sys/mman.h>

enum { OWN_BYTES = 128 << 10 };

#define SS_AUTODISARM (1U << 31)

// A stack that is not there has no size.
static THREAD_LOCAL stack_t own, programs;

static uintptr_t top_of(stack_t stack) {
    return (uintptr_t)stack.ss_sp + stack.ss_size;
}

static bool holds(stack_t stack, uintptr_t pointer) {
    return pointer > (uintptr_t)stack.ss_sp && pointer <= top_of(stack);
}

static stack_t as_argument(stack_t stack) {
    return stack.ss_size ? stack : (stack_t){.ss_flags = SS_DISABLE};
}

void alternate_stack_add(void) {
    SHIELDED;
    stack_t found;
    stack_t made = {.ss_size = OWN_BYTES};
    made.ss_sp = mmap(NULL, OWN_BYTES, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (made.ss_sp == MAP_FAILED)
        return;
    own = made;
    if (sigaltstack(NULL, &found) == 0 && !(found.ss_flags & ~SS_DISABLE) &&
        sigaltstack(&own, NULL) == 0)
        programs = (stack_t){found.ss_sp, .ss_size = found.ss_size};
}

// False where the program has reached the kernel by itself, or has a stack that disarms.
static bool is_standing_in(stack_t *kernels) {
    return own.ss_size && sigaltstack(NULL, kernels) == 0 && kernels->ss_sp == own.ss_sp;
}

void alternate_stack_remove(void) {
    SHIELDED;
    stack_t kernels;
    stack_t successor = as_argument(programs);
    if (!own.ss_size || (is_standing_in(&kernels) && sigaltstack(&successor, NULL) != 0))
        return;
    munmap(own.ss_sp, own.ss_size);
    own = programs = (stack_t){0};
}

// Returns 0, or the error that the kernel would give.
static int remember(stack_t wanted, bool is_in_use) {
    unsigned mode = (unsigned)wanted.ss_flags & ~SS_AUTODISARM;
    if (is_in_use)
        return EPERM;
    if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
        return EINVAL;
    if (mode != SS_DISABLE && wanted.ss_size < SMALLEST_SIGNAL_STACK)
        return ENOMEM;
    programs = mode == SS_DISABLE ? (stack_t){0} : (stack_t){wanted.ss_sp, 0, wanted.ss_size};
    // Only the kernel can take a stack away for as long as a handler runs.
    if (mode != SS_DISABLE && ((unsigned)wanted.ss_flags & SS_AUTODISARM))
        return sigaltstack(&wanted, NULL) == 0 ? 0 : errno;
    return 0;
}

int alternate_stack_change(const stack_t *wanted, stack_t *old) {
    SHIELDED;
    stack_t kernels;
    bool disables = wanted && wanted->ss_flags == SS_DISABLE;
    int error = 0;
    if (is_standing_in(&kernels)) {
        stack_t before = as_argument(programs);
        if (programs.ss_size &&
            ((kernels.ss_flags & SS_ONSTACK) || holds(programs, (uintptr_t)&kernels)))
            before.ss_flags = SS_ONSTACK;
        error = wanted ? remember(*wanted, before.ss_flags == SS_ONSTACK) : 0;
        if (old && !error)
            *old = before;
    } else {
        error = sigaltstack(wanted, old) == 0 ? 0 : errno;
        if (!error && disables && own.ss_size && sigaltstack(&own, NULL) == 0)
            programs = (stack_t){0};
    }
    shield.error = error ? error : shield.error;
    return error ? -1 : 0;
}

// A frame stays where it is when it lies over another of llscope's. So does that of a fiber whose
// thread has no alternate stack, since its runtime may have asked the kernel and counts on one.
bool alternate_stack_move_frame(char *frame, ucontext_t *context, ptrdiff_t *distance) {
    uintptr_t interrupted = context_register(context, DWARF_SP);
    bool is_on_threads =
        interrupted > this_thread.stack_low && interrupted <= this_thread.stack_high;
    *distance = 0;
    if (!arch_is_signal_frame(frame, context) || !holds(own, (uintptr_t)frame) ||
        holds(own, interrupted))
        return true;
    if (!programs.ss_size && !is_on_threads)
        return kernel_can_read(interrupted - sizeof(void *));
    uintptr_t below = interrupted - RED_ZONE_BYTES;
    uintptr_t top = programs.ss_size && !holds(programs, below) ? top_of(programs) : below;
    ptrdiff_t far =
        (ptrdiff_t)(top / SIGNAL_FRAME_ALIGNMENT * SIGNAL_FRAME_ALIGNMENT - top_of(own));
    char *moved = (char *)((uintptr_t)frame + (uintptr_t)far);
    if ((programs.ss_size && !holds(programs, (uintptr_t)moved)) ||
        !kernel_can_read((uintptr_t)moved))
        return false;
    arch_move_signal_frame(frame, top_of(own) - (uintptr_t)frame, context, far);
    *distance = far;
    return true;
}

uintptr_t alternate_stack_if_unused(void) {
    return holds(own, (uintptr_t)__builtin_frame_address(0)) ? 0 : top_of(own);
}

void alternate_stack_call(void (*handler)(int, siginfo_t *, void *), int number, siginfo_t *info,
                          void *context) {
    uintptr_t top = alternate_stack_if_unused();
    if (top)
        call_on_stack((uintptr_t)number, info, context, (void *)handler, top);
    else
        handler(number, info, context);
}
