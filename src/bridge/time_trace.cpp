// LLVM gives its trace out only as JSON. An event is an object of the phase X, or else one of the
// phase b and then one of the phase e.
#include "bridge/time_trace.h"
#include "bridge/support.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/TimeProfiler.h>

using namespace llvm;

static uint64_t nanoseconds(const json::Object &event, StringRef key) {
    return 1000 * static_cast<uint64_t>(event.getInteger(key).value_or(0));
}

void bridge_read_time_trace(void (*take)(void *user, const bridge_trace_event *), void *user,
                            bool stops) {
    if (!timeTraceProfilerEnabled())
        return;
    SmallString<0> text;
    raw_svector_ostream stream(text);
    timeTraceProfilerWrite(stream);
    if (stops)
        timeTraceProfilerCleanup();
    std::optional<json::Value> trace = expectedToOptional(json::parse(text));
    const json::Object *whole = trace ? trace->getAsObject() : nullptr;
    const json::Array *events = whole ? whole->getArray("traceEvents") : nullptr;
    if (!events)
        return;
    bridge_trace_event found = {};
    for (const json::Value &value : *events) {
        const json::Object &event = *value.getAsObject();
        StringRef phase = event.getString("ph").value_or("");
        if (phase == "X" || phase == "b") {
            const json::Object *arguments = event.getObject("args");
            found = {borrow(event.getString("name").value_or("")),
                     borrow(arguments ? arguments->getString("detail").value_or("") : ""),
                     nanoseconds(event, "ts"), nanoseconds(event, "dur")};
        }
        if (phase == "e")
            found.duration_ns = nanoseconds(event, "ts") - found.start_ns;
        if (phase == "X" || phase == "e")
            take(user, &found);
    }
}
