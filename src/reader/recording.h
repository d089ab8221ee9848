// Everything that a session has gathered, as plain data: what a profile is written from.
#pragma once

#include "binary/backtrace/namer.h"
#include "binary/backtrace/processes.h"
#include "binary/wrappers.h"
#include "format/arena/layout.h"
#include "format/unit/unit.h"
#include "llscope/profile.h"
#include "reader/code/ahead.h"
#include "reader/contexts/ledgers.h"
#include "reader/locality/decoder.h"
#include "reader/trace/tracer.h"
#include "reader/tracked.h"

struct count {
    uint32_t unit, counter; // the second is within the unit, from 0
    uint64_t target;        // of an indirect call
    uint64_t value;
    uint64_t as_of; // 1 + an epoch in which the target had its meaning; 0: it still has
};

typedef ARRAY(struct count) count_list;

struct recorded_thread {
    uint32_t number, process;
    int32_t pid;
    uint32_t index; // among the recording's threads
    // The first so many are for good, and of a build's units. The rest are copies.
    uint32_t settled_counts;
    count_list counts;
    struct thread_tallies tallies;
};

struct recorded_peak {
    uint32_t process;
    struct thread_record thread;
};

struct recorded_crash {
    uint32_t process;
    struct crash_record crash;
};

// Its frames are innermost first, and at most STACK_FRAMES.
struct recorded_sample {
    uint32_t process, thread, node;
    uint32_t first_frame, frame_count;
    bool complete, omitted;
    uint64_t epoch, count, cpu_ns;
};

// A file that was given to be read and not run: an object or an archive's member, or a linked file.
struct given_file {
    struct text name, bytes;
    index_array units;
    bool is_member;
    const struct image *image; // of a linked one, which has only its name here
};

static inline void given_file_free(struct given_file *file) {
    text_free(&file->name);
    text_free(&file->bytes);
    array_free(&file->units);
}

enum removed_results { REMOVED_KEPT, REMOVED_SUMMED, REMOVED_FORGOTTEN };

struct recording {
    uint32_t collect, line_bytes, sample_lines;
    bool omit_sources, system_sources;
    char *destination;          // where the profile will be saved, or NULL
    ARRAY(struct unit *) units; // by number
    index_array site_units;     // for each site's number
    ARRAY(struct counter_use) counters;
    ARRAY(struct tracked_unit *) tracked; // by number; NULL for a build's
    enum removed_results removed_results;
    struct removed_sums sums;
    ARRAY(char *) entries; // the names of the functions that outside code calls
    wrapper_list allocators;
    struct images images;
    struct profile_draft *draft; // that another thread may be writing
    struct walks_ahead *ahead;
    ARRAY(struct given_file) given;
    struct text missing_libraries; // that those need, each name with its NUL
    bool has_paused, began_paused;
    uint32_t windows; // how often it was resumed

    // For a recorded command. `collect` gains what its files have of that which is wanted.
    bool of_builds;
    bool of_one_program;    // which the session has linked, as `run` does
    uint32_t wanted, asked; // asked: wanted by name
    uint32_t jit_collect;   // what the code of its JITs gets; 0: they are left alone
    struct processes processes;
    struct names notes;   // from its processes: each is a topic, a space and a sentence
    struct text problems; // sentences, each with its NUL
    uint64_t lost_processes, sanitized_processes, unknown_units, unread_registrations;

    ARRAY(struct recorded_thread *) threads;
    struct contexts contexts;
    struct ledger_results ledgers;
    ARRAY(struct recorded_peak) peaks;
    ARRAY(struct recorded_crash) crashes;
    ARRAY(struct recorded_sample) samples;
    ARRAY(uint64_t) sampled_frames;
    uint64_t unsampled_threads;
    bool samples_at_ticks;
    bool has_loaded; // some code was loaded to run
    struct namer namer;
    const struct decoder *decoder;
    const struct tracer *tracer;
    bool child_ended;
    int wait_status;
    struct unrecorded unrecorded;
    uint64_t lost_threads, lost_chunks, lost_targets, damaged;
};

static inline struct tracked_unit *recording_tracked(const struct recording *recording,
                                                     uint32_t number) {
    return number < recording->tracked.count ? recording->tracked.items[number] : NULL;
}

// The process whose JIT objects a thread calls. Only a command's processes are told apart.
static inline uint32_t recording_code_owner(const struct recording *recording,
                                            const struct recorded_thread *thread) {
    return recording->images.processes ? thread->process : 0;
}

#define FOR_TRACKED(one, recording)                                                                \
    FOR_EACH (one##_at, (recording)->tracked)                                                      \
        for (struct tracked_unit *one = *one##_at; one; one = NULL)

static inline struct counter_use recording_use(const struct recording *recording, uint32_t unit,
                                               uint32_t counter) {
    const struct tracked_unit *tracked = recording_tracked(recording, unit);
    return tracked && tracked->past_uses.count
               ? tracked->past_uses.items[counter]
               : recording->counters
                     .items[recording->units.items[unit]->header.counter_base + counter];
}

// The unit that holds a site, and its row there. NULL when the number is no site's.
static inline const struct unit *recording_site(const struct recording *recording, uint64_t site,
                                                uint32_t *row) {
    uint32_t number = site < recording->site_units.count ? recording->site_units.items[site] : 0;
    const struct unit *unit = number ? recording->units.items[number] : NULL;
    *row = unit ? (uint32_t)site - unit->header.site_base : 0;
    return unit;
}

// Makes look-ups among the images those of one process, and translates an address of that.
static inline uint64_t recording_address_in(struct recording *recording, uint32_t process,
                                            uint64_t address) {
    recording->images.process = process;
    return process_to_image(&recording->processes, process, address);
}

// Rows of one unit. An indirect call has no callee, and an entry from outside no site.
struct edge_meaning {
    const struct unit *unit; // NULL when the counter is nobody's
    uint32_t site, callee;
};

static inline struct edge_meaning recording_edge(const struct recording *recording,
                                                 struct traced_edge edge) {
    if (!edge.counter || edge.counter > recording->counters.count)
        return (struct edge_meaning){0};
    struct counter_use use = recording->counters.items[edge.counter - 1];
    if (!use.site && !use.function)
        return (struct edge_meaning){0};
    const struct unit *unit = recording->units.items[use.unit];
    const struct unit_site *site = &unit->sites.items[use.site];
    if (use.site && !edge.resumed)
        return (struct edge_meaning){unit, use.site, site->callee};
    return (struct edge_meaning){
        unit, 0, use.site ? unit_function_of(unit, site->instruction) : use.function};
}

// A profile's tables about the code alone, which can be written while the program runs.
struct profile_draft;

// Borrows the recording's units and entries. `runs` says whether any of the code is run.
llscope_error *draft_create(const struct recording *recording, bool runs,
                            struct profile_draft **draft);
// Any thread may call this while the recording goes on.
void draft_write(struct profile_draft *draft);
// After that, puts it on the disk unless someone is waiting for it already.
void draft_flush(struct profile_draft *draft);
// Takes over some of the work of the thread that writes it, and returns when that has finished.
void draft_help(struct profile_draft *draft);
bool draft_is_written(const struct profile_draft *draft);
void draft_destroy(struct profile_draft *draft);

// Consumes `draft`, which may be NULL or out of date.
llscope_error *profile_from_recording(struct recording *recording, struct profile_draft *draft,
                                      llscope_profile **profile);
