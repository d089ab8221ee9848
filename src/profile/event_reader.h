// Reads one thread's trace from a profile, a block at a time. Failures go to the db.
#pragma once

#include "format/event_codec.h"
#include "profile/db.h"

// Zero it, then set `db` and `thread`.
struct event_reader {
    struct db *db;
    uint32_t thread;
    event_list block;
    uint32_t position;
    uint64_t next_seq;
    index_array open_edges;
};

// The next event, valid until the next call. NULL at the end, and after a failure.
const struct event *event_reader_next(struct event_reader *reader);
void event_reader_free(struct event_reader *reader);

// Replaces `events` with the block that starts at `first_seq`, for reading out of order. Returns
// then lack their edge, and no event has a depth. False when there is none, and after a failure.
bool event_block_read(struct db *db, uint32_t thread, uint64_t first_seq, event_list *events);
