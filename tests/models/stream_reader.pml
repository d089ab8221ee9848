// The reader. Each part has the name of the C function that it follows.

#define MAX_HOLES 2

typedef Stream {
    byte consumed, position, next_ticket;
    bool is_ready, has_holes;
    byte hole_starts[MAX_HOLES], hole_ends[MAX_HOLES] // a start of 0: no hole
}

Stream streams[WRITERS];

#define STREAM streams[writer]

// ---- The analysis, which only checks what it is given

inline account_for(item, index) {
    d_step {
        require(taken_once, !(taken[item] >> (index) & 1));
        require(in_order, !follows[item] || IS_TAKEN(follows[item]));
        taken[item] = taken[item] | 1 << (index)
    }
}

inline take_word(header_at, item, index) {
    load(header_at + index, PLAIN);
    d_step { require(word_is_right, loaded == CONTENT(item, index)) }
    account_for(item, index)
}

// ---- Segments and steps that are in their turn

// With ready_segment and tracer_take_steps. It moves `at`. The C code loads a header more than
// once, and in halves, but a header that is there does not change.
inline decoder_take() {
    do
    :: at >= chunk + CHUNK_WORDS && !is_timed -> break
    :: else ->
        is_timed = false;
        load(at, HEADER_LOAD);
        item = ITEM_OF(loaded);
        if
        :: !item || HAS_TICKET(item) && TICKET_OF(loaded) >= until -> break
        :: else
        fi;
        if
        :: IS_STEP(item) -> account_for(item, 0)
        :: else ->
            load_dependent(at + WORDS_OF(item), LAST_WORD_LOAD, at);
            if
            :: !loaded -> break
            :: else
            fi
        fi;
        for (index : 1 .. WORDS_OF(item)) {
            take_word(at, item, index)
        }
        is_timed = kinds[item] == CLOCK_STEP;
        at = at + 1 + WORDS_OF(item);
        item = 0;
        index = 0
    od;
    item = 0
}

// ---- Holes

// A late call cannot be nested, but it is counted as lost.
inline take_late_step(step_at, step) {
    if
    :: !(step & STEP_TAKEN) ->
        d_step { require(step_is_in_turn, was_interrupted) }
        account_for(ITEM_OF(step), 0);
        taken[ITEM_OF(step)] = ALL_OF(ITEM_OF(step))
    :: else
    fi;
    store(step_at, step | STEP_TAKEN, PLAIN)
}

inline decoder_take_partial() {
    index = 1;
    do
    :: index > WORDS_OF(item) -> break
    :: else ->
        site_end = SITE_END(item, index);
        load(at + site_end, SITE_LOAD);
        if
        :: !loaded -> filled = false; break
        :: else
        fi;
        load(at + index, PLAIN);
        is_new = loaded != WORD_SKIP;
        do
        :: index > site_end -> break
        :: else ->
            if
            :: is_new -> take_word(at, item, index)
            :: else
            fi;
            store(at + index, WORD_SKIP, PLAIN);
            index++
        od
    od;
    index = 0; site_end = 0; is_new = false
}

// It forgets the hole if every word has now been taken.
inline take_hole() {
    filled = true;
    at = STREAM.hole_starts[hole];
    do
    :: at >= STREAM.hole_ends[hole] -> break
    :: else ->
        load(at, HOLE_LOAD);
        item = ITEM_OF(loaded);
        if
        :: !item -> filled = false
        :: IS_STEP(item) ->
            take_late_step(at, loaded);
            if
            :: kinds[item] == CLOCK_STEP && POSITION_OF(at) + 2 >= CHUNK_WORDS ->
                load(at + 2, PLAIN);
                if
                :: IS_STEP(ITEM_OF(loaded)) -> take_late_step(at + 2, loaded)
                :: else
                fi
            :: else
            fi
        :: else -> decoder_take_partial()
        fi;
        at = at + 1 + WORDS_OF(item);
        item = 0
    od;
    if
    :: filled -> STREAM.hole_starts[hole] = 0; STREAM.hole_ends[hole] = 0
    :: else
    fi;
    at = 0; filled = false
}

inline revisit_holes() {
    for (hole : 0 .. MAX_HOLES - 1) {
        take_hole()
    }
    hole = 0
}

inline skip_hole() {
    at = at + 1 + WORDS_OF(ITEM_OF(header));
    do
    :: ITEM_OF(header) || at >= chunk + CHUNK_WORDS -> break
    :: else ->
        load(at, PLAIN);
        if
        :: ITEM_OF(loaded) -> break
        :: else -> at++
        fi
    od;
    do
    :: STREAM.hole_starts[hole] -> hole++
    :: else -> break
    od;
    STREAM.hole_starts[hole] = chunk + STREAM.position;
    STREAM.hole_ends[hole] = at;
    STREAM.position = at - chunk;
    take_hole();
    STREAM.has_holes = STREAM.has_holes || STREAM.hole_starts[hole];
    hole = 0
}

// ---- Chunks

// Where no writer comes round the ring, nobody sees these stores, and they only lengthen the
// search.
inline release_chunk() {
#if GOES_ROUND_THE_RING
    if
    :: STREAM.has_holes -> store(RING_ENTRY(writer, STREAM.consumed), 0, PLAIN)
    :: else ->
        for (index : 0 .. CHUNK_SPAN - 1) {
            store(chunk + index, 0, PLAIN)
        }
    fi;
    index = 0;
    store(CONSUMED(writer), STREAM.consumed + 1, CONSUMED_STORE);
#endif
    STREAM.has_holes = false;
    STREAM.position = 0;
    STREAM.consumed++;
    revisit_holes()
}

// With has_work. The stream is ready afterwards if it has stopped at a ticket of this round.
inline advance() {
    STREAM.is_ready = false;
    STREAM.next_ticket = 0;
    do
    :: chunk = 0; sealed = false; header = 0; at = 0;
        load(OPENED(writer), OPENED_LOAD);
        if
        :: loaded == STREAM.consumed -> break
        :: else
        fi;
        load(RING_ENTRY(writer, STREAM.consumed), PLAIN);
        if
        :: !loaded -> break
        :: else -> chunk = FIRST_WORD(loaded)
        fi;
        load(OPENED(writer), OPENED_LOAD);
        sealed = loaded - STREAM.consumed > 1;
        if
        :: STREAM.position >= CHUNK_WORDS && !sealed -> break
        :: STREAM.position >= CHUNK_WORDS && sealed -> release_chunk()
        :: else ->
            at = chunk + STREAM.position;
            load(at, HEADER_LOAD);
            header = loaded;
            if
            :: HAS_TICKET(ITEM_OF(header)) && TICKET_OF(header) >= until ->
                load(TICKET, ACQUIRE);
                // The C code would take a ticket from the future for damage.
                d_step { require(ticket_is_possible, TICKET_OF(header) < loaded + 2) }
                STREAM.is_ready = TICKET_OF(header) < limit;
                STREAM.next_ticket = (STREAM.is_ready -> TICKET_OF(header) : 0);
                break
            :: else
            fi;
            decoder_take();
            if
            :: at != chunk + STREAM.position -> STREAM.position = at - chunk
            :: else ->
                load(at, HEADER_LOAD);
                if
                :: loaded != header
                :: loaded == header && !sealed -> break
                :: else -> skip_hole()
                fi
            fi
        fi
    od;
    chunk = 0; sealed = false; header = 0; at = 0
}

// ---- Rounds

#define RIVAL(writer) streams[WRITERS - 1 - (writer)] // there are at most two
#define IS_EARLIEST(writer)                                                                        \
    (streams[writer].is_ready &&                                                                   \
     (!RIVAL(writer).is_ready || streams[writer].next_ticket <= RIVAL(writer).next_ticket))

// It first looks at each stream, with a limit that no ticket is before.
inline streams_merge() {
    do
    :: if
        :: looked_at < WRITERS -> writer = looked_at; looked_at++
        :: else ->
            if
            :: IS_EARLIEST(0) -> writer = 0
            :: WRITERS > 1 && IS_EARLIEST(WRITERS - 1) -> writer = WRITERS - 1
            :: else -> break
            fi;
            until = (WRITERS > 1 && RIVAL(writer).is_ready -> RIVAL(writer).next_ticket + 1 : limit)
        fi;
        advance();
        until = 0
    od;
    looked_at = 0; writer = 0; limit = 0
}

inline check_nothing_is_left() {
    d_step {
        for (item : 1 .. MAX_ITEMS - 1) {
            require(nothing_is_lost, !kinds[item] || IS_TAKEN(item))
        }
        require(count_is_right, counter == calls)
    }
}

// The first ROUNDS start at any time. Later ones start when nothing else can happen, which is when
// each writer has finished or waits for a chunk.
active proctype reader() {
    byte cpu = READER, loaded;
    byte rounds, limit, until, looked_at, writer, chunk, at, header, item, index, site_end, hole;
    bool is_last, sealed, is_timed, is_new, filled;
    atomic {
        do
        :: is_last -> break
        :: else ->
            if
            :: rounds < ROUNDS -> rounds++
            :: else ->
                loaded = 0;
                timeout;
                dmb_ishld(); // stands for acquiring the doorbell, or the state of a slot
                is_last = processors[0].finished && processors[WRITERS - 1].finished
            fi;
            fetch_add(TICKET, 2, TICKET_ADD);
            limit = loaded + 2;
            // Tickets run out if a writer waits for a chunk that the reader cannot finish.
            d_step { require(nothing_is_lost, limit < STEP_TAKEN) }
#ifndef WITHOUT_LIMIT_FENCED
            dmb_ish();
#endif
            streams_merge()
        od;
        for (writer : 0 .. WRITERS - 1) {
            revisit_holes() // stream_finish
        }
        check_nothing_is_left();
        finish()
    }
}
