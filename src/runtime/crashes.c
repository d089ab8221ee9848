#include "runtime/crashes.h"

#include "runtime/alternate_stack.h"
#include "runtime/capture.h"
#include "runtime/hooks.h"
#include "runtime/jit_code.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"
#include "runtime/shield.h"
#include "runtime/signal_actions.h"
#include "runtime/signal_stack.h"
#include "runtime/watch.h"

#include <errno.h>
#include <string.h>
#include <unwind.h>

#pragma weak _Unwind_RaiseException

static void publish(struct record *record) {
    struct crash_record *crash = (struct crash_record *)record->bytes;
    crash->thread = recorder_thread_number();
    for (size_t i = 0; i < crash->stack.frame_count; i++)
        library_note(crash->stack.frames[i] & ~ADDRESS_MARKS);
    arena_publish(recorder_arena, record);
}

static void record_crash(int number, siginfo_t *info, void *context) {
    (void)number;
    recorder_notice_fork();
    if (jit_code_has_derived)
        recorder_ask();
    struct record *record = recorder_new_record(RECORD_CRASH, sizeof(struct crash_record));
    if (record) {
        crash_describe((struct crash_record *)record->bytes, info, context);
        publish(record);
    }
    watch_report_peaks();
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    change_signal_mask(SIG_BLOCK, ~0ULL);
    alternate_stack_call(record_crash, number, info, context);
    // Delivered when the handler returns, with the default action and the registers of the crash.
    signal(number, SIG_DFL);
    sigdelset(&((ucontext_t *)context)->uc_sigmask, number);
    raise(number);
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

const struct hook panic_hooks[] = {
    {"_Unwind_RaiseException", (void *)_Unwind_RaiseException, (void *)hook_raise},
    {0},
};

bool crashes_watch(void) {
    return signal_actions_watch(on_fatal_signal);
}
