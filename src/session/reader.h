// Reads the arena into a recording. It trusts nothing there. One thread uses it at a time.
#pragma once

#include "llscope/session.h"
#include "locality/stream.h"
#include "session/places.h"

// A slot that a thread holds, as the reader follows it.
struct tenancy {
    struct recorded_thread *thread;
    struct stream stream;
    struct map baseline; // by the address of a count: its value when counts were last reset
};

struct reader {
    struct arena_view view;
    struct recording recording;
    struct decoder decoder;
    struct tracer tracer;
    struct places places;
    llscope_memory_callback on_memory;
    void *on_memory_user;
    ARRAY(llscope_memory_event) batch;
    struct tenancy *tenancies[MAX_THREADS];
    bool retired[MAX_THREADS]; // read to its end, and never handed out again
    uint64_t last_liveness_check;
    llscope_error *error; // the first; nothing is read after it
};

llscope_error *reader_create(struct arena_view view, const llscope_session_options *options,
                             struct reader **reader);
void reader_destroy(struct reader *reader);

// Takes what has been written so far. With `last`, no writer is left, so all of it is final.
void reader_round(struct reader *reader, bool last);
// Also copies the counters of running threads. The recording is valid until the next round.
llscope_error *reader_snapshot(struct reader *reader, struct recording **recording);

// The same, but only the threads' counts are brought up to date.
llscope_error *reader_take_counts(struct reader *reader, struct recording **recording);

// In counters.c.
llscope_error *reader_copy_counts(struct reader *reader, struct tenancy *tenancy, bool clear);
llscope_error *reader_reset_counts(struct reader *reader);

// In live_memory.c.
void reader_observe(void *user, struct traced_thread *thread, const struct event *event);
void reader_deliver(struct reader *reader);

// In records.c.
llscope_error *reader_take_records(struct reader *reader);
// In origins.c.
llscope_error *reader_resolve_origin(void *user, enum object_kind kind, uint64_t origin,
                                     uint32_t *object);
llscope_error *reader_place_globals(struct reader *reader, const struct image *image,
                                    uint32_t process);
