// Takes the arena's records: units, loaded code, stack peaks and crashes.
#include "reader/reader.h"

static bool counter_fits(const struct unit *unit, uint32_t counter, uint32_t count) {
    return counter && (uint64_t)counter - 1 + count <= unit->header.counter_count;
}

static void index_counters(struct counter_use *uses, const struct unit *unit) {
    FOR_ROWS (function, unit->functions)
        if (counter_fits(unit, function->entry_counter, 1))
            uses[function->entry_counter - 1].function = ROW_OF(function, unit->functions);
    FOR_ROWS (block, unit->blocks)
        if (counter_fits(unit, block->counter, 1))
            uses[block->counter - 1].block = ROW_OF(block, unit->blocks);
    FOR_ROWS (site, unit->sites)
        if (counter_fits(unit, site->counter, site->callee ? 1 : sizeof(struct trie_node) / 8))
            uses[site->counter - 1].site = ROW_OF(site, unit->sites);
    for (uint32_t i = 0; i < unit->header.counter_count; i++)
        uses[i].unit = uses[i].function || uses[i].block || uses[i].site ? unit->header.number : 0;
}

static bool numbers_fit(const struct recording *recording, const struct unit *unit) {
    uint32_t number = unit->header.number;
    return numbers_are_in_range(unit) &&
           (number >= recording->units.count || !recording->units.items[number]);
}

static llscope_error *track_unit(struct recording *recording, struct unit *unit) {
    TRY(EXTEND(recording->tracked, unit->header.number + 1UL));
    struct tracked_unit *tracked = calloc(1, sizeof *tracked);
    if (!tracked)
        return error_no_memory();
    tracked->unit = unit;
    recording->tracked.items[unit->header.number] = tracked;
    return NULL;
}

llscope_error *reader_add_unit(struct reader *reader, struct unit **owned) {
    struct recording *recording = &reader->recording;
    const struct unit *unit = *owned;
    if (!numbers_fit(recording, unit))
        return error_new(LLSCOPE_ERROR_INPUT, "a module's numbers are out of range");
    const struct unit_header *header = &unit->header;
    TRY(EXTEND(recording->units, header->number + 1UL));
    TRY(EXTEND(recording->site_units, (size_t)header->site_base + unit->sites.count));
    TRY(EXTEND(recording->counters, (size_t)header->counter_base + header->counter_count));
    TRY(header->flags & UNIT_BUILT ? NULL : track_unit(recording, *owned));
    recording->units.items[header->number] = *owned;
    *owned = NULL;
    for (uint32_t row = 1; row < unit->sites.count; row++)
        recording->site_units.items[header->site_base + row] = header->number;
    if (header->counter_count) {
        struct counter_use *uses = &recording->counters.items[header->counter_base];
        index_counters(memset(uses, 0, header->counter_count * sizeof *uses), unit);
    }
    TRY(contexts_add_unit(&recording->contexts, unit));
    reader_await_start(reader, unit);
    return decoder_add_unit(&reader->decoder, unit);
}

static llscope_error *take_unit(struct reader *reader, const void *bytes, size_t size) {
    SCOPED_UNIT struct unit *unit = NULL;
    size_t used = 0;
    TRY(unit_deserialize(bytes, size, &used, &unit));
    // The collectors that count are those of the code that the command turns out to have.
    if (reader->recording.jit_collect)
        TRY(reader_expect_probes(reader, reader->recording.jit_collect));
    return reader_add_unit(reader, &unit);
}

static llscope_error *take_removal(struct reader *reader, uint32_t process,
                                   struct removal_record record) {
    struct image *image = reader_live_object(reader, process, record.address);
    if (image && image->registered) {
        image->removed = record.epoch;
        return NULL;
    }
    return image ? PUSH(reader->removals, {image, record.epoch, record.is_shared}) : NULL;
}

static llscope_error *take_note(struct recording *recording, const char *bytes, size_t size) {
    enum { MOST_BYTES = 1 << 16 };
    size_t topic = strnlen(bytes, size);
    if (topic + 1 >= size)
        return error_new(LLSCOPE_ERROR_INPUT, "bad note");
    SCOPED_TEXT struct text note = {0};
    text_printf(&note, "%.*s %.*s", (int)MIN_OF(topic, MOST_BYTES), bytes,
                (int)MIN_OF(size - topic - 1, MOST_BYTES), bytes + topic + 1);
    names_intern(&recording->notes, text_string(&note));
    return text_check(note.failed ? &note : &recording->notes.text);
}

static const struct stack_node *node_at(const struct reader *reader, uint64_t index) {
    return arena_checked(reader->view, (uint64_t)(uint32_t)index << NODE_SHIFT,
                         sizeof(struct stack_node));
}

static llscope_error *take_sample(struct reader *reader, uint32_t process,
                                  struct sample_record record) {
    struct recording *recording = &reader->recording;
    struct recorded_sample sample = {process,          record.thread,
                                     record.node,      recording->sampled_frames.count,
                                     .complete = true, .epoch = record.epoch};
    const struct stack_node *node = node_at(reader, record.node);
    // The last node, whose caller is the root in the arena's header, stands for the thread.
    for (size_t depth = 0; node && node_at(reader, node->frame.value) && depth < STACK_FRAMES + 2;
         depth++) {
        uint64_t key = node->frame.key;
        sample.complete &= key != SAMPLE_INCOMPLETE;
        sample.omitted |= key == SAMPLE_OMITTED;
        if (key < SAMPLE_OMITTED && sample.frame_count < STACK_FRAMES) {
            TRY(PUSH(recording->sampled_frames, key));
            sample.frame_count++;
        }
        node = node_at(reader, node->frame.value);
    }
    return node ? PUSH(recording->samples, sample) : error_new(LLSCOPE_ERROR_INPUT, "bad sample");
}

void reader_copy_samples(struct reader *reader) {
    FOR_EACH (sample, reader->recording.samples) {
        sample->count = node_at(reader, sample->node)->callers.key;
        sample->cpu_ns = node_at(reader, sample->node)->callers.value;
    }
}

// A program may catch any number of panics, so only its last is kept.
static llscope_error *take_crash(struct recording *recording, uint32_t process,
                                 const struct crash_record *crash) {
    FOR_EACH (earlier, recording->crashes) {
        if (!crash->signal && !earlier->crash.signal && earlier->process == process) {
            earlier->crash = *crash;
            return NULL;
        }
    }
    return PUSH(recording->crashes, {process, *crash});
}

static llscope_error *take_record(struct reader *reader, struct record header, const void *bytes) {
    struct recording *recording = &reader->recording;
    struct image *image = NULL;
    if (header.kind == RECORD_UNIT)
        return take_unit(reader, bytes, header.size);
    if (header.kind == RECORD_PROCESS && recording->of_builds) {
        TRY(processes_add(&recording->processes, header.process, bytes, header.size));
        reader_note_exec(reader, header.process);
        return NULL;
    }
    if (header.kind == RECORD_LIBRARY && recording->of_builds)
        return reader_take_file(reader, header.process, bytes, header.size);
    if (header.kind == RECORD_LIBRARY)
        return images_add_library(&recording->images, bytes, header.size);
    if (header.kind == RECORD_THREAD && header.size == sizeof(struct thread_record))
        return PUSH(recording->peaks, {header.process, *(const struct thread_record *)bytes});
    if (header.kind == RECORD_CRASH && header.size == sizeof(struct crash_record))
        return take_crash(recording, header.process, bytes);
    if (header.kind == RECORD_SAMPLE && header.size == sizeof(struct sample_record))
        return take_sample(reader, header.process, *(const struct sample_record *)bytes);
    if (header.kind == RECORD_NOTE)
        return take_note(recording, bytes, header.size);
    if (header.kind == RECORD_REMOVAL && header.size == sizeof(struct removal_record))
        return take_removal(reader, header.process, *(const struct removal_record *)bytes);
    if (header.kind == RECORD_WITHDRAWAL && header.size == sizeof(struct removal_record))
        return PUSH(reader->withdrawals, {header.process, *(const struct removal_record *)bytes});
    if (header.kind == RECORD_REGISTERED)
        return reader_take_registered(reader, header.process, bytes, header.size);
    if (header.kind != RECORD_OBJECT || header.process >> 26)
        return error_new(LLSCOPE_ERROR_INPUT, "unknown record");
    return reader_add_object(reader, bytes, header.size, header.process, &image);
}

llscope_error *reader_take_records(struct reader *reader) {
    SCOPED_ARRAY ARRAY(uint64_t) newest_first = { 0 };
    SCOPED_MAP struct map seen = {0};
    for (uint64_t at = atomic_exchange(&reader->view.arena->last_record, 0); at;) {
        const struct record *record = arena_checked(reader->view, at, sizeof *record);
        if (!record || map_get(&seen, at)) {
            reader->recording.damaged++;
            break;
        }
        TRY(map_put(&seen, at, true));
        TRY(PUSH(newest_first, at));
        at = record->previous;
    }
    while (newest_first.count) {
        uint64_t at = newest_first.items[--newest_first.count];
        struct record header = *(struct record *)arena_at(reader->view.arena, at);
        void *bytes = arena_checked(reader->view, at + sizeof header, header.size);
        llscope_error *error = bytes ? take_record(reader, header, bytes) : NULL;
        if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
            return error;
        reader->recording.damaged += error || !bytes;
        llscope_error_destroy(error);
        if (bytes)
            arena_discard(bytes, header.size);
    }
    return NULL;
}
