// LLVM gives its trace out only as JSON. An event is an object of the phase X, or else one of the
// phase b and then one of the phase e. There may be millions, and parsing them all would take
// longer than the compile. So the text is cut where each object starts, which no string can look
// like.
#include "bridge/time_trace.h"
#include "bridge/support.hpp"

#include <llvm/ADT/SmallString.h>
#include <llvm/Support/JSON.h>
#include <llvm/Support/TimeProfiler.h>

using namespace llvm;

static uint64_t nanoseconds(const json::Object &event, StringRef key) {
    return 1000 * static_cast<uint64_t>(event.getInteger(key).value_or(0));
}

namespace {

struct Reading {
    void read_object(StringRef text) {
        ArrayRef<const char *> names(reader.names, reader.name_count);
        const auto *name = find(names, text.split(R"("name":")").second.split('"').first);
        std::optional<json::Value> value =
            name == names.end() ? std::nullopt : expectedToOptional(json::parse(text));
        const json::Object *object = value ? value->getAsObject() : nullptr;
        if (!object)
            return;
        StringRef phase = object->getString("ph").value_or("");
        if (phase == "e") {
            event.duration_ns = nanoseconds(*object, "ts") - event.start_ns;
        } else {
            const json::Object *arguments = object->getObject("args");
            detail = arguments ? arguments->getString("detail").value_or("") : "";
            event = {static_cast<size_t>(name - names.begin()), borrow(detail),
                     nanoseconds(*object, "ts"), nanoseconds(*object, "dur")};
        }
        if (phase != "b")
            reader.take(reader.user, &event);
    }

    bridge_trace_reader reader;
    bridge_trace_event event = {};
    std::string detail;
};

} // namespace

void bridge_read_time_trace(bridge_trace_reader reader, bool stops) {
    if (!timeTraceProfilerEnabled())
        return;
    SmallString<0> text;
    raw_svector_ostream stream(text);
    timeTraceProfilerWrite(stream);
    if (stops)
        timeTraceProfilerCleanup();
    static constexpr StringLiteral start = R"({"pid":)";
    Reading reading = {reader};
    for (StringRef rest = text.substr(text.find(start)); !rest.empty();) {
        size_t length = std::min(rest.find(start, 1), rest.size());
        StringRef object = rest.take_front(length);
        // The last objects of all are of another kind, and start with another key.
        reading.read_object(object.split(R"(,{"cat":)").first.rtrim(','));
        rest = rest.drop_front(length);
    }
}
