// The kernel's side of a signal. Its frame has a return address, the context, the siginfo_t, and
// above those the vector registers, which the context points to.
#include "runtime/arch.h"

// In trampolines.S.
void llscope_signal_return(void);

struct kernel_action arch_kernel_action(signal_handler *handler, unsigned long flags) {
    enum { HAS_RESTORER = 0x04000000 };
    return (struct kernel_action){handler, flags | HAS_RESTORER, llscope_signal_return, ~0ULL};
}

bool arch_is_signal_frame(const char *frame, const ucontext_t *context) {
    return (const char *)context == frame + RETURN_ADDRESS_BYTES;
}

// It copies without memcpy, because a sanitizer does not know that these bytes are a frame.
void arch_move_signal_frame(char *frame, size_t size, ucontext_t *context, ptrdiff_t distance) {
    if (context->uc_mcontext.fpregs)
        context->uc_mcontext.fpregs =
            (fpregset_t)((uintptr_t)context->uc_mcontext.fpregs + (uintptr_t)distance);
    uintptr_t to = (uintptr_t)frame + (uintptr_t)distance;
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(frame), "+c"(size) : : "memory");
}
