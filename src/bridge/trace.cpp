// LLVM gives out its time trace only as JSON in whole microseconds, which costs a large part of
// the compile to write. So the spans are read in place, through a copy of the private layout that
// is checked against a known span before each use.
#include "bridge/passes.h"
#include "bridge/support.hpp"

#include <llvm/ADT/SmallVector.h>
#include <llvm/Support/TimeProfiler.h>

#include <chrono>
#include <malloc.h>

using namespace llvm;

namespace {

struct Span {
    std::chrono::steady_clock::time_point start, end;
    std::string name;
    TimeTraceMetadata metadata;
    int kind;
};

struct Profiler {
    SmallVector<void *, 16> open;
    SmallVector<Span, 128> ended;
};

SmallVector<Span, 128> &ended_spans() {
    return reinterpret_cast<Profiler *>(getTimeTraceProfilerInstance())->ended;
}

uint64_t nanoseconds(std::chrono::steady_clock::time_point time) {
    return static_cast<uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count());
}

// Short strings lie inside their objects, so nothing here follows a pointer before it is known.
bool holds_short_string(const std::string &string, StringRef expected) {
    const char *object = reinterpret_cast<const char *>(&string);
    return string.data() >= object && string.data() < object + sizeof(std::string) &&
           string == expected;
}

bool layout_matches() {
    if (malloc_usable_size(getTimeTraceProfilerInstance()) < sizeof(Profiler))
        return false;
    for (int i = 0; i < 2; i++)
        TimeTraceScope probe("probe", StringRef("detail"));
    auto &spans = ended_spans();
    const char *object = reinterpret_cast<const char *>(&spans);
    const char *first = reinterpret_cast<const char *>(spans.data());
    if (spans.size() != 2 || first < object || first >= object + sizeof spans)
        return false;
    return all_of(spans, [](const Span &span) {
        return holds_short_string(span.name, "probe") &&
               holds_short_string(span.metadata.Detail, "detail") && span.start <= span.end;
    });
}

} // namespace

bool bridge_trace_start(void) {
    if (timeTraceProfilerEnabled())
        return false;
    timeTraceProfilerInitialize(0, "");
    if (!layout_matches()) {
        timeTraceProfilerCleanup();
        return false;
    }
    ended_spans().clear();
    return true;
}

void bridge_trace_stop(void) {
    timeTraceProfilerCleanup();
}

void bridge_trace_end_open(void) {
    while (!reinterpret_cast<Profiler *>(getTimeTraceProfilerInstance())->open.empty())
        timeTraceProfilerEnd();
}

void bridge_trace_take(bridge_span_callback *callback, void *user) {
    for (const Span &span : ended_spans())
        callback(user, borrow(span.name), borrow(span.metadata.Detail), nanoseconds(span.start),
                 nanoseconds(span.end));
    ended_spans().clear();
}
