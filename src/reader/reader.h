// Reads the arena into a recording. It trusts nothing there. One thread uses it at a time.
#pragma once

#include "format/numbering.h"
#include "format/parcel.h"
#include "llscope/session.h"
#include "machine/procedure.h"
#include "reader/contexts/paths.h"
#include "reader/depths/depths.h"
#include "reader/linkage.h"
#include "reader/locality/stream.h"
#include "reader/places.h"

// A slot that a thread holds, as the reader follows it.
struct tenancy {
    struct stream stream;
    struct reader *reader;
    struct recorded_thread *thread;
    struct map baseline;     // by the address of a count: its value when counts were last reset
    uint64_t learnt_targets; // of those in the slot's ring
};

// A process that has had a thread in a slot, until its last results are taken. It may start another
// thread when it has none in any.
struct followed_process {
    uint32_t number;
    int32_t pid;
    uint32_t tenancies;
    uint32_t idle_rounds; // since it last had a thread that had not ended
    bool replaced;        // by another program
    bool gone;            // before this round's limit
};

struct removal {
    struct image *image;
    uint64_t epoch; // the first without it
    bool is_shared; // its process has forked while it had the object
};

struct withdrawal {
    uint32_t process;
    struct removal_record record;
};

struct reader {
    struct arena_view view;
    struct recording recording;
    struct decoder decoder;
    struct tracer tracer;
    struct numbering numbering;
    struct linkage linkage;
    struct depths depths;
    struct map callers;     // by a function's address, a map of the counters of indirect sites
    struct map built_units; // by their identities
    ARRAY(struct unit_header) numbered_ahead; // the units of the last file, if they were
    struct map ahead_by_identity;             // to 1 + an index in those
    struct map tls_layouts;                   // by image
    struct places places;
    struct path_finder paths;
    struct walks_ahead ahead;
    struct decoders decoders;
    llscope_memory_callback on_memory;
    void *on_memory_user;
    ARRAY(llscope_memory_event) batch;
    struct tenancy *tenancies[MAX_THREADS];
    bool retired[MAX_THREADS]; // read to its end, and never handed out again
    ARRAY(struct followed_process) followed;
    ARRAY(struct removal) removals;       // that wait for the end of this round
    ARRAY(struct withdrawal) withdrawals; // likewise
    uint64_t last_liveness_check;
    uint64_t unasked_processes; // that were first followed since then
    llscope_error *error;       // the first; nothing is read after it
};

llscope_error *reader_create(struct arena_view view, const llscope_session_options *options,
                             struct reader **reader);
void reader_destroy(struct reader *reader);

// Takes the error, which may be NULL. Nothing is read after one.
void reader_give_up(struct reader *reader, llscope_error *error);

// Takes what has been written so far. With `last`, no writer is left, so all of it is final.
void reader_round(struct reader *reader, bool last);
// The same, without waiting for anything that is half written.
void reader_hurry(struct reader *reader);
// Also copies the counters of running threads. The recording is valid until the next round.
llscope_error *reader_snapshot(struct reader *reader, struct recording **recording);

// The same, but only the threads' counts are brought up to date.
llscope_error *reader_take_counts(struct reader *reader, struct recording **recording);

// In tenancies.c. A round finds who has ended, then begins with the threads that came meanwhile,
// and when it has read their words takes the last results of the ended.
uint32_t reader_slot_count(const struct reader *reader);
llscope_error *reader_find_ends(struct reader *reader, bool last);
llscope_error *reader_begin_tenancies(struct reader *reader, uint32_t slot_count);
llscope_error *reader_take_ends(struct reader *reader, bool last);
// The process with this number has begun a new program.
void reader_note_exec(struct reader *reader, uint32_t process);
uint32_t reader_parent_of(void *user, uint32_t process);
void reader_free_tenancies(struct reader *reader);

// In counters.c. The first brings every thread's list of counts up to date.
llscope_error *reader_copy_counts(struct reader *reader);
llscope_error *reader_finish_counts(struct reader *reader, struct tenancy *tenancy);
llscope_error *reader_reset_counts(struct reader *reader);
// For a pause: these take the counts so far for good, and drop those since.
llscope_error *reader_keep_counts(struct reader *reader, struct tenancy *tenancy);
llscope_error *reader_skip_counts(struct reader *reader, struct tenancy *tenancy);
// Settles and zeroes those of a unit whose code is gone.
llscope_error *reader_empty_counters(struct reader *reader, const struct unit *unit,
                                     uint32_t process);
llscope_error *reader_index_all_targets(struct reader *reader, struct tenancy *tenancy);
// These take one site's counts for good, from the threads that run. Without a list to put them in,
// they are settled. `*found` says whether any thread has the target.
struct indirect_call {
    uint32_t process, counter;
    uint64_t target;
};
llscope_error *reader_take_direct_calls(struct reader *reader, uint32_t counter,
                                        settled_list *taken);
llscope_error *reader_take_indirect_calls(struct reader *reader, struct indirect_call call,
                                          settled_list *taken, bool *found);

// In context_counts.c. The first must come before any code with such probes runs.
llscope_error *reader_expect_contexts(struct reader *reader, uint32_t collect);
// Adds the thread's ledger to the sums for good, or with a sign of -1 takes it from them.
llscope_error *reader_settle_ledger(struct reader *reader, const struct tenancy *tenancy, int sign);
llscope_error *reader_finish_ledger(struct reader *reader, const struct tenancy *tenancy);
// Brings the present sums up to date.
llscope_error *reader_copy_ledgers(struct reader *reader);

// In callers.c.
llscope_error *reader_index_target(struct reader *reader, const struct tenancy *tenancy,
                                   uint32_t counter, uint64_t target);
// The indirect ones. `drops` says that the object will not be kept.
llscope_error *reader_take_calls_into(struct reader *reader, const struct image *image, bool drops);
void reader_free_callers(struct reader *reader);

// In summing.c. The unit's counts must be settled, and its last object still linked.
llscope_error *reader_sum_unit(struct reader *reader, struct tracked_unit *tracked);
llscope_error *reader_sum_times(struct reader *reader, const struct unit *unit);
// From a unit that stays, to a function that goes. That is none where no unit describes it.
llscope_error *reader_sum_call_into(struct reader *reader, struct tracked_unit *caller,
                                    struct settled_count count, struct live_function callee);

// In removal.c. The first is for when all that the object did is read.
llscope_error *reader_retire_object(struct reader *reader, struct removal removal);
void reader_remove_object(struct reader *reader, struct removal removal);
void tracked_unit_destroy(struct tracked_unit *tracked);

// In window.c. A program that can start recording begins with it paused.
void reader_await_start(struct reader *reader, const struct unit *unit);
llscope_error *reader_grant(struct reader *reader, enum wish wish);

// In builds.c. The second is a unit_source. `*image` is NULL when the process had it already.
llscope_error *reader_expect_probes(struct reader *reader, uint32_t wanted);
llscope_error *reader_adopt_unit(void *user, struct parcel parcel, struct unit **found);
llscope_error *reader_add_file(struct reader *reader, uint32_t process, const void *record,
                               size_t size, struct image **image);
llscope_error *reader_take_file(struct reader *reader, uint32_t process, const void *record,
                                size_t size);

// In binaries.c. `*is_built` is false for a file that has no units.
llscope_error *reader_add_binary(struct reader *reader, const char *path, bool *is_built);
// The recorded command is this one program, whose units are numbered before it starts.
llscope_error *reader_expect_program(struct reader *reader, const char *executable);

// In memory_events.c.
void reader_observe(void *user, struct traced_thread *thread, const struct event *event);
void reader_deliver(struct reader *reader);

// In records.c.
llscope_error *reader_take_records(struct reader *reader);
// Takes `*unit`, if it succeeds at all.
llscope_error *reader_add_unit(struct reader *reader, struct unit **unit);
void reader_copy_samples(struct reader *reader);

// In jit_objects.c. The first two take the bytes of a record.
llscope_error *reader_add_object(struct reader *reader, const void *record, size_t size,
                                 uint32_t process, struct image **image);
llscope_error *reader_take_registered(struct reader *reader, uint32_t process, const void *record,
                                      size_t size);
// For the end of a round.
llscope_error *reader_settle_removals(struct reader *reader);
// What a process has at an address and is its own to remove, or NULL.
struct image *reader_live_object(struct reader *reader, uint32_t process, uint64_t address);

// In derived_rules.c. Without a table, every function gets rules.
llscope_error *reader_derive_rules(struct reader *reader, const struct image *image,
                                   bool has_table);

// In origins.c.
llscope_error *reader_resolve_origin(void *user, uint32_t process, enum object_kind kind,
                                     uint64_t origin, uint32_t *object);
llscope_error *reader_find_global(struct reader *reader, const struct unit *unit, uint32_t row,
                                  uint32_t *object);
llscope_error *reader_locate_globals(struct reader *reader, const struct image *image,
                                     uint32_t process, uint64_t bias);

// In tls_layouts.c.
llscope_error *reader_find_tls_layout(void *user, uint32_t process, uint64_t address,
                                      const struct tls_layout **layout);
void reader_free_tls_layouts(struct reader *reader);
