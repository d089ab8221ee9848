// Moves the results of a unit whose code is gone into the sums.
#include "reader/reader.h"

#include <stdio.h>

static llscope_error *make_times(struct reader *reader) {
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    unit->header.name = names_intern(&unit->names, SUMS_MODULE);
    TRY(unit_check(unit));
    TRY(numbering_assign(&reader->numbering, unit, 0));
    struct unit *times = unit;
    TRY(reader_add_unit(reader, &unit));
    reader->recording.sums.times = times;
    return NULL;
}

llscope_error *reader_sum_times(struct reader *reader, const struct unit *unit) {
    TRY(reader->recording.sums.times ? NULL : make_times(reader));
    return sums_add_times(&reader->recording.sums, unit);
}

static llscope_error *end_of(struct reader *reader, struct live_function function,
                             struct edge_end *end) {
    *end = (struct edge_end){0};
    return sums_find(&reader->recording.sums, live_symbol(function), false, &end->row);
}

static llscope_error *caller_of(struct reader *reader, struct tracked_unit *tracked, uint32_t site,
                                struct edge_end *end) {
    const struct unit *unit = tracked->unit;
    uint32_t row = unit_function_of(unit, unit->sites.items[site].instruction);
    return end_of(reader, (struct live_function){tracked, row}, end);
}

// As the profile would name it, had the code been kept.
static llscope_error *unseen_target(struct reader *reader, const struct settled_count *count,
                                    uint32_t *row) {
    struct recording *recording = &reader->recording;
    const char *symbol = places_callee_at(recording, count->target, count->as_of).symbol;
    char address[24];
    if (!symbol)
        snprintf(address, sizeof address, "0x%lx", count->target);
    return sums_find(&recording->sums, symbol ? symbol : address, true, row);
}

llscope_error *reader_sum_call_into(struct reader *reader, struct tracked_unit *caller,
                                    struct settled_count count, struct live_function callee) {
    struct recording *recording = &reader->recording;
    uint32_t site = recording_use(recording, caller->unit->header.number, count.counter).site;
    struct summed_edge edge = {{caller->unit->header.number, site},
                               .thread = count.thread,
                               .kind = count.target ? SUMMED_INDIRECT_CALLS : SUMMED_CALLS,
                               .count = count.value};
    TRY(callee.tracked ? end_of(reader, callee, &edge.to)
                       : unseen_target(reader, &count, &edge.to.row));
    return sums_add_edge(&recording->sums, &caller->summed, edge);
}

static llscope_error *sum_call(struct reader *reader, struct tracked_unit *tracked,
                               const struct settled_count *count, uint32_t site) {
    struct recording *recording = &reader->recording;
    struct live_function named = {tracked, tracked->unit->sites.items[site].callee};
    struct live_function callee =
        named.row ? linkage_callee(&reader->linkage, recording, named)
                  : linkage_target(&reader->linkage, recording, count->target, &(bool){false});
    struct summed_edge edge = {.thread = count->thread,
                               .kind = named.row ? SUMMED_CALLS : SUMMED_INDIRECT_CALLS,
                               .count = count->value};
    TRY(caller_of(reader, tracked, site, &edge.from));
    if (callee.tracked && callee.tracked != tracked) {
        edge.to = (struct edge_end){callee.tracked->unit->header.number, callee.row};
        return sums_add_edge(&recording->sums, &callee.tracked->summed, edge);
    }
    TRY(callee.tracked ? end_of(reader, callee, &edge.to)
        : named.row    ? sums_find(&recording->sums, live_symbol(named), true, &edge.to.row)
                       : unseen_target(reader, count, &edge.to.row));
    return sums_add_edge(&recording->sums, &recording->sums.edges, edge);
}

static llscope_error *sum_figure(struct reader *reader, struct live_function function,
                                 struct summed_edge edge) {
    TRY(end_of(reader, function, &edge.to));
    return sums_add_edge(&reader->recording.sums, &reader->recording.sums.edges, edge);
}

static llscope_error *sum_own_counts(struct reader *reader, struct tracked_unit *tracked) {
    const struct unit *unit = tracked->unit;
    SCOPED_ARRAY index_array lengths = {0};
    TRY(EXTEND(lengths, unit->blocks.count));
    FOR_ROWS (instruction, unit->instructions)
        lengths.items[instruction->block]++;
    FOR_EACH (count, tracked->settled) {
        struct counter_use use =
            recording_use(&reader->recording, unit->header.number, count->counter);
        if (!count->value)
            continue;
        if (use.function)
            TRY(sum_figure(reader, (struct live_function){tracked, use.function},
                           (struct summed_edge){.thread = count->thread,
                                                .kind = SUMMED_ENTRIES,
                                                .count = count->value}));
        if (use.block)
            TRY(sum_figure(reader,
                           (struct live_function){tracked, unit->blocks.items[use.block].function},
                           (struct summed_edge){.thread = count->thread,
                                                .kind = SUMMED_INSTRUCTIONS,
                                                .count = count->value * lengths.items[use.block]}));
        if (use.site)
            TRY(sum_call(reader, tracked, count, use.site));
    }
    return NULL;
}

// Their other ends were summed before.
static llscope_error *sum_shared_edges(struct reader *reader, struct tracked_unit *tracked) {
    struct removed_sums *sums = &reader->recording.sums;
    FOR_EACH (edge, tracked->summed.list) {
        TRY(edge->from.unit
                ? caller_of(reader, tracked, edge->from.row, &edge->from)
                : end_of(reader, (struct live_function){tracked, edge->to.row}, &edge->to));
        TRY(sums_add_edge(sums, &sums->edges, *edge));
    }
    return NULL;
}

static llscope_error *sum_calls_among(struct reader *reader, struct live_function named,
                                      struct live_function callee, settled_list *counts) {
    const struct unit *unit = named.tracked->unit;
    FOR_EACH (count, *counts) {
        uint32_t site = recording_use(&reader->recording, unit->header.number, count->counter).site;
        if (!count->value || unit->sites.items[site].callee != named.row)
            continue;
        TRY(reader_sum_call_into(reader, named.tracked, *count, callee));
        count->value = 0;
    }
    return NULL;
}

static llscope_error *sum_direct_calls(struct reader *reader, struct live_function named,
                                       struct live_function callee) {
    const struct unit *unit = named.tracked->unit;
    SCOPED_ARRAY settled_list running = {0};
    FOR_ROWS (site, unit->sites)
        if (site->callee == named.row && site->counter && unit->header.counter_count)
            TRY(reader_take_direct_calls(reader, unit->header.counter_base + site->counter - 1,
                                         &running));
    TRY(sum_calls_among(reader, named, callee, &running));
    return sum_calls_among(reader, named, callee, &named.tracked->settled);
}

// A caller that outlives its callee must not have its calls taken for those of a later namesake.
static llscope_error *sum_calls_of(struct reader *reader, struct live_function function) {
    FOR_LINKS(link, linkage_named(&reader->linkage, live_symbol(function), ROLE_IMPORT)) {
        struct live_function callee =
            linkage_callee(&reader->linkage, &reader->recording, link->function);
        if (callee.tracked == function.tracked && link->function.tracked != function.tracked)
            TRY(sum_direct_calls(reader, link->function, callee));
    }
    return NULL;
}

llscope_error *reader_sum_unit(struct reader *reader, struct tracked_unit *tracked) {
    TRY(sums_add_functions(&reader->recording.sums, tracked->unit));
    TRY(reader_sum_times(reader, tracked->unit));
    FOR_EACH (link, tracked->links)
        if (linkage_offers(&reader->linkage, link))
            TRY(sum_calls_of(reader, link->function));
    TRY(sum_own_counts(reader, tracked));
    return sum_shared_edges(reader, tracked);
}
