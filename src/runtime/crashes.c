#include "runtime/crashes.h"

#include "runtime/capture.h"
#include "runtime/hooks.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"
#include "runtime/sampler.h"
#include "runtime/signal_stack.h"
#include "runtime/watch.h"

#include <errno.h>
#include <string.h>
#include <unwind.h>

#pragma weak _Unwind_RaiseException

static const int fatal[] = FATAL_SIGNALS;
static sigset_t watched;

static void publish(struct record *record) {
    struct crash_record *crash = (struct crash_record *)record->bytes;
    crash->thread = recorder_thread_number();
    for (size_t i = 0; i < crash->stack.frame_count; i++)
        library_note(crash->stack.frames[i] & ~ADDRESS_INTERRUPTED);
    arena_publish(recorder_arena, record);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    struct record *record = recorder_new_record(RECORD_CRASH, sizeof(struct crash_record));
    if (record) {
        crash_describe((struct crash_record *)record->bytes, info, context);
        publish(record);
    }
    watch_report_peaks();
    // Delivered when the handler returns, with the default action.
    signal(number, SIG_DFL);
    raise(number);
}

// Runtimes install their own handlers only where they find none, so ours passes for the default.
static int hook_sigaction(int number, const struct sigaction *action, struct sigaction *old) {
    if (sampler_keeps_action(number, action, old))
        return 0;
    struct sigaction ours = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&ours.sa_mask);
    bool resets = action && action->sa_handler == SIG_DFL && sigismember(&watched, number) > 0;
    int result = sigaction(number, resets ? &ours : action, old);
    if (result == 0 && old && old->sa_sigaction == on_fatal_signal)
        *old = (struct sigaction){.sa_handler = SIG_DFL};
    return result;
}

static sighandler_t hook_signal(int number, sighandler_t handler) {
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_RESTART};
    struct sigaction old;
    if (sampler_keeps_action(number, &action, &old))
        return old.sa_handler;
    if (handler == SIG_ERR || sigismember(&watched, number) <= 0)
        return signal(number, handler);
    return hook_sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

// The class is eight letters, which older compilers stored as a number.
static bool is_panic(const struct _Unwind_Exception *exception) {
    uint64_t rust = 0;
    memcpy(&rust, "MOZ\0RUST", sizeof rust);
    return exception->exception_class == rust ||
           exception->exception_class == __builtin_bswap64(rust);
}

static _Unwind_Reason_Code hook_raise(struct _Unwind_Exception *exception) {
    int saved = errno;
    struct record *record = watch_is_on() && is_panic(exception)
                                ? recorder_new_record(RECORD_CRASH, sizeof(struct crash_record))
                                : NULL;
    if (record) {
        struct unwind_cursor cursor;
        unwind_from_frame(&cursor, __builtin_frame_address(0));
        capture_stack(&((struct crash_record *)record->bytes)->stack, &cursor);
        publish(record);
    }
    errno = saved;
    return _Unwind_RaiseException(exception);
}

const struct hook signal_hooks[] = {
    {"sigaction", (void *)sigaction, (void *)hook_sigaction},
    {"signal", (void *)signal, (void *)hook_signal},
    {0},
};

const struct hook panic_hooks[] = {
    {"_Unwind_RaiseException", (void *)_Unwind_RaiseException, (void *)hook_raise},
    {0},
};

bool crashes_watch(void) {
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) {
        struct sigaction before;
        sigaddset(&watched, fatal[i]);
        if (sigaction(fatal[i], NULL, &before) != 0 ||
            (before.sa_handler == SIG_DFL && hook_sigaction(fatal[i], &before, NULL) != 0))
            return false;
    }
    return true;
}
