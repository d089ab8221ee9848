#include "runtime/host/host_trace.h"

#include "llscope/backtrace.h"
#include "runtime/capture.h"
#include "runtime/jit_code.h"

size_t host_trace_capture(const void *context, const void *frame_address, uint64_t *words,
                          size_t capacity) {
    if (!words || !capacity)
        return 0;
    // Every frame on the stack is in code that stays for as long as this takes.
    uint64_t epoch = jit_code_epoch;
    struct unwind_cursor cursor;
    if (context)
        unwind_from_context(&cursor, context);
    else
        unwind_from_frame(&cursor, frame_address);
    struct captured captured = capture_addresses(&cursor, words + 1, capacity - 1);
    words[0] = epoch << TRACE_EPOCH_SHIFT | (captured.cut        ? TRACE_CUT
                                             : captured.complete ? 0U
                                                                 : TRACE_INCOMPLETE);
    return 1 + captured.count;
}

__attribute__((noinline)) size_t llscope_backtrace_capture(const void *context, uint64_t *words,
                                                           size_t capacity) {
    size_t count = host_trace_capture(context, __builtin_frame_address(0), words, capacity);
    __asm__ volatile(""); // a tail call would give up the frame
    return count;
}
