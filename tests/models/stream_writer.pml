// A writer: the probes, the trampolines that write steps, and runtime/recorder_threads.c.

// Only a thread and its signal handler use these, so they need no weak memory.
byte cursors[WRITERS] = CHUNK_WORDS;
byte opened[WRITERS], chunks_made[WRITERS];
byte counter;
bool monitors[WRITERS];

#define WRITER_VARIABLES(number) byte cpu = number, loaded, start

#ifdef HAS_HANDLER
chan signal = [0] of { bit };
chan signal_return = [0] of { bit };

// This stands between any two instructions that matter. The handler runs once, on writer 0.
inline may_be_interrupted() {
    if
    :: cpu == 0 && !was_interrupted ->
        was_interrupted = true;
        signal ! 0;
        signal_return ? 0;
        monitors[cpu] = false
    :: skip
    fi
}
#else
#define may_be_interrupted() skip
#endif

// Leaves the old value in `start`.
inline add_to_own(variable, amount) {
    do
    :: may_be_interrupted();
        start = variable;
        monitors[cpu] = true;
        may_be_interrupted();
        if
        :: monitors[cpu] || !RESERVE_IS_EXCLUSIVE ->
            variable = start + amount;
            monitors[cpu] = false;
            break
        :: else
        fi
    od;
    may_be_interrupted()
}

inline count_call() {
    calls++;
    add_to_own(counter, 1);
    start = 0
}

// recorder_refill and next_chunk, which block signals.
inline refill() {
    if
    :: IS_FULL(cursors[cpu]) ->
        if
        :: opened[cpu] >= CHUNK_RING ->
            load_at_least(CONSUMED(cpu), opened[cpu] - CHUNK_RING + 1, CONSUMED_LOAD);
            load(RING_ENTRY(cpu, opened[cpu]), PLAIN)
        :: else -> loaded = 0 // the reader has not touched this entry yet
        fi;
        if
        :: !loaded ->
            chunks_made[cpu]++;
            assert(chunks_made[cpu] <= CHUNKS_EACH);
            loaded = cpu * CHUNKS_EACH + chunks_made[cpu];
            store(RING_ENTRY(cpu, opened[cpu]), loaded, PLAIN)
        :: else
        fi;
        opened[cpu]++;
        store(OPENED(cpu), opened[cpu], OPENED_STORE);
        cursors[cpu] = loaded * CHUNK_ALIGNMENT
    :: else // a signal handler came first
    fi
}

// Leaves the first word in `start`.
inline reserve(words) {
    do
    :: add_to_own(cursors[cpu], words);
        if
        :: IS_FULL(start) -> start = 0; refill()
        :: else -> break
        fi
    od;
    assert(start % CHUNK_ALIGNMENT + words <= CHUNK_SPAN);
    start = FIRST_WORD(start / CHUNK_ALIGNMENT) + start % CHUNK_ALIGNMENT
}

inline put(index, content, order) {
    store(start + index, content, order);
    may_be_interrupted()
}

inline begin_segment(item, kind) {
    kinds[item] = kind;
    reserve(1 + WORDS_OF(item));
#ifndef WITHOUT_TICKET_AFTER_LOADS
    dmb_ishld();
#endif
    load(TICKET, PLAIN);
    may_be_interrupted();
    put(0, HEADER(item, loaded), PLAIN)
}

inline write_access(item) {
    begin_segment(item, ONE_ACCESS);
    put(1, CONTENT(item, 1), LAST_WORD_STORE)
}

inline write_two_accesses(item) {
    begin_segment(item, TWO_ACCESSES);
    put(1, CONTENT(item, 1), PLAIN);
    put(2, CONTENT(item, 2), LAST_WORD_STORE)
}

inline write_range_and_access(item) {
    begin_segment(item, RANGE_AND_ACCESS);
    put(1, CONTENT(item, 1), PLAIN);
    put(2, CONTENT(item, 2), SITE_STORE);
    put(3, CONTENT(item, 3), LAST_WORD_STORE)
}

// recorder_event_in, for an allocation or a free.
inline write_event(item) {
    kinds[item] = EVENT;
    reserve(3);
    fetch_add(TICKET, 2, TICKET_ADD);
    may_be_interrupted();
    put(0, HEADER(item, loaded + 1), PLAIN);
    put(1, CONTENT(item, 1), PLAIN);
    put(2, CONTENT(item, 2), LAST_WORD_STORE)
}

inline put_step(index, item) {
    if
    :: kinds[item] == LONG_STEP ->
        put(index + 1, CONTENT(item, 1), PLAIN);
        put(index, HEADER(item, 0), LONG_STEP_STORE)
    :: else -> put(index, HEADER(item, 0), PLAIN)
    fi
}

inline write_step(item, kind) {
    kinds[item] = kind;
    reserve(1 + WORDS_OF(item));
    put_step(0, item)
}

// No barrier comes before this ticket, since a step is about no object.
inline write_timed_step(clock, item, kind) {
    kinds[clock] = CLOCK_STEP;
    kinds[item] = kind;
    reserve(3 + WORDS_OF(item));
    put(1, CONTENT(clock, 1), PLAIN);
    load(TICKET, PLAIN);
    put_step(2, item);
    put(0, HEADER(clock, loaded), CLOCK_STORE)
}
