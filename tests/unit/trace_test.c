// Reading a trace: the codec, next uses and folding, on seeded events.
#include "check.h"

#include "output/view/fold.h"
#include "profile/event_reader.h"
#include "profile/next_use.h"
#include "profile/profile.h"

static void encode(struct encoder *encoder, const struct event *event) {
    if (!encoder->room)
        OK(encoder_grow(encoder));
    if (event->kind <= TRACED_RETURN)
        encoder_add_call(encoder, event->kind, event->flags, event->edge, event->ticks);
    else
        encoder_add_memory(encoder, event);
}

// Stores the events as thread 0's, in blocks of random lengths.
static llscope_profile *store(const event_list *events, uint64_t *seed, uint32_t longest_block) {
    llscope_profile *profile = NULL;
    OK(profile_create(NULL, false, &profile));
    SCOPED(encoder_free) struct encoder encoder = {0};
    SCOPED(compressor_free) struct compressor compressor = {0};
    SCOPED_TEXT struct text bytes = {0};
    for (uint32_t first = 0, count; first < events->count; first += count) {
        count = 1 + pick(seed, longest_block);
        count = MIN_OF(count, events->count - first);
        for (uint32_t i = 0; i < count; i++)
            encode(&encoder, &events->items[first + i]);
        OK(encoder_finish(&encoder, &compressor, &bytes));
        sqlite3_stmt *insert = DB_QUERY(
            &profile->db, "INSERT INTO event_blocks VALUES (0, ?, ?, ?)", INT(first), INT(count));
        sqlite3_bind_blob(insert, 3, bytes.bytes, (int)bytes.length, SQLITE_STATIC);
        db_run_bound(&profile->db, insert);
    }
    OK(db_take_error(&profile->db));
    return profile;
}

static uint64_t pick_wide(uint64_t *seed) {
    uint64_t high = pick(seed, 1ULL << 32);
    uint64_t whole = high << 32 | pick(seed, 1ULL << 32);
    return whole >> pick(seed, 64);
}

static struct event any_event(uint64_t *seed, const event_list *earlier, uint64_t *ticks) {
    static const uint32_t call_flags[] = {0, TRACED_TAIL, TRACED_RESUMED};
    struct event event = {(enum event_kind)pick(seed, 6), .seq = earlier->count};
    if (event.kind <= TRACED_RETURN) {
        event.ticks = *ticks += pick_wide(seed) >> 20;
        event.flags =
            event.kind == TRACED_CALL ? call_flags[pick(seed, 3)] : pick(seed, 2) * TRACED_FILLED;
        event.edge = event.kind == TRACED_CALL ? (uint32_t)pick_wide(seed) : 0;
        return event;
    }
    // Like a recent event, so that the differences from a site's history are used.
    const struct event *like = earlier->count > 9 ? &LAST(*earlier) - pick(seed, 9) : NULL;
    if (like && like->kind > TRACED_RETURN && pick(seed, 4)) {
        uint64_t stride = pick(seed, 3) * 8ULL;
        return (struct event){event.kind,
                              .seq = event.seq,
                              .site = like->site + pick(seed, 2) * HISTORY_SLOTS,
                              .object = like->object,
                              .address = like->address + stride,
                              .size = like->size + !pick(seed, 4),
                              .offset = like->life ? like->offset + stride : 0,
                              .life = like->life};
    }
    event.site = pick(seed, 1ULL << pick(seed, 29));
    event.address = pick_wide(seed);
    event.size = pick_wide(seed);
    event.life = pick(seed, 3) ? pick_wide(seed) : 0;
    event.object = event.life ? (uint32_t)pick_wide(seed) : 0;
    event.offset = event.life ? pick_wide(seed) : 0;
    return event;
}

TEST(events_come_back_as_they_went_in) {
    for (uint64_t round = 0; round < 20; round++) {
        uint64_t seed = round;
        uint64_t ticks = 0;
        SCOPED_ARRAY event_list events = {0};
        while (events.count < (round ? 3000U : 3U * BLOCK_EVENTS))
            OK(PUSH(events, any_event(&seed, &events, &ticks)));
        llscope_profile *profile = store(&events, &seed, round ? 1U << round % 12 : BLOCK_EVENTS);
        SCOPED(event_reader_free) struct event_reader reader = {&profile->db};
        FOR_EACH (put, events) {
            const struct event *got = event_reader_next(&reader);
            CHECK(got && got->kind == put->kind && got->flags == put->flags &&
                  got->seq == put->seq);
            CHECK(got->ticks == put->ticks && (got->kind != TRACED_CALL || got->edge == put->edge));
            CHECK(got->site == put->site && got->object == put->object && got->life == put->life);
            CHECK(got->address == put->address && got->size == put->size &&
                  got->offset == put->offset);
        }
        CHECK(!event_reader_next(&reader));
        OK(db_take_error(&profile->db));
        llscope_profile_close(profile);
    }
}

enum { SLOTS = 24, SLOT_BYTES = 1500, HEAP = 0x7000123 };

struct history {
    event_list seen;       // by the thread
    event_list everything; // with other threads' frees and allocations
};

static void happen(struct history *history, struct event event, bool in_this_thread) {
    event.seq = history->seen.count;
    OK(PUSH(history->everything, event));
    if (in_this_thread)
        OK(PUSH(history->seen, event));
    else
        LAST(history->everything).seq = UINT64_MAX;
}

// Slot 0 is memory of no known object. The others are freed and allocated again, by any thread.
static void make_history(struct history *history, uint64_t *seed) {
    uint64_t lives[SLOTS];
    uint64_t last_life = SLOTS;
    for (uint64_t slot = 0; slot < SLOTS; slot++)
        lives[slot] = slot;
    while (history->seen.count < 2500) {
        uint32_t slot = pick(seed, 1 + pick(seed, SLOTS));
        struct event event = {TRACED_FREE, .address = HEAP + (uint64_t)slot * SLOT_BYTES,
                              .size = SLOT_BYTES, .life = lives[slot]};
        uint32_t choice = pick(seed, 40);
        if (choice == 0 && slot) {
            bool own = pick(seed, 2);
            happen(history, event, own);
            event.kind = TRACED_ALLOC;
            event.life = lives[slot] = ++last_life;
            happen(history, event, own);
        } else if (choice == 1) {
            happen(history, (struct event){TRACED_CALL}, true);
        } else {
            event.kind = pick(seed, 2) ? TRACED_READ : TRACED_WRITE;
            event.size = choice == 2 ? pick(seed, SLOT_BYTES - 64) : 1U << pick(seed, 7);
            event.address += 64 + pick(seed, SLOT_BYTES - 64 - event.size);
            event.address &= slot % 2 && choice != 2 ? -event.size : UINT64_MAX;
            happen(history, event, true);
        }
    }
}

static uint64_t search_forwards(const struct event *from, const struct event *end) {
    if (from->kind < TRACED_READ || from->kind == TRACED_FREE)
        return 0;
    for (const struct event *later = from + 1; later < end; later++)
        if (MAX_OF(from->address, later->address) <
            MIN_OF(from->address + from->size, later->address + later->size))
            return event_is_access(later) ? later->seq : 0;
    return 0;
}

TEST(next_use_equals_a_search_in_any_number_of_passes) {
    static const size_t budgets[] = {1 << 30, 6000, 1};
    for (uint64_t round = 0; round < 30; round++) {
        uint64_t seed = round;
        struct history history = {0};
        make_history(&history, &seed);
        llscope_profile *profile = store(&history.seen, &seed, 900);
        SCOPED(next_uses_free) struct next_uses uses = {0};
        OK(next_uses_compute(&uses, &profile->db, 0, budgets[round % 3]));
        CHECK(round % 3 ? uses.passes > 2 : uses.passes == 1);
        FOR_EACH (event, history.everything) {
            uint64_t next = 0;
            if (event->seq == UINT64_MAX)
                continue;
            OK(next_uses_get(&uses, event->seq, &next));
            assert_int_equal(next, search_forwards(event, &LAST(history.everything) + 1));
        }
        array_free(&history.seen);
        array_free(&history.everything);
        llscope_profile_close(profile);
    }
}

TEST(a_vast_mapping_costs_only_what_was_touched) {
    const uint64_t start = 1ULL << 32;
    const uint64_t size = 1ULL << 46;
    struct event list[] = {{TRACED_ALLOC, .address = start, .size = size, .life = 1},
                           {TRACED_WRITE, .address = start + size / 2, .size = 4, .life = 1},
                           {TRACED_FREE, .address = start, .size = size, .life = 1}};
    uint64_t seed = 0;
    llscope_profile *profile = store(&(event_list){list, LENGTH(list)}, &seed, 3);
    SCOPED(next_uses_free) struct next_uses uses = {0};
    OK(next_uses_compute(&uses, &profile->db, 0, 1 << 20));
    for (uint64_t seq = 0, next = 0; seq < LENGTH(list); seq++) {
        OK(next_uses_get(&uses, seq, &next));
        assert_int_equal(next, seq == 0);
    }
    llscope_profile_close(profile);
}

typedef ARRAY(struct fold_row) row_list;

// A label for each call, RETURN for each return, and ACCESS plus a number for each access.
enum { RETURN = 0, LABELS = 3, ACCESS = 100 };

static void keep_row(void *user, const struct fold_row *row) {
    OK(PUSH(*(row_list *)user, *row));
}

// Each subtree comes from a seed of its own, so that using a seed again repeats it.
static void make_calls(index_array *events, uint64_t seed, unsigned depth) {
    for (uint32_t groups = depth ? pick(&seed, 4) : 0; groups--;) {
        uint32_t length = 1 + pick(&seed, 3);
        uint64_t start = pick(&seed, 6);
        for (uint32_t i = 0, calls = pick(&seed, 8); i < calls; i++) {
            OK(PUSH(*events, 1 + (uint32_t)(start + i % length) % LABELS));
            make_calls(events, start + i % length + depth, depth - 1);
            OK(PUSH(*events, RETURN));
        }
        if (!pick(&seed, 12))
            OK(PUSH(*events, ACCESS + events->count));
    }
}

// Each event takes one tick.
static void fold_events(const index_array *events, uint32_t most_rows, row_list *rows) {
    SCOPED(folder_free) struct folder folder = {keep_row, rows, most_rows};
    for (uint32_t i = 0; i < events->count; i++) {
        struct event event = {.seq = i, .ticks = i, .site = events->items[i]};
        OK(event.site >= ACCESS   ? fold_access(&folder, &event, 0)
           : event.site == RETURN ? fold_return(&folder, &event, false)
                                  : fold_call(&folder, &event, event.site));
        CHECK(folder.rows.count <= most_rows);
    }
    fold_flush(&folder);
}

// Unfolds the row and those below it, which happen `times` over. Returns the row after them.
static uint32_t unfold(const row_list *rows, uint32_t at, uint64_t times, index_array *events) {
    const struct fold_row *row = &rows->items[at];
    if (row->kind > FOLD_CYCLE) {
        OK(PUSH(*events, row->event.site));
        return at + 1;
    }
    uint32_t end = at + 1;
    for (uint64_t i = 0; i < row->count; i++) {
        uint32_t first_event = events->count;
        if (row->kind == FOLD_CALL)
            OK(PUSH(*events, row->label));
        for (end = at + 1; end < rows->count && rows->items[end].depth > row->depth;)
            end = unfold(rows, end, times * row->count, events);
        if (row->kind != FOLD_CALL)
            continue;
        assert_int_equal(row->ticks, (events->count - first_event) * times * row->count);
        OK(PUSH(*events, RETURN));
    }
    return end;
}

TEST(folded_rows_unfold_to_the_calls_and_their_times) {
    for (uint64_t seed = 0; seed < 300; seed++) {
        SCOPED_ARRAY index_array events = {0};
        SCOPED_ARRAY index_array unfolded = {0};
        SCOPED_ARRAY row_list rows = {0};
        make_calls(&events, seed, 4);
        fold_events(&events, 1U << seed % 14, &rows);
        for (uint32_t at = 0; at < rows.count;)
            at = unfold(&rows, at, 1, &unfolded);
        assert_int_equal(unfolded.count, events.count);
        assert_memory_equal(unfolded.items, events.items, events.count * sizeof *events.items);
    }
}

TEST(a_long_loop_folds_within_a_small_window) {
    static const uint32_t body[] = {1, 2, RETURN, 2, RETURN, RETURN, 3, RETURN};
    SCOPED_ARRAY index_array events = {0};
    SCOPED_ARRAY row_list rows = {0};
    for (size_t i = 0; i < 10000 * LENGTH(body); i++)
        OK(PUSH(events, body[i % LENGTH(body)]));
    fold_events(&events, 16, &rows);
    CHECK(rows.count == 4 && rows.items[0].count == 10000 && rows.items[2].count == 2);
}

RUN_TESTS(cmocka_unit_test(events_come_back_as_they_went_in),
          cmocka_unit_test(next_use_equals_a_search_in_any_number_of_passes),
          cmocka_unit_test(a_vast_mapping_costs_only_what_was_touched),
          cmocka_unit_test(folded_rows_unfold_to_the_calls_and_their_times),
          cmocka_unit_test(a_long_loop_folds_within_a_small_window))
