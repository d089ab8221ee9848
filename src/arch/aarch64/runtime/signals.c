// The kernel's side of a signal. Its frame has the siginfo_t, the context, whatever records of
// registers did not fit in that, and a pair of fp and return address, to which fp points.
#include "runtime/arch.h"

// The kernel's own stub returns from the handler.
struct kernel_action arch_kernel_action(signal_handler *handler, unsigned long flags) {
    return (struct kernel_action){handler, flags, NULL, ~0ULL};
}

bool arch_is_signal_frame(const char *frame, const ucontext_t *context) {
    return (const char *)context == frame + SIGNAL_CONTEXT_OFFSET;
}

// It copies without memcpy, because a sanitizer does not know that these bytes are a frame.
__attribute__((no_sanitize("address"))) void
arch_move_signal_frame(char *frame, size_t size, ucontext_t *context, ptrdiff_t distance) {
    for (struct _aarch64_ctx *record = (struct _aarch64_ctx *)context->uc_mcontext.__reserved;
         record->size; record = (struct _aarch64_ctx *)((char *)record + record->size))
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += (uint64_t)distance;
    volatile uint64_t *to = (uint64_t *)((uintptr_t)frame + (uintptr_t)distance);
    for (size_t i = 0; i < size / sizeof *to; i++)
        to[i] = ((const uint64_t *)frame)[i];
}
