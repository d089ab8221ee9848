// Reads the threads' chunks while they are being written, in the order of their tickets.
// format/arena/event_stream.h explains the protocol.
#pragma once

#include "format/arena/arena.h"
#include "reader/locality/decoder.h"

// Words of a sealed chunk that a fault or a signal handler left unfinished.
struct hole {
    uint64_t *start, *end;
};

struct stream {
    struct thread_slot *slot;
    bool ended;   // the writer is gone, so every chunk is sealed
    bool hurried; // results are wanted now, so no hole is waited for
    uint32_t consumed, position;
    bool has_holes; // in the current chunk
    ARRAY(struct hole) holes;
    struct decoded_thread thread;
    uint32_t next_ticket;
    // Where it is set, the merge calls this as soon as an ended stream has no more. It may free it.
    void (*on_drained)(struct stream *stream);
};

// Analyses every finished segment whose ticket is before `limit`. Reorders `streams`.
void streams_merge(struct decoder *decoder, struct arena_view view, struct stream **streams,
                   size_t count, uint32_t limit);

bool stream_is_drained(const struct stream *stream);
// Takes the last look at the holes.
void stream_finish(struct decoder *decoder, struct stream *stream);
void stream_free(struct stream *stream);
