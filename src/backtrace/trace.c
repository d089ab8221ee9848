#include "backtrace/trace.h"

#include "backtrace/tail_calls.h"
#include "base/file.h"
#include "runtime/layout.h"

struct naming {
    struct trace *trace;
    struct located place;
    uint64_t address;
    enum frame_kind kind;
};

// A unit's files are named as the profile names them. A distribution's libraries record no
// absolute folder.
static const char *path_of(struct located place, struct source_file file) {
    bool absolute = place.image && place.image->path && !located_unit(place) && file.absolute &&
                    file.absolute[0] == '/';
    return absolute ? file.absolute : file.relative ? file.relative : "";
}

static bool take_frame(void *user, const struct debug_frame *frame) {
    const struct naming *naming = user;
    struct trace *trace = naming->trace;
    struct located place = naming->place;
    SCOPED_TEXT struct text file = {0};
    path_append_tidy(&file, path_of(place, frame->file));
    const char *name = entry_best_name(frame->names, frame->inlined ? NULL : located_name(place));
    bool in_library = place.image && place.image->path && !located_unit(place);
    struct source_frame named = {
        .kind = frame->inlined ? FRAME_INLINED : naming->kind,
        .symbol = names_intern(&trace->names, name),
        .file = names_intern(&trace->names, text_string(&file)),
        .library = in_library ? names_intern(&trace->names, place.image->path) : 0,
        .line = frame->line,
        .column = frame->column,
        .unit = located_unit(place),
        .address = naming->address,
        .offset = in_library ? place.in_file.value : 0,
        .symbol_offset = place.symbol ? naming->address - place.symbol->address : 0,
    };
    trace->failed |= file.failed || PUSH(trace->frames, named);
    return true;
}

void trace_add_address(struct trace *trace, struct images *images, uint64_t address,
                       enum frame_kind kind) {
    struct naming naming = {trace, images_locate(images, address), address, kind};
    struct image *image = naming.place.image;
    if (image && image->own)
        return;
    uint32_t first = trace->frames.count;
    struct debug_info *info = image ? image_debug_info(image) : NULL;
    if (info)
        debug_info_frames(info, naming.place.in_file, take_frame, &naming);
    trace->failed |= info && info->failed;
    if (trace->frames.count == first)
        take_frame(&naming, &(struct debug_frame){0});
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
        const char *doubt = NULL;
        if (i && !(addresses[i] & ADDRESS_INTERRUPTED))
            doubt =
                tail_calls_recover(trace, images, instruction_of(addresses[i - 1]), addresses[i]);
        uint32_t first = trace->frames.count;
        trace_add_address(trace, images, instruction_of(addresses[i]), FRAME_PHYSICAL);
        if (doubt && trace->frames.count > first)
            LAST(trace->frames).note = names_intern(&trace->names, doubt);
    }
}

llscope_error *trace_check(const struct trace *trace) {
    return trace->failed ? error_no_memory() : text_check(&trace->names.text);
}

void trace_free(struct trace *trace) {
    array_free(&trace->frames);
    names_free(&trace->names);
}
