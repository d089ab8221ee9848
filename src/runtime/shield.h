// A slow path changes the thread's state with several stores, and the program must not notice it.
#pragma once

#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SIGNAL_BIT(number) (1ULL << ((number) - 1))

// The kernel's own mask. The C library's functions leave out the signals that it keeps for itself,
// and so would unblock them.
static inline uint64_t change_signal_mask(int how, uint64_t mask) {
    uint64_t before = 0;
    syscall(SYS_rt_sigprocmask, how, &mask, &before, sizeof mask);
    return before;
}

struct shield {
    uint64_t signals;
    int error;
};

static inline struct shield shield_up(void) {
    // The stack may overflow right here, and that crash needs its trace.
    return (struct shield){change_signal_mask(SIG_BLOCK, ~SIGNAL_BIT(SIGSEGV)), errno};
}

static inline void shield_down(const struct shield *shield) {
    change_signal_mask(SIG_SETMASK, shield->signals);
    errno = shield->error;
}

#define SHIELDED __attribute__((cleanup(shield_down), unused)) struct shield shield = shield_up()
