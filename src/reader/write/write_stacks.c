// Crashes, and the tree of sampled stacks.
#include "reader/write/writer.h"

#include "reader/write/unrecorded_time.h"

#include <signal.h>
#include <sys/wait.h>

static const char *const kinds[] = {"physical", "inlined", "tail", "gap"};

static void name_signal(int number, char name[32]) {
    if (sigabbrev_np(number))
        snprintf(name, 32, "SIG%s", sigabbrev_np(number));
    else
        snprintf(name, 32, "signal %d", number);
}

// Where the source of a frame in `file` is now, or "". `unit` is NULL for foreign code.
static const char *path_to_read(const struct recording *recording, const struct unit *unit,
                                const char *file) {
    if (!unit)
        return *file == '/' ? file : "";
    if (!(unit->header.flags & UNIT_BUILT))
        return file;
    // A built unit has its own sources, as they were when it was compiled. Only one that was built
    // for this run may have left them out.
    if (unit->sources.count > 1 || !recording->of_one_program)
        return "";
    name_id name = names_find(&unit->names, file);
    FOR_ROWS (known, unit->files)
        if (name && (known->recorded == name || known->spelling == name))
            return unit_name(unit, known->path);
    return "";
}

// `trace` is NULL for a frame that samples share, whose `position` is then its id.
static void write_frame(struct writer *writer, struct db_value trace, uint64_t position,
                        uint32_t index) {
    const struct recording *recording = writer->recording;
    const struct namer *namer = &recording->namer;
    const struct names *names = &namer->trace.names;
    const struct source_frame *frame = &namer->trace.frames.items[index];
    const char *symbol = names_get(names, frame->symbol);
    uint32_t function = frame->kind == FRAME_INLINED ? 0
                        : frame->jit_function
                            ? (uint32_t)map_get(&writer->jit_functions, frame->jit_function)
                            : writer_function_in(writer, frame->unit, symbol);
    const struct unit *unit =
        frame->unit < writer->program.unit_count ? writer->program.units[frame->unit] : NULL;
    name_id key = unit && *symbol ? writer_key(writer, unit, symbol) : 0;
    write_source_from_disk(writer, path_to_read(recording, unit, names_get(names, frame->file)));
    bool has_address = trace.integer && (frame->address || frame->kind == FRAME_PHYSICAL);
    DB_RUN(writer->db,
           "INSERT INTO trace_frames (trace, position, kind, function, key, symbol, name, file,"
           " line, col, address, library, offset, note)"
           " VALUES (?, ?, ?, ?4, coalesce(?, (SELECT key FROM functions WHERE id = ?4)),"
           " ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           trace, INT(position), TEXT(kinds[frame->kind]), INT_OR_NULL(function),
           TEXT_OR_NULL(names_get(&writer->names, key)), TEXT_OR_NULL(symbol),
           TEXT_OR_NULL(names_get(names, namer->facts.items[index].name)),
           TEXT_OR_NULL(names_get(names, frame->file)), INT_OR_NULL(frame->line),
           INT_OR_NULL(frame->column),
           INT_IF(has_address, process_from_image(&recording->processes, recording->images.process,
                                                  frame->address)),
           TEXT_OR_NULL(names_get(names, frame->library)),
           INT_IF(frame->library && has_address, frame->offset),
           TEXT_OR_NULL(names_get(names, frame->note)));
}

static llscope_error *add_frames(index_array *frames, struct named_call named) {
    for (uint32_t i = 0; i < named.count; i++)
        TRY(PUSH(*frames, named.first + i));
    return NULL;
}

// Lists the namer's frames for a stack, innermost first.
static llscope_error *name_stack(struct recording *recording, uint32_t process,
                                 const struct stack_record *stack, const char *omission,
                                 index_array *frames) {
    struct namer *namer = &recording->namer;
    size_t count = MIN_OF(stack->frame_count, STACK_FRAMES);
    struct named_call named;
    frames->count = 0;
    uint64_t inner = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t address = recording_address_in(recording, process, stack->frames[i]);
        bool resumes = stack->omitted && i == count / 2;
        if (resumes) {
            TRY(namer_gap(namer, omission, &named));
            TRY(add_frames(frames, named));
        }
        TRY(namer_name(namer, &recording->images, stack->epoch, resumes ? 0 : inner, address,
                       &named));
        inner = address;
        TRY(add_frames(frames, named));
    }
    if (stack->complete)
        return NULL;
    TRY(namer_gap(namer, NOTE_INCOMPLETE, &named));
    return add_frames(frames, named);
}

static llscope_error *write_crash(struct writer *writer, uint32_t id,
                                  const struct recorded_crash *recorded) {
    const struct crash_record *crash = &recorded->crash;
    SCOPED_ARRAY index_array frames = {0};
    char text[64];
    snprintf(text, sizeof text, "%lu frames are left out", crash->stack.omitted);
    TRY(name_stack(writer->recording, recorded->process, &crash->stack, text, &frames));
    name_signal(crash->signal, text);
    writer_thread(writer, crash->thread, recorded->process, 0);
    DB_RUN(writer->db,
           "INSERT INTO traces (id, thread, kind, signal, address, count)"
           " VALUES (?, ?, ?, ?, ?, 1)",
           INT(id), INT(crash->thread), TEXT(crash->signal ? "crash" : "panic"),
           TEXT(crash->signal ? text : NULL), INT_IF(crash->has_address, crash->address));
    FOR_EACH (frame, frames)
        write_frame(writer, INT(id), (uint64_t)(frame - frames.items), *frame);
    return NULL;
}

struct sample_tree {
    struct names identities;
    struct map places, nodes;
    index_array place_of_frame;
};

static void sample_tree_free(struct sample_tree *tree) {
    names_free(&tree->identities);
    map_free(&tree->places);
    map_free(&tree->nodes);
    array_free(&tree->place_of_frame);
}

// Frames that differ only in their address or column are one place.
static llscope_error *find_place(struct writer *writer, struct sample_tree *tree, uint32_t index,
                                 uint32_t *place) {
    TRY(EXTEND(tree->place_of_frame, index + 1UL));
    if ((*place = tree->place_of_frame.items[index]))
        return NULL;
    const struct source_frame *frame = &writer->recording->namer.trace.frames.items[index];
    char identity[128];
    snprintf(identity, sizeof identity, "%u %u %u %u %u %u %u %lx", frame->kind, frame->symbol,
             frame->file, frame->line, frame->library, frame->unit, frame->note,
             frame->kind == FRAME_INLINED ? 0 : frame->jit_function);
    name_id name = names_intern(&tree->identities, identity);
    uint64_t *known = name ? map_slot(&tree->places, name) : NULL;
    if (!known)
        return error_no_memory();
    if (!*known)
        write_frame(writer, INT_IF(false, 0), *known = tree->places.count, index);
    *place = tree->place_of_frame.items[index] = (uint32_t)*known;
    return NULL;
}

static llscope_error *write_sample(struct writer *writer, struct sample_tree *tree,
                                   const struct recorded_sample *sample,
                                   const index_array *frames) {
    uint32_t node = 0;
    for (uint32_t i = frames->count, place = 0; i--;) {
        TRY(find_place(writer, tree, frames->items[i], &place));
        uint64_t *child = map_slot(&tree->nodes, PAIR_KEY(node, place));
        if (!child)
            return error_no_memory();
        if (!*child)
            DB_RUN(writer->db, "INSERT INTO sample_stacks (id, parent, frame) VALUES (?, ?, ?)",
                   INT(*child = tree->nodes.count), INT_OR_NULL(node), INT(place));
        node = (uint32_t)*child;
    }
    writer_thread(writer, sample->thread, sample->process, 0);
    DB_RUN(writer->db,
           "INSERT INTO samples (thread, sample_stack, count, cpu_ns)"
           " VALUES (?, ?, ?, ?)",
           INT(sample->thread), INT_OR_NULL(node), INT(sample->count), INT(sample->cpu_ns));
    return NULL;
}

static llscope_error *write_samples(struct writer *writer) {
    struct recording *recording = writer->recording;
    SCOPED(sample_tree_free) struct sample_tree tree = {0};
    SCOPED_ARRAY index_array frames = {0};
    FOR_EACH (sample, recording->samples) {
        struct stack_record stack = {sample->epoch, sample->omitted, sample->complete,
                                     sample->frame_count};
        memcpy(stack.frames, &recording->sampled_frames.items[sample->first_frame],
               sample->frame_count * sizeof *stack.frames);
        TRY(name_stack(recording, sample->process, &stack, "frames of a deep stack are left out",
                       &frames));
        TRY(write_sample(writer, &tree, sample, &frames));
    }
    if (recording->unsampled_threads)
        writer_note(writer, "backtrace", "%lu threads were not sampled, for lack of a timer.",
                    recording->unsampled_threads);
    if (recording->samples_at_ticks)
        writer_note(writer, "backtrace",
                    "Samples came no faster than the kernel's tick, since perf_event_open was not "
                    "allowed. Their CPU times are right all the same.");
    return NULL;
}

void write_stacks(struct writer *writer) {
    const struct recording *recording = writer->recording;
    uint32_t id = 0;
    FOR_EACH (crash, recording->crashes)
        db_fail(writer->db, write_crash(writer, ++id, crash));
    char signal[32] = "";
    if (recording->child_ended && WIFSIGNALED(recording->wait_status))
        name_signal(WTERMSIG(recording->wait_status), signal);
    writer_fact(writer, "signal", TEXT_OR_NULL(signal));
    // Any others are sparse, and serve only the next.
    if (recording->collect & LLSCOPE_COLLECT_SAMPLES)
        db_fail(writer->db, write_samples(writer));
    db_fail(writer->db, write_unrecorded_time(writer));
}
