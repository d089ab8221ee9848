// Each process's address space, from its fork to its end.
#include "reader/locality/decoder.h"

#include "base/clock.h"

// A child that comes later than this is taken as one whose fork was not seen.
enum { MOST_UNCLAIMED = 256, UNCLAIMED_NS = 2000 * 1000 * 1000 };

struct address_space *decoder_known_space(const struct decoder *decoder, uint32_t process) {
    return process < decoder->spaces.count ? decoder->spaces.items[process] : NULL;
}

static llscope_error *add_space(struct decoder *decoder, struct address_space *parent,
                                uint32_t process) {
    TRY(EXTEND(decoder->spaces, process + 1UL));
    return space_create(&decoder->objects, parent, decoder->options.observe,
                        &decoder->spaces.items[process]);
}

static void claim(struct decoder *decoder, uint32_t process) {
    uint32_t kept = 0;
    FOR_EACH (fork, decoder->unclaimed)
        if (fork->process != process)
            decoder->unclaimed.items[kept++] = *fork;
    decoder->unclaimed.count = kept;
}

llscope_error *decoder_space(struct decoder *decoder, uint32_t process,
                             struct address_space **space) {
    claim(decoder, process);
    if (!decoder_known_space(decoder, process)) {
        const struct decoder_options *options = &decoder->options;
        uint32_t parent = options->parent_of ? options->parent_of(options->user, process) : 0;
        TRY(add_space(decoder, parent ? decoder_known_space(decoder, parent - 1) : NULL, process));
    }
    *space = decoder->spaces.items[process];
    return NULL;
}

llscope_error *decoder_fork(struct decoder *decoder, struct address_space *parent, uint32_t child) {
    // The child's threads may be known already, and hold its space.
    if (decoder_known_space(decoder, child))
        return NULL;
    if (decoder->unclaimed.count == MOST_UNCLAIMED)
        decoder_end_process(decoder, decoder->unclaimed.items[0].process);
    TRY(add_space(decoder, parent, child));
    return PUSH(decoder->unclaimed, {child, clock_ns()});
}

void decoder_end_thread(struct decoder *decoder, const struct decoded_thread *thread) {
    if (thread->space && space_end_thread(thread->space, thread->trace.number))
        decoder_fail(decoder, PUSH(decoder->with_ended_threads, thread->trace.process));
}

void decoder_end_process(struct decoder *decoder, uint32_t process) {
    claim(decoder, process);
    struct address_space *space = decoder_known_space(decoder, process);
    if (!space)
        return;
    space_count_unread(space, true);
    decoder_fail(decoder, space_check(space));
    sharing_finish(&space->sharing);
    llscope_error *error =
        space->sharing.lines.count ? PUSH(decoder->ended_sharing, {process, space->sharing}) : NULL;
    if (space->sharing.lines.count && !error)
        space->sharing = (struct sharing){0};
    decoder_fail(decoder, error);
    space_destroy(space);
    decoder->spaces.items[process] = NULL;
}

void decoder_end_round(struct decoder *decoder, uint64_t start_ns) {
    FOR_EACH (process, decoder->with_ended_threads)
        if (decoder_known_space(decoder, *process))
            space_remove_ended_threads(decoder->spaces.items[*process]);
    decoder->with_ended_threads.count = 0;
    while (decoder->unclaimed.count &&
           decoder->unclaimed.items[0].since_ns + UNCLAIMED_NS < start_ns)
        decoder_end_process(decoder, decoder->unclaimed.items[0].process);
}

void decoder_settle_spaces(struct decoder *decoder) {
    FOR_EACH (object, decoder->objects.objects)
        object->live_unread_count = object->live_unread_bytes = 0;
    FOR_EACH (space, decoder->spaces) {
        if (*space) {
            space_count_unread(*space, false);
            sharing_settle(&(*space)->sharing);
            decoder_fail(decoder, space_check(*space));
        }
    }
}

void decoder_free_spaces(struct decoder *decoder) {
    FOR_EACH (space, decoder->spaces)
        space_destroy(*space);
    FOR_EACH (ended, decoder->ended_sharing)
        sharing_free(&ended->sharing);
    array_free(&decoder->ended_sharing);
    array_free(&decoder->unclaimed);
    array_free(&decoder->with_ended_threads);
    array_free(&decoder->spaces);
}
