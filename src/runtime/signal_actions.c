#include "runtime/signal_actions.h"

#include "runtime/alternate_stack.h"
#include "runtime/arch.h"
#include "runtime/hooks.h"
#include "runtime/signal_stack.h"

#include <errno.h>

// What llscope_deliver asks for: the program's handler, and how far its frame has been moved.
struct delivery {
    sighandler_t handler; // NULL: none
    ptrdiff_t distance;
};
struct delivery signal_actions_route(int number, siginfo_t *info, void *context, char *frame);

static void (*fatal_handler)(int, siginfo_t *, void *);
static const int fatal[] = FATAL_SIGNALS;
static struct sigaction hidden_defaults[sizeof fatal / sizeof *fatal];
static _Atomic sighandler_t hidden_handlers[NSIG];

struct delivery signal_actions_route(int number, siginfo_t *info, void *context, char *frame) {
    (void)info; // the kernel fills it in only for a handler that has asked
    struct delivery delivery = {hidden_handlers[number]};
    if (alternate_stack_move_frame(frame, context, &delivery.distance))
        return delivery;
    // The kernel too ends a program whose signal has no room.
    fatal_handler(SIGSEGV, &(siginfo_t){.si_signo = SIGSEGV}, context);
    return (struct delivery){0};
}

static struct sigaction *hidden_default(int number) {
    for (size_t i = 0; fatal_handler && i < sizeof fatal / sizeof *fatal; i++)
        if (fatal[i] == number)
            return &hidden_defaults[i];
    return NULL;
}

// Runtimes install their own handlers only where they find none, so ours passes for the default.
static void hide_default(int number) {
    struct sigaction ours = {.sa_sigaction = fatal_handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction found;
    sigfillset(&ours.sa_mask);
    if (!hidden_default(number) || sigaction(number, &ours, &found) != 0)
        return;
    if (found.sa_handler == SIG_DFL)
        *hidden_default(number) = found;
    else
        sigaction(number, &found, NULL);
}

static bool is_fatal_handler(sighandler_t handler) {
    return fatal_handler && (void *)handler == (void *)fatal_handler;
}

static int hook_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (!fatal_handler || number <= 0 || number >= NSIG)
        return sigaction(number, action, old);
    struct sigaction wanted = action ? *action : (struct sigaction){0};
    sighandler_t handler_before = hidden_handlers[number];
    if ((wanted.sa_flags & SA_ONSTACK) && wanted.sa_handler != SIG_DFL &&
        wanted.sa_handler != SIG_IGN && wanted.sa_handler != llscope_deliver) {
        hidden_handlers[number] = wanted.sa_handler;
        wanted.sa_handler = llscope_deliver;
    }
    if (sigaction(number, action ? &wanted : NULL, old) != 0)
        return -1;
    if (old && old->sa_handler == llscope_deliver)
        old->sa_handler = handler_before;
    else if (old && is_fatal_handler(old->sa_handler) && hidden_default(number))
        *old = *hidden_default(number);
    if (action && wanted.sa_handler == SIG_DFL)
        hide_default(number);
    return 0;
}

// The older functions never ask for the alternate stack.
static sighandler_t after_setting(int number, sighandler_t handler, sighandler_t old) {
    if (old != SIG_ERR && handler == SIG_DFL)
        hide_default(number);
    return old == llscope_deliver ? hidden_handlers[number] : is_fatal_handler(old) ? SIG_DFL : old;
}

// The headers hide these names, or warn of them.
sighandler_t bsd_signal(int number, sighandler_t handler);
sighandler_t set_or_hold(int number, sighandler_t handler) __asm__("sigset");
sighandler_t strict_signal(int number, sighandler_t handler) __asm__("__sysv_signal");
int other_sigaction(int, const struct sigaction *, struct sigaction *) __asm__("__sigaction");

static sighandler_t hook_signal(int number, sighandler_t handler) {
    return after_setting(number, handler, signal(number, handler));
}

static sighandler_t hook_sysv_signal(int number, sighandler_t handler) {
    return after_setting(number, handler, sysv_signal(number, handler));
}

static sighandler_t hook_sigset(int number, sighandler_t handler) {
    return after_setting(number, handler, set_or_hold(number, handler));
}

const struct hook signal_hooks[] = {
    HOOK_AS(sigaction, hook_sigaction),
    {"__sigaction", (void *)other_sigaction, (void *)hook_sigaction},
    HOOK_AS(signal, hook_signal),
    HOOK_AS(bsd_signal, hook_signal),
    HOOK_AS(ssignal, hook_signal),
    HOOK_AS(sysv_signal, hook_sysv_signal),
    {"__sysv_signal", (void *)strict_signal, (void *)hook_sysv_signal},
    {"sigset", (void *)set_or_hold, (void *)hook_sigset},
    HOOK_AS(sigaltstack, alternate_stack_change),
    {0},
};

bool signal_actions_watch(void (*on_fatal)(int, siginfo_t *, void *)) {
    fatal_handler = on_fatal;
    int saved = errno;
    for (int number = 1; number < NSIG; number++) {
        struct sigaction found;
        if (sigaction(number, NULL, &found) != 0)
            continue; // one of the C library's own
        if (found.sa_handler == SIG_DFL)
            hide_default(number);
        else if ((found.sa_flags & SA_ONSTACK) && hook_sigaction(number, &found, NULL) != 0)
            return false;
    }
    errno = saved;
    return true;
}
