// The deepest stack of the run. The probes have chosen the moment, by the frames that the code
// generator gave. Its bytes come from the machine code, as those of a bound do.
#include "reader/write/writer.h"

struct reached_frame {
    uint32_t function;
    uint64_t bytes;
};

typedef ARRAY(struct reached_frame) reached_frames;

struct reaching {
    struct writer *writer;
    const struct contexts *contexts;
    struct map frames;             // 1 + the bytes, by function
    struct map at_site, to_callee; // 1 + a call's depth, by its site and by a caller over a callee
    ARRAY(uint64_t) bases;         // by context
    uint32_t thread, position, step;
    reached_frames held, next; // a step that may yet be repeated, innermost first, and the next
    uint64_t repeats;
};

static void reaching_free(struct reaching *reaching) {
    map_free(&reaching->frames);
    map_free(&reaching->at_site);
    map_free(&reaching->to_callee);
    array_free(&reaching->bases);
    array_free(&reaching->held);
    array_free(&reaching->next);
}

static llscope_error *keep_most(struct map *map, uint64_t key, uint64_t bytes) {
    return key && bytes >= map_get(map, key) ? map_put(map, key, bytes + 1) : NULL;
}

static llscope_error *load_frames(struct reaching *reaching) {
    struct db *db = reaching->writer->db;
    DB_FOR (row, db, "SELECT function, frame_bytes FROM frames WHERE frame_bytes NOTNULL")
        TRY(keep_most(&reaching->frames, db_column(row, 0), db_column(row, 1)));
    DB_FOR (row, db, "SELECT site, caller, callee, depth FROM machine_calls WHERE caller < ?",
            INT(reaching->writer->program.functions.count)) {
        TRY(keep_most(&reaching->at_site, db_column(row, 0), db_column(row, 3)));
        TRY(keep_most(&reaching->to_callee, PAIR_KEY(db_column(row, 1), db_column(row, 2)),
                      db_column(row, 3)));
    }
    return NULL;
}

static struct reached_frame whole_frame(const struct reaching *reaching,
                                        struct known_context context) {
    uint32_t function = program_function_of(&reaching->writer->program, context.function->unit,
                                            context.function->row);
    uint64_t bytes = map_get(&reaching->frames, function);
    return (struct reached_frame){function, bytes ? bytes - 1 : 0};
}

// As much of the frame as is in use during a call through the link.
static struct reached_frame calling_frame(const struct reaching *reaching,
                                          struct known_context context, uint32_t link) {
    struct reached_frame frame = whole_frame(reaching, context);
    const struct unit *unit = context.function->unit;
    uint32_t row = contexts_site(reaching->contexts, context, link);
    uint64_t bytes = row ? map_get(&reaching->at_site, unit->header.site_base + row) : 0;
    if (row && !bytes)
        bytes = map_get(&reaching->to_callee,
                        PAIR_KEY(frame.function, program_callee_of(&reaching->writer->program, unit,
                                                                   unit->sites.items[row].callee)));
    frame.bytes = bytes ? bytes - 1 : frame.bytes;
    return frame;
}

// What lies above it on its stack. There is none at the stack's start.
static struct known_context caller_of(const struct reaching *reaching,
                                      struct known_context context) {
    return contexts_find(reaching->contexts,
                         context.flags & CONTEXT_STARTS_STACK ? 0 : context.parent);
}

// The deepest of the contexts, were there no recursion.
static llscope_error *find_deepest_context(struct reaching *reaching, uint32_t *deepest,
                                           uint64_t *most) {
    TRY(EXTEND(reaching->bases, contexts_count(reaching->contexts)));
    for (uint32_t number = 1; number < reaching->bases.count; number++) {
        struct known_context context = contexts_find(reaching->contexts, number);
        struct known_context caller = caller_of(reaching, context);
        if (caller.function)
            reaching->bases.items[number] = reaching->bases.items[context.parent] +
                                            calling_frame(reaching, caller, context.link).bytes;
        uint64_t bytes = context.function
                             ? reaching->bases.items[number] + whole_frame(reaching, context).bytes
                             : 0;
        *deepest = bytes > *most ? number : *deepest;
        *most = MAX_OF(*most, bytes);
    }
    return NULL;
}

// Lists in `next` the frames from a context, which is calling through `link` unless that is 0, up
// to the context `top` or else the stack's start. `*is_below` says whether that was on the way.
static llscope_error *list_step(struct reaching *reaching, uint32_t number, uint32_t link,
                                uint32_t top, bool *is_below) {
    reaching->next.count = 0;
    struct known_context context = contexts_find(reaching->contexts, number);
    *is_below = context.function && !top;
    for (; context.function;
         number = context.parent, link = context.link, context = caller_of(reaching, context)) {
        TRY(PUSH(reaching->next,
                 link ? calling_frame(reaching, context, link) : whole_frame(reaching, context)));
        if (number == top) {
            *is_below = true;
            break;
        }
    }
    return NULL;
}

static void write_held(struct reaching *reaching) {
    for (uint32_t i = reaching->held.count; i--;)
        DB_RUN(reaching->writer->db,
               "INSERT INTO reached_frames (thread, position, step, repeats, function, bytes)"
               " VALUES (?, ?, ?, ?, ?, ?)",
               INT(reaching->thread), INT(reaching->position++), INT(reaching->step),
               INT(reaching->repeats), INT_OR_NULL(reaching->held.items[i].function),
               INT(reaching->held.items[i].bytes));
    reaching->step += reaching->held.count > 0;
}

static void take_step(struct reaching *reaching) {
    bool is_same = reaching->held.count == reaching->next.count;
    for (uint32_t i = 0; is_same && i < reaching->next.count; i++)
        is_same = reaching->held.items[i].function == reaching->next.items[i].function &&
                  reaching->held.items[i].bytes == reaching->next.items[i].bytes;
    if (!is_same) {
        write_held(reaching);
        reached_frames spare = reaching->held;
        reaching->held = reaching->next;
        reaching->next = spare;
    }
    reaching->repeats = is_same ? reaching->repeats + 1 : 1;
}

// Goes through the turns, and down to the deepest call. `*bytes` is 0 unless they all fit together.
static llscope_error *follow_turns(struct reaching *reaching, const struct deepest_stack *deepest,
                                   bool writes, uint64_t *bytes) {
    bool fits = deepest->turns.count && LAST(deepest->turns).recursion == deepest->recursion;
    *bytes = 0;
    for (uint32_t i = 0, top = 0; fits && i <= deepest->turns.count; i++) {
        struct turn turn = i < deepest->turns.count ? deepest->turns.items[i] : (struct turn){0};
        TRY(list_step(reaching,
                      turn.link ? contexts_owner(reaching->contexts, turn.link) : deepest->context,
                      turn.link, top, &fits));
        FOR_EACH (frame, reaching->next)
            *bytes += frame->bytes;
        if (writes)
            take_step(reaching);
        top = turn.target;
    }
    *bytes = fits ? *bytes : 0;
    return NULL;
}

static llscope_error *write_deepest(struct reaching *reaching) {
    const struct deepest_stack *deepest = &reaching->writer->recording->ledgers.deepest;
    uint32_t context = 0;
    uint64_t plain = 0;
    uint64_t recursive = 0;
    reaching->thread = deepest->thread;
    TRY(find_deepest_context(reaching, &context, &plain));
    TRY(follow_turns(reaching, deepest, false, &recursive));
    uint64_t unknown =
        !recursive && deepest->bytes > plain ? (uint64_t)deepest->recursion * RECURSION_GRAIN : 0;
    if (recursive > plain) {
        TRY(follow_turns(reaching, deepest, true, &recursive));
    } else {
        TRY(list_step(reaching, unknown ? deepest->context : context, 0, 0, &(bool){false}));
        take_step(reaching);
    }
    reaching->next.count = 0;
    TRY(unknown ? PUSH(reaching->next, {0, unknown}) : NULL);
    take_step(reaching);
    write_held(reaching);
    return NULL;
}

llscope_error *write_reached(struct writer *writer) {
    const struct recording *recording = writer->recording;
    SCOPED(reaching_free) struct reaching reaching = {writer, &recording->contexts};
    writer_fact(writer, "recursion_lost", INT(recording->ledgers.has_lost_turns));
    FOR_MAP (nesting, &recording->ledgers.nestings) {
        const struct counted_function *function =
            &recording->contexts.functions.items[nesting->key - 1];
        DB_RUN(writer->db, "INSERT INTO recursion_depths (function, calls) VALUES (?, ?)",
               INT(program_function_of(&writer->program, function->unit, function->row)),
               INT(nesting->value + 1));
    }
    bool has_plain_frames = recording->collect & LLSCOPE_COLLECT_FRAMES;
    FOR_EACH (function, recording->contexts.functions)
        has_plain_frames &= !(function->unit->header.flags & UNIT_FRAMES_INSTRUMENTED);
    if (!has_plain_frames)
        return NULL;
    TRY(load_frames(&reaching));
    return write_deepest(&reaching);
}
