// Reads the arena into a recording. It trusts nothing there. One thread uses it at a time.
#pragma once

#include "llscope/session.h"
#include "locality/stream.h"
#include "profile/recording.h"

// A slot that a thread holds, as the reader follows it.
struct tenancy {
    struct recorded_thread *thread;
    struct stream stream;
};

struct reader {
    struct arena_view view;
    struct recording recording;
    struct decoder decoder;
    struct tracer tracer;
    struct tenancy *tenancies[MAX_THREADS];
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

// In records.c.
llscope_error *reader_take_records(struct reader *reader);
// In origins.c.
llscope_error *reader_resolve_origin(void *user, enum object_kind kind, uint64_t origin,
                                     uint32_t *object);
llscope_error *reader_place_globals(struct reader *reader, const struct image *image,
                                    uint32_t process);
