// Call counts, without building a profile.
#include "session/session.h"

#include "runtime/recorder.h"

struct counted_edge {
    const llscope_edge *edge;
    int64_t count;
};

struct census {
    struct recording *recording;
    struct places *places;
    ARRAY(struct counted_edge) edges;
    struct map indexes; // from an edge to 1 + its index
};

static void census_free(struct census *census) {
    array_free(&census->edges);
    map_free(&census->indexes);
}

static llscope_error *add_count(struct census *census, struct call_ends ends, int64_t count) {
    const llscope_edge *edge = places_edge_between(census->places, ends);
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
static llscope_error *add_calls(struct census *census, struct call_ends ends, uint64_t count) {
    if (!ends.site)
        return error_no_memory();
    TRY(add_count(census, ends, (int64_t)count));
    const struct callee *callee = &ends.callee;
    bool counts_entries =
        callee->is_sum ||
        (callee->unit && callee->unit->functions.items[callee->row].entry_counter);
    return counts_entries
               ? add_count(census, (struct call_ends){.callee = *callee}, -(int64_t)count)
               : NULL;
}

static struct callee function_of(const struct unit *unit, uint32_t row) {
    return (struct callee){unit, row, unit_name(unit, unit->functions.items[row].symbol)};
}

static llscope_error *add_counted(struct census *census, const struct count *count) {
    struct recording *recording = census->recording;
    const struct unit *unit = recording->units.items[count->unit];
    struct counter_use use = recording_use(recording, count->unit, count->counter);
    if (use.function)
        return add_count(census, (struct call_ends){.callee = function_of(unit, use.function)},
                         (int64_t)count->value);
    if (!use.site)
        return NULL;
    struct edge_meaning meaning = {unit, use.site, unit->sites.items[use.site].callee};
    struct call_ends ends = {places_site(census->places, unit, use.site),
                             places_callee(recording, meaning, count->target, count->as_of),
                             count->target, .indirect = !meaning.callee};
    return add_calls(census, ends, count->value);
}

static llscope_error *add_summed(struct census *census, const struct summed_edge *edge) {
    const struct removed_sums *sums = &census->recording->sums;
    struct unit *const *units = census->recording->units.items;
    struct call_ends ends = {.indirect = edge->kind == SUMMED_INDIRECT_CALLS};
    ends.callee =
        edge->to.unit
            ? function_of(units[edge->to.unit], edge->to.row)
            : (struct callee){.symbol = sums_symbol(sums, edge->to.row),
                              .is_sum = !sums->functions.items[edge->to.row - 1].is_external};
    if (edge->kind == SUMMED_INSTRUCTIONS)
        return NULL;
    if (edge->kind == SUMMED_ENTRIES)
        return add_count(census, ends, (int64_t)edge->count);
    ends.is_from_sum = !edge->from.unit;
    ends.site = edge->from.unit
                    ? places_site(census->places, units[edge->from.unit], edge->from.row)
                    : places_summed_site(census->places, sums, edge->from.row);
    return add_calls(census, ends, edge->count);
}

static llscope_error *take_census(llscope_session *session, struct census *census) {
    TRY(reader_take_counts(session->reader, &census->recording));
    FOR_EACH (thread, census->recording->threads)
        FOR_EACH (count, (*thread)->counts)
            TRY(add_counted(census, count));
    FOR_EACH (edge, census->recording->sums.edges.list)
        TRY(add_summed(census, edge));
    FOR_TRACKED(tracked, census->recording)
    FOR_EACH (edge, tracked->summed.list)
        TRY(add_summed(census, edge));
    return NULL;
}

llscope_error *llscope_session_counts(llscope_session *session, llscope_count_callback callback,
                                      void *user) {
    REQUIRE(session && callback && (session->settings.collect & LLSCOPE_COLLECT_CALLS));
    SCOPED(census_free) struct census census = {.places = &session->reader->places};
    TRY(session_enter(session));
    llscope_error *error = take_census(session, &census);
    census.places->borrowers++;
    session_leave(session);
    FOR_EACH (counted, census.edges)
        if (!error && counted->count > 0)
            callback(user, counted->edge, (uint64_t)counted->count);
    census.places->borrowers--;
    return error;
}

llscope_error *llscope_session_reset_counts(llscope_session *session) {
    REQUIRE(session);
    TRY(session_enter(session));
    llscope_error *error = reader_reset_counts(session->reader);
    session_leave(session);
    return error;
}
