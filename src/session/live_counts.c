// Call counts, without building a profile.
#include "session/session.h"

#include "runtime/recorder.h"

struct counted_edge {
    const llscope_edge *edge;
    int64_t count;
};

struct census {
    ARRAY(struct counted_edge) edges;
    struct map indexes; // from an edge to 1 + its index
};

static void census_free(struct census *census) {
    array_free(&census->edges);
    map_free(&census->indexes);
}

static llscope_error *add_count(llscope_session *session, struct census *census,
                                struct traced_edge taken, int64_t count) {
    const llscope_edge *edge =
        places_edge(&session->reader->places, &session->reader->recording, taken);
    uint64_t *number = edge ? map_slot(&census->indexes, KEY(edge)) : NULL;
    if (!number)
        return error_no_memory();
    if (!*number)
        TRY(PUSH(census->edges, {edge}));
    *number = *number ? *number : census->edges.count;
    census->edges.items[*number - 1].count += count;
    return NULL;
}

// A function's entries, less the recorded calls of it, are those from outside.
static llscope_error *take_census(llscope_session *session, struct census *census) {
    struct recording *recording = NULL;
    TRY(reader_take_counts(session->reader, &recording));
    FOR_EACH (thread, recording->threads) {
        FOR_EACH (count, (*thread)->counts) {
            struct traced_edge taken = {count->counter + 1, .target = count->target,
                                        .as_of = count->as_of};
            struct edge_meaning meaning = recording_edge(recording, taken);
            if (meaning.unit)
                TRY(add_count(session, census, taken, (int64_t)count->value));
            struct callee callee =
                meaning.site ? places_callee(recording, taken) : (struct callee){0};
            uint32_t entry =
                callee.unit ? callee.unit->functions.items[callee.row].entry_counter : 0;
            if (entry)
                TRY(add_count(session, census,
                              (struct traced_edge){callee.unit->header.counter_base + entry},
                              -(int64_t)count->value));
        }
    }
    return NULL;
}

llscope_error *llscope_session_counts(llscope_session *session, llscope_count_callback callback,
                                      void *user) {
    REQUIRE(session && callback && (session->settings.collect & LLSCOPE_COLLECT_CALLS));
    SCOPED(census_free) struct census census = {0};
    TRY(session_enter(session));
    llscope_error *error = take_census(session, &census);
    session_leave(session);
    TRY(error);
    FOR_EACH (counted, census.edges)
        if (counted->count > 0)
            callback(user, counted->edge, (uint64_t)counted->count);
    return NULL;
}

llscope_error *llscope_session_reset_counts(llscope_session *session) {
    REQUIRE(session);
    TRY(session_enter(session));
    llscope_error *error = reader_reset_counts(session->reader);
    session_leave(session);
    return error;
}
