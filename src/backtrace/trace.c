#include "backtrace/trace.h"

#include "backtrace/tail_calls.h"
#include "base/file.h"
#include "runtime/layout.h"

static void take_frame(void *user, const struct bridge_source_frame *frame) {
    struct trace *trace = user;
    SCOPED_TEXT struct text file = {0};
    path_append_tidy(&file, frame->file);
    struct source_frame named = {
        .kind = FRAME_INLINED,
        .symbol = names_intern(&trace->names, frame->function),
        .file = names_intern(&trace->names, text_string(&file)),
        .line = frame->line,
        .column = frame->column,
    };
    trace->failed |= file.failed || PUSH(trace->frames, named);
}

void trace_add_address(struct trace *trace, struct images *images, uint64_t address,
                       enum frame_kind kind) {
    struct located place = images_locate(images, address);
    if (place.image && place.image->own)
        return;
    uint32_t first = trace->frames.count;
    if (place.image && place.image->object)
        bridge_object_frames(place.image->object, place.in_file, take_frame, trace);
    if (trace->frames.count == first)
        trace->failed |= !!PUSH(trace->frames, {0});
    if (trace->failed)
        return;
    for (uint32_t i = first; i < trace->frames.count; i++) {
        struct source_frame *frame = &trace->frames.items[i];
        frame->address = address;
        frame->unit = place.image ? place.image->unit : 0;
        if (place.image && place.image->path) {
            frame->library = names_intern(&trace->names, place.image->path);
            frame->offset = place.in_file.value;
        }
    }
    LAST(trace->frames).kind = kind;
    if (!LAST(trace->frames).symbol)
        LAST(trace->frames).symbol = names_intern(&trace->names, located_name(place));
}

void trace_add_gap(struct trace *trace, const char *note) {
    trace->failed |= !!PUSH(trace->frames, {FRAME_GAP, .note = names_intern(&trace->names, note)});
}

// A return address is moved back into its call.
static uint64_t instruction_of(uint64_t captured) {
    return captured & ADDRESS_INTERRUPTED ? captured & ~ADDRESS_INTERRUPTED : captured - 1;
}

void trace_add_stack(struct trace *trace, struct images *images, const uint64_t *addresses,
                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (i && !(addresses[i] & ADDRESS_INTERRUPTED))
            tail_calls_recover(trace, images, instruction_of(addresses[i - 1]), addresses[i]);
        trace_add_address(trace, images, instruction_of(addresses[i]), FRAME_PHYSICAL);
    }
}

llscope_error *trace_check(const struct trace *trace) {
    return trace->failed ? error_no_memory() : text_check(&trace->names.text);
}

void trace_free(struct trace *trace) {
    array_free(&trace->frames);
    names_free(&trace->names);
}
