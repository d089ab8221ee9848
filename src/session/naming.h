// A host's traces, as frames and as text.
#pragma once

#include "llscope/backtrace.h"
#include "session/session.h"

struct stack_view {
    const uint64_t *addresses;
    size_t count;
    uint64_t epoch;
    uint64_t omitted;   // at the middle
    const char *ending; // why there are no more, unless the thread starts there
};

llscope_error *session_name_stack(llscope_session *session, struct stack_view stack,
                                  llscope_trace_callback callback, void *user);
llscope_error *session_describe_stack(llscope_session *session, struct stack_view stack,
                                      struct text *text);
struct stack_view stack_of_words(const uint64_t *words, size_t count);
