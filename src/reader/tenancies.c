// Follows threads and processes from their first slot to their end, which leaves only results.
#include "reader/reader.h"

#include "base/clock.h"
#include "reader/liveness.h"

// All processes are asked after at this interval, and whenever one in so many of them is new.
enum { LIVENESS_INTERVAL_NS = 100 * 1000 * 1000, LIVENESS_ONE_IN = 8 };
// A process ends a moment after its last thread says so, and is asked after in this many rounds.
enum { EAGER_ROUNDS = 4 };
// The lowest free slot is claimed, so these are soon used again, and keep their first pages.
enum { BUSY_SLOTS = 32 };

uint32_t reader_slot_count(const struct reader *reader) {
    uint32_t count = reader->view.arena->slot_count;
    return MIN_OF(count, MAX_THREADS);
}

// In a host, processes are not announced, and a child is most likely the host's own.
uint32_t reader_parent_of(void *user, uint32_t process) {
    const struct recording *recording = &((const struct reader *)user)->recording;
    if (!recording->of_builds)
        return process != 0;
    const struct process *known = process_numbered(&recording->processes, process);
    return known ? known->parent : 0;
}

static struct followed_process *followed(const struct reader *reader, uint32_t process) {
    FOR_EACH (one, reader->followed)
        if (one->number == process)
            return one;
    return NULL;
}

static bool has_ended(struct reader *reader, uint32_t process, int32_t pid) {
    uint32_t parent = reader_parent_of(reader, process);
    const struct followed_process *forker = parent ? followed(reader, parent - 1) : NULL;
    return process_has_ended(pid, forker ? forker->pid : 0);
}

void reader_note_exec(struct reader *reader, uint32_t process) {
    int32_t pid = process_numbered(&reader->recording.processes, process)->pid;
    FOR_EACH (one, reader->followed)
        one->replaced |= pid > 0 && one->pid == pid && one->number < process;
}

static void end_process(struct reader *reader, struct followed_process *process) {
    uint32_t number = process->number;
    *process = reader->followed.items[--reader->followed.count];
    // This is the last chance for children whose fork was not seen.
    struct address_space *space = decoder_known_space(&reader->decoder, number);
    FOR_EACH (child, reader->followed)
        if (space && reader_parent_of(reader, child->number) == number + 1)
            decoder_fail(&reader->decoder, decoder_fork(&reader->decoder, space, child->number));
    decoder_end_process(&reader->decoder, number);
}

static void discard(const struct reader *reader, uint64_t offset, uint64_t size) {
    void *start = arena_checked(reader->view, offset, size);
    if (start)
        arena_discard(start, size);
}

// The next tenant needs zeros. Only whole pages can be discarded, which the overhang is not.
static void clear_chunk(const struct reader *reader, uint64_t offset, bool keeps_pages) {
    char *chunk =
        offset % (2UL * CHUNK_BYTES) ? NULL : arena_checked(reader->view, offset, CHUNK_SPAN);
    if (!chunk)
        return;
    size_t discarded = !keeps_pages && arena_discard(chunk, CHUNK_BYTES) ? CHUNK_BYTES : 0;
    memset(chunk + discarded, 0, CHUNK_SPAN - discarded);
}

static void free_slot(struct reader *reader, uint32_t index) {
    // A process that outlives the recording must not meet a new tenant in its slot.
    reader->retired[index] = reader->view.arena->closed;
    if (reader->retired[index])
        return;
    struct thread_slot *slot = &reader->view.arena->slots[index];
    uint32_t opened = slot->opened;
    for (uint32_t i = 0; i < MIN_OF(opened, CHUNK_RING); i++)
        clear_chunk(reader, slot->chunks[i], !i && index < BUSY_SLOTS);
    if (index >= BUSY_SLOTS)
        discard(reader, slot->counters, MAX_COUNTERS * 8UL);
    ledger_empty(reader->view, slot);
    slot->opened = slot->consumed = 0;
    slot->new_target_count = 0;
    slot->state = SLOT_FREE;
}

static void tenancy_destroy(struct tenancy *tenancy) {
    if (!tenancy)
        return;
    stream_free(&tenancy->stream);
    map_free(&tenancy->baseline);
    free(tenancy);
}

static llscope_error *end_tenancy(struct reader *reader, struct tenancy *tenancy) {
    uint32_t index = (uint32_t)(tenancy->stream.slot - reader->view.arena->slots);
    struct recorded_thread *thread = tenancy->thread;
    stream_finish(&reader->decoder, &tenancy->stream);
    TRY(reader_finish_counts(reader, tenancy));
    tenancy_destroy(tenancy);
    reader->tenancies[index] = NULL;
    tallies_apply(&thread->tallies, tally_pack);
    free_slot(reader, index);
    struct followed_process *process = followed(reader, thread->process);
    if (process && !--process->tenancies && process->gone)
        end_process(reader, process);
    return NULL;
}

// A round may span thousands of short lives, which must not all be held until it ends.
static void end_drained(struct stream *stream) {
    struct tenancy *tenancy = (struct tenancy *)stream;
    struct reader *reader = tenancy->reader;
    decoder_fail(&reader->decoder, end_tenancy(reader, tenancy));
}

static llscope_error *begin_tenancy(struct reader *reader, uint32_t index) {
    struct thread_slot *slot = &reader->view.arena->slots[index];
    struct recording *recording = &reader->recording;
    struct recorded_thread found = {slot->thread, slot->process % (1U << 26), slot->pid,
                                    recording->threads.count};
    if (!followed(reader, found.process)) {
        TRY(PUSH(reader->followed, {found.process, found.pid}));
        reader->unasked_processes++;
    }
    TRY(array_reserve(&recording->threads, sizeof(void *), recording->threads.count + 1UL));
    struct tenancy *tenancy = malloc(sizeof *tenancy);
    struct recorded_thread *thread = malloc(sizeof *thread);
    if (!tenancy || !thread) {
        free(tenancy);
        free(thread);
        return error_no_memory();
    }
    *thread = found;
    struct followed_process *process = followed(reader, thread->process);
    process->tenancies++;
    *tenancy = (struct tenancy){{slot, .ended = process->gone && process->pid > 0,
                                 .thread.tallies = &thread->tallies, .on_drained = end_drained},
                                reader,
                                thread};
    tenancy->stream.thread.trace =
        (struct traced_thread){&reader->tracer, thread->number, thread->process};
    reader->tenancies[index] = tenancy;
    return PUSH(recording->threads, thread);
}

llscope_error *reader_begin_tenancies(struct reader *reader, uint32_t slot_count) {
    for (uint32_t i = 0; i < slot_count; i++) {
        uint32_t state = reader->view.arena->slots[i].state;
        // A slot with a state that is none is taken too, so that its damage is noticed.
        if (!reader->tenancies[i] && !reader->retired[i] && state >= SLOT_LIVE)
            TRY(begin_tenancy(reader, i));
    }
    return NULL;
}

// `answers` only saves asking twice, so a lack of memory for it is no reason to end the recording.
static bool has_ended_with_process(struct reader *reader, const struct recorded_thread *thread,
                                   struct map *answers) {
    enum { RUNS = 1, ENDED };
    uint64_t *answer = map_slot(answers, PAIR_KEY(thread->process + 1, (uint32_t)thread->pid));
    if (answer && *answer)
        return *answer == ENDED;
    bool ended = has_ended(reader, thread->process, thread->pid);
    if (answer)
        *answer = ended ? ENDED : RUNS;
    return ended;
}

// A process that crashes, or is killed, marks no slot.
static void find_ended_threads(struct reader *reader, bool last, bool asks) {
    SCOPED_MAP struct map answers = {0};
    for (uint32_t i = 0, count = reader_slot_count(reader); i < count; i++) {
        struct tenancy *tenancy = reader->tenancies[i];
        if (!tenancy)
            continue;
        const struct recorded_thread *thread = tenancy->thread;
        tenancy->stream.ended |= last || tenancy->stream.slot->state == SLOT_DONE;
        if (asks && !tenancy->stream.ended)
            tenancy->stream.ended = has_ended_with_process(reader, thread, &answers);
        if (!tenancy->stream.ended)
            followed(reader, thread->process)->idle_rounds = 0;
    }
}

// For a process whose threads have all ended. One in another namespace has no pid to ask after.
static bool is_gone(struct reader *reader, const struct followed_process *process, bool asks) {
    bool is_fresh = process->idle_rounds <= EAGER_ROUNDS;
    if (process->pid <= 0)
        return !is_fresh;
    return process->replaced ||
           ((asks || is_fresh) && has_ended(reader, process->number, process->pid));
}

// By the clock alone, the dead that are still held would grow with the speed of forking.
static bool is_time_to_ask(const struct reader *reader) {
    return reader->unasked_processes * LIVENESS_ONE_IN > reader->followed.count ||
           clock_ns() - reader->last_liveness_check > LIVENESS_INTERVAL_NS;
}

llscope_error *reader_find_ends(struct reader *reader, bool last) {
    TRY(reader_begin_tenancies(reader, reader_slot_count(reader)));
    bool asks = is_time_to_ask(reader);
    if (asks) {
        reader->last_liveness_check = clock_ns();
        reader->unasked_processes = 0;
    }
    FOR_EACH (process, reader->followed)
        process->idle_rounds += process->idle_rounds <= EAGER_ROUNDS;
    find_ended_threads(reader, last, asks);
    // The first process's space is left for the end of the session, when nobody waits for it.
    FOR_EACH (process, reader->followed)
        if (process->number && process->idle_rounds && !process->gone)
            process->gone = is_gone(reader, process, asks);
    return NULL;
}

llscope_error *reader_take_ends(struct reader *reader, bool last) {
    for (uint32_t i = 0; last && i < MAX_THREADS; i++)
        if (reader->tenancies[i] && reader->tenancies[i]->stream.ended)
            TRY(end_tenancy(reader, reader->tenancies[i]));
    for (uint32_t i = reader->followed.count; i--;)
        if (reader->followed.items[i].gone && !reader->followed.items[i].tenancies)
            end_process(reader, &reader->followed.items[i]);
    return NULL;
}

void reader_free_tenancies(struct reader *reader) {
    for (size_t i = 0; i < MAX_THREADS; i++)
        tenancy_destroy(reader->tenancies[i]);
    array_free(&reader->followed);
}
