// A host's trace as text.
#include "session/naming.h"

#include "base/file.h"
#include "base/repeats.h"

// Each frame's text, once, and the frames as ids of those.
struct listing {
    struct names texts;
    ARRAY(uint64_t) frames;
    ARRAY(struct place_in_file {
        name_id file;
        uint32_t line;
    })
    places;
    bool failed;
};

static void listing_free(struct listing *listing) {
    names_free(&listing->texts);
    array_free(&listing->frames);
    array_free(&listing->places);
}

static void describe_place(struct text *text, const llscope_trace_frame *frame) {
    if (frame->file && frame->line)
        text_printf(text, frame->column ? " at %s:%u:%u" : " at %s:%u", frame->file, frame->line,
                    frame->column);
    else if (frame->file)
        text_printf(text, " at %s:?", frame->file);
    else if (frame->library)
        text_printf(text, " in %s+0x%lx", basename(frame->library), frame->offset);
    else if (!frame->name)
        text_printf(text, " at 0x%lx", frame->address);
}

static void take_frame(void *user, const llscope_trace_frame *frame) {
    struct listing *listing = user;
    SCOPED_TEXT struct text text = {0};
    if (frame->kind == LLSCOPE_FRAME_GAP) {
        text_printf(&text, "... %s", frame->note ? frame->note : "frames are missing");
    } else {
        text_add(&text, frame->name ? frame->name : "?");
        describe_place(&text, frame);
        if (frame->kind != LLSCOPE_FRAME_PHYSICAL)
            text_add(&text,
                     frame->kind == LLSCOPE_FRAME_TAIL ? " (left by a tail call)" : " (inlined)");
        if (frame->frame_bytes)
            text_printf(&text, " (frame of %lu B)", frame->frame_bytes);
        if (frame->note)
            text_printf(&text, " [%s]", frame->note);
    }
    listing->failed |=
        text.failed || PUSH(listing->frames, names_intern(&listing->texts, text_string(&text))) ||
        PUSH(listing->places, {names_intern(&listing->texts, frame->file), frame->line});
}

static void add_source_line(struct text *text, const char *path, uint32_t line) {
    enum { LONGEST = 160 };
    SCOPED_TEXT struct text contents = {0};
    if (!line || !file_read_source(path, &contents))
        return;
    const char *at = text_string(&contents);
    while (at && --line)
        at = strchr(at, '\n') ? strchr(at, '\n') + 1 : NULL;
    at = at ? at + strspn(at, " \t") : "";
    SCOPED_FREE char *shown = strndup(at, MIN_OF(strcspn(at, "\n"), LONGEST));
    if (!shown || !*shown)
        return;
    for (char *tab = shown; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    text_add(text, "         ");
    text_append_safe(text, shown);
    text_add(text, "\n");
}

llscope_error *session_describe_stack(llscope_session *session, struct stack_view stack,
                                      struct text *text) {
    SCOPED(listing_free) struct listing listing = {0};
    TRY(session_name_stack(session, stack, take_frame, &listing));
    if (listing.failed || listing.texts.text.failed)
        return error_no_memory();
    for (size_t at = 0; at < listing.frames.count;) {
        struct repeat repeat = repeat_at(&listing.frames.items[at], listing.frames.count - at);
        for (size_t i = at; i < at + repeat.period; i++) {
            text_printf(text, "%5zu  ", i);
            text_append_safe(text, names_get(&listing.texts, (name_id)listing.frames.items[i]));
            text_add(text, "\n");
            add_source_line(text, names_get(&listing.texts, listing.places.items[i].file),
                            listing.places.items[i].line);
        }
        if (repeat.times > 1 && repeat.period == 1)
            text_printf(text, "       ... that frame, %zu times in all\n", repeat.times);
        else if (repeat.times > 1)
            text_printf(text, "       ... those %zu frames, %zu times in all\n", repeat.period,
                        repeat.times);
        at += repeat.period * repeat.times;
    }
    return text_check(text);
}

llscope_error *llscope_backtrace_print(llscope_session *session, const uint64_t *words,
                                       size_t count, FILE *stream) {
    REQUIRE(session && words && count && stream);
    SCOPED_TEXT struct text text = {0};
    TRY(session_describe_stack(session, stack_of_words(words, count), &text));
    return fputs(text_string(&text), stream) < 0 ? error_from_errno("cannot write the trace")
                                                 : NULL;
}
