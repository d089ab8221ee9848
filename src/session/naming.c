#include "session/naming.h"

#include "runtime/hooks.h"
#include "runtime/host/host_trace.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"

#include <dlfcn.h>
#include <link.h>

// Frames that cannot be remembered pile up in the namer, so it starts again at this many.
enum { MOST_FRAMES = 1 << 18 };

static llscope_error *add_library(struct images *images, uint64_t captured) {
    struct dl_find_object found;
    if (!captured || _dl_find_object((void *)((captured & ~ADDRESS_INTERRUPTED) - 1), &found) != 0)
        return NULL;
    struct library_record library = library_describe(&found);
    SCOPED_TEXT struct text record = {0};
    text_append(&record, &library, offsetof(struct library_record, path));
    text_add(&record, found.dlfo_link_map->l_name);
    text_append(&record, (const char[sizeof library]){0}, sizeof library);
    TRY(text_check(&record));
    return images_add_library(images, record.bytes, record.length);
}

struct library_walk {
    struct images *images;
    llscope_error *error;
};

static int take_library(struct dl_phdr_info *library, size_t size, void *user) {
    (void)size;
    struct library_walk *walk = user;
    walk->error = add_library(walk->images, (uintptr_t)library->dlpi_phdr + 1);
    return walk->error != NULL;
}

// A chain of tail calls may pass through a library that has no frame on the stack.
static llscope_error *add_all_libraries(struct images *images) {
    struct library_walk walk = {images};
    dl_iterate_phdr(take_library, &walk);
    return walk.error;
}

static uint64_t frame_bytes(const struct recording *recording, uint32_t number,
                            const char *symbol) {
    const struct unit *unit =
        number < recording->units.count ? recording->units.items[number] : NULL;
    name_id name = unit ? names_find(&unit->names, symbol) : 0;
    uint64_t row = name ? map_get(&unit->function_by_symbol, name + 1UL) : 0;
    for (uint32_t i = 1; row && i < unit->frames.count; i++)
        if (unit->frames.items[i].function == row)
            return unit->frames.items[i].frame_bytes;
    return 0;
}

static const char *or_null(const struct names *names, name_id id) {
    return id ? names->text.bytes + id : NULL;
}

static void report(const struct namer *namer, struct named_call call,
                   llscope_trace_callback callback, void *user) {
    const struct names *names = &namer->trace.names;
    for (uint32_t i = call.first; i < call.first + call.count; i++) {
        const struct source_frame *frame = &namer->trace.frames.items[i];
        llscope_trace_frame told = {sizeof told,
                                    frame->kind,
                                    frame->line,
                                    frame->line ? frame->column : 0,
                                    0,
                                    or_null(names, namer->facts.items[i].name),
                                    or_null(names, frame->symbol),
                                    or_null(names, frame->spelling),
                                    or_null(names, frame->library),
                                    or_null(names, frame->note),
                                    frame->address,
                                    frame->offset,
                                    namer->facts.items[i].frame_bytes};
        callback(user, &told);
    }
}

static llscope_error *name_call(struct recording *recording, uint64_t epoch, uint64_t inner,
                                uint64_t address, struct named_call *call) {
    struct namer *namer = &recording->namer;
    TRY(add_all_libraries(&recording->images));
    TRY(add_library(&recording->images, inner));
    TRY(add_library(&recording->images, address));
    TRY(namer_name(namer, &recording->images, epoch, inner, address, call));
    return NULL;
}

static void add_sizes(struct recording *recording) {
    struct namer *namer = &recording->namer;
    for (; namer->sized < namer->trace.frames.count; namer->sized++) {
        const struct source_frame *frame = &namer->trace.frames.items[namer->sized];
        if (frame->kind == FRAME_PHYSICAL)
            namer->facts.items[namer->sized].frame_bytes =
                frame_bytes(recording, frame->unit, names_get(&namer->trace.names, frame->symbol));
    }
}

static llscope_error *name_stack(struct recording *recording, struct stack_view stack,
                                 llscope_trace_callback callback, void *user) {
    struct namer *namer = &recording->namer;
    if (namer->trace.frames.count > MOST_FRAMES || namer->trace.failed)
        namer_free(namer);
    struct named_call call;
    for (size_t i = 0; i < stack.count; i++) {
        uint64_t inner = i ? stack.addresses[i - 1] : 0;
        if (stack.omitted && i == stack.count / 2) {
            char note[64];
            snprintf(note, sizeof note, "%lu frames are left out", stack.omitted);
            TRY(namer_gap(namer, note, &call));
            report(namer, call, callback, user);
            inner = 0;
        }
        const struct named_call *known = namer_known(namer, stack.epoch, inner, stack.addresses[i]);
        if (!known)
            TRY(name_call(recording, stack.epoch, inner, stack.addresses[i], &call));
        add_sizes(recording);
        report(namer, known ? *known : call, callback, user);
    }
    if (!stack.ending)
        return NULL;
    TRY(namer_gap(namer, stack.ending, &call));
    report(namer, call, callback, user);
    namer->sized = namer->facts.count = --namer->trace.frames.count;
    return NULL;
}

llscope_error *session_name_stack(llscope_session *session, struct stack_view stack,
                                  llscope_trace_callback callback, void *user) {
    TRY(session_enter(session));
    llscope_error *error = name_stack(&session->reader->recording, stack, callback, user);
    session_leave(session);
    return error;
}

struct stack_view stack_of_words(const uint64_t *words, size_t count) {
    return (struct stack_view){words + 1, count - 1, words[0] >> TRACE_EPOCH_SHIFT,
                               .ending = words[0] & TRACE_CUT ? "the trace had no room for more"
                                         : words[0] & TRACE_INCOMPLETE ? NOTE_INCOMPLETE
                                                                       : NULL};
}

llscope_error *llscope_backtrace_frames(llscope_session *session, const uint64_t *words,
                                        size_t count, llscope_trace_callback callback, void *user) {
    REQUIRE(session && words && count && callback);
    return session_name_stack(session, stack_of_words(words, count), callback, user);
}

llscope_error *llscope_backtrace_watch_throws(void) {
    return throws_watch() ? NULL : error_from_errno("cannot rebind __cxa_throw");
}
