#include "binary/backtrace/trace.h"

#include "arch/stubs.h"
#include "base/file.h"
#include "binary/backtrace/aliases.h"
#include "binary/backtrace/tail_calls.h"
#include "format/arena/layout.h"

#define NOTE_MERGED                                                                                \
    "the optimiser merged several places here, so the line and the inlined frames may be lost"

struct naming {
    struct trace *trace;
    struct located located;
    uint64_t address;
    enum frame_kind kind;
};

static name_id intern_path(struct trace *trace, const char *path) {
    SCOPED_TEXT struct text tidy = {0};
    path_append_tidy(&tidy, path ? path : "");
    trace->failed |= tidy.failed;
    return names_intern(&trace->names, text_string(&tidy));
}

static void note_last_frame(struct trace *trace, const char *note) {
    name_id *known = &LAST(trace->frames).note;
    SCOPED_TEXT struct text notes = {0};
    text_printf(&notes, "%s%s%s", names_get(&trace->names, *known), *known ? "; " : "", note);
    *known = names_intern(&trace->names, text_string(&notes));
    trace->failed |= notes.failed;
}

static bool take_frame(void *user, const struct debug_frame *frame) {
    const struct naming *naming = user;
    struct trace *trace = naming->trace;
    struct located located = naming->located;
    const char *name = entry_best_name(frame->names, frame->inlined ? NULL : located_name(located));
    bool in_library = located.image && located.image->path && !located_unit(located);
    // A distribution's libraries record no absolute folder.
    const char *path = frame->file.absolute;
    name_id file =
        intern_path(trace, in_library && path && *path != '/' ? frame->file.relative : path);
    struct source_frame named = {
        .kind = frame->inlined ? FRAME_INLINED : naming->kind,
        .symbol = names_intern(&trace->names, name),
        .file = file,
        .spelling = in_library ? file : intern_path(trace, frame->file.relative),
        .library = in_library ? names_intern(&trace->names, located.image->path) : 0,
        .note = frame->merged ? names_intern(&trace->names, NOTE_MERGED) : 0,
        .line = frame->line,
        .column = frame->column,
        .unit = located_unit(located),
        .jit_function = located_jit_function(located),
        .address = naming->address,
        .offset = in_library ? located.in_file.value : 0,
        .symbol_offset = located.symbol ? naming->address - located.symbol->address : 0,
    };
    trace->failed |= !!PUSH(trace->frames, named);
    return true;
}

static void note_aliases(struct trace *trace, struct located located) {
    SCOPED_TEXT struct text note = {0};
    aliases_describe(&note, located, names_get(&trace->names, LAST(trace->frames).symbol));
    trace->failed |= note.failed;
    if (note.length)
        note_last_frame(trace, note.bytes);
}

void trace_add_address(struct trace *trace, struct images *images, uint64_t address,
                       enum frame_kind kind) {
    struct naming naming = {trace, images_locate(images, address), address, kind};
    struct image *image = naming.located.image;
    if (image && image->own)
        return;
    uint32_t first = trace->frames.count;
    struct debug_info *info = image ? image_debug_info(image) : NULL;
    if (info)
        debug_info_frames(info, naming.located.in_file, take_frame, &naming);
    trace->failed |= info && info->failed;
    if (trace->frames.count == first)
        take_frame(&naming, &(struct debug_frame){0});
    if (trace->frames.count > first)
        note_aliases(trace, naming.located);
}

void trace_add_gap(struct trace *trace, const char *note) {
    trace->failed |= !!PUSH(trace->frames, {FRAME_GAP, .note = names_intern(&trace->names, note)});
}

// A return address is moved back into its call.
static uint64_t instruction_of(uint64_t captured) {
    return captured & ADDRESS_INTERRUPTED ? captured & ~ADDRESS_INTERRUPTED : captured - 1;
}

// The kernel and makecontext push return addresses that follow no call.
static bool add_stub(struct trace *trace, struct images *images, uint64_t captured) {
    uint64_t address = captured & ~ADDRESS_INTERRUPTED;
    struct naming naming = {trace, images_locate(images, address), address, FRAME_PHYSICAL};
    struct slice code = located_bytes(naming.located);
    enum stub stub = code.length ? stub_of((const uint8_t *)code.bytes, code.length) : STUB_NONE;
    if (stub != STUB_SIGNAL_RETURN && stub != STUB_FIBER_RETURN)
        return false;
    const char *name = stub == STUB_SIGNAL_RETURN ? "<signal frame>" : "<base of a fiber>";
    return take_frame(&naming, &(struct debug_frame){.names = {name}});
}

void trace_add_stack(struct trace *trace, struct images *images, const uint64_t *addresses,
                     size_t count) {
    for (size_t i = 0; i < count; i++) {
        bool has_callee = i && !(addresses[i] & ADDRESS_INTERRUPTED);
        uint64_t inner = has_callee ? instruction_of(addresses[i - 1]) : 0;
        const char *doubt = NULL;
        uint32_t first = trace->frames.count;
        if ((addresses[i] & ADDRESS_MARKS) == ADDRESS_MARKS) {
            doubt = i ? tail_calls_from_start(trace, images, instruction_of(addresses[i - 1]),
                                              addresses[i] & ~ADDRESS_MARKS)
                      : NULL;
        } else if (add_stub(trace, images, addresses[i])) {
            doubt = has_callee ? tail_calls_after_pointer(images, inner) : NULL;
        } else {
            doubt = has_callee ? tail_calls_recover(trace, images, inner, addresses[i]) : NULL;
            first = trace->frames.count;
            trace_add_address(trace, images, instruction_of(addresses[i]), FRAME_PHYSICAL);
        }
        if (doubt && trace->frames.count > first)
            note_last_frame(trace, doubt);
    }
}

llscope_error *trace_check(const struct trace *trace) {
    return trace->failed ? error_no_memory() : text_check(&trace->names.text);
}

void trace_free(struct trace *trace) {
    array_free(&trace->frames);
    names_free(&trace->names);
}
