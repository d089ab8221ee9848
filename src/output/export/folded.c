// Folded stacks, for flame graphs.
#include "output/export/stacks.h"

enum { BATCH_BYTES = 1 << 16 };

struct weighed_line {
    name_id line;
    uint64_t weight;
};

struct folding {
    struct names lines;
    ARRAY(struct weighed_line)
    weights; // in order of their ids, which is the order in which they came
    struct text line;
    struct text frames;     // as they are written
    struct map frame_spans; // in `frames`, by a name and whether it is inlined
    index_array outwards;   // the place of each frame of a stack
};

static void folding_free(struct folding *folding) {
    names_free(&folding->lines);
    array_free(&folding->weights);
    text_free(&folding->line);
    text_free(&folding->frames);
    map_free(&folding->frame_spans);
    array_free(&folding->outwards);
}

static llscope_error *append_frame(struct folding *folding, const struct names *names,
                                   const struct stack_frame *frame) {
    uint64_t *span = map_slot(&folding->frame_spans, PAIR_KEY(frame->inlined + 1, frame->name));
    if (!span)
        return error_no_memory();
    if (!*span) {
        SCOPED_TEXT struct text written = {0};
        append_folded_frame(&written, frame->name ? names_get(names, frame->name) : "?",
                            frame->inlined ? "_[i]" : "");
        *span = PAIR_KEY(folding->frames.length, written.length);
        text_append(&folding->frames, written.bytes, written.length);
        TRY(text_check(written.failed ? &written : &folding->frames));
    }
    text_append(&folding->line, ";", folding->line.length > 0);
    text_append(&folding->line, text_string(&folding->frames) + (*span >> 32), (uint32_t)*span);
    return NULL;
}

static int by_line(const void *a, const void *b) {
    return COMPARE(((const struct weighed_line *)a)->line, ((const struct weighed_line *)b)->line);
}

// Stacks that differ only in their source lines become one.
static llscope_error *take_stack(struct stacks *stacks, enum metric metric, uint64_t amount) {
    (void)metric;
    struct folding *folding = stacks->user;
    const struct stack_place *places = stacks->places.items;
    FOR_EACH (innermost, stacks->path)
        for (uint32_t place = *innermost; place; place = places[place].outer)
            TRY(PUSH(folding->outwards, place));
    text_clear(&folding->line);
    for (; folding->outwards.count; folding->outwards.count--)
        TRY(append_frame(folding, &stacks->graph.names, &places[LAST(folding->outwards)].frame));
    TRY(text_check(&folding->line));
    name_id line = names_intern(&folding->lines, text_string(&folding->line));
    if (!line)
        return text_check(&folding->lines.text);
    if (!folding->weights.count || line > LAST(folding->weights).line)
        return PUSH(folding->weights, {line, amount});
    struct weighed_line *known = bsearch(&(struct weighed_line){line}, folding->weights.items,
                                         folding->weights.count, sizeof *known, by_line);
    known->weight += amount;
    return NULL;
}

// A stack is a type and a field.
static llscope_error *export_fields(struct exporter *exporter) {
    if (!equal(exporter->options.table, "fields"))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "the folded format has only --table=fields");
    TRY(export_choose_metrics(exporter, 1 << METRIC_MISSES | 1 << METRIC_READS | 1 << METRIC_WRITES,
                              false));
    TRY(export_note_untyped(exporter));
    SCOPED_TEXT struct text line = {0};
    DB_FOR (
        row, exporter->view.db,
        "SELECT key, name, CASE ? WHEN 'reads' THEN reads WHEN 'writes' THEN writes ELSE misses END"
        " AS amount FROM fields JOIN field_figures ON field = id JOIN type_keys USING (type)"
        " WHERE amount ORDER BY key, id",
        TEXT(metric_kinds[exporter->first].name)) {
        append_folded_frame(&line, db_column_text(row, 0), "");
        append_folded_frame(&line, db_column_text(row, 1), "");
        text_printf(&line, " %lu\n", db_column(row, 2));
        db_fail(exporter->view.db, export_flush(exporter, &line));
    }
    return NULL;
}

llscope_error *export_folded(struct exporter *exporter) {
    if (exporter->options.table)
        return export_fields(exporter);
    TRY(export_choose_metrics(exporter, ALL_METRICS, false));
    SCOPED(folding_free) struct folding folding = {0};
    SCOPED(stacks_free) struct stacks stacks = {exporter, take_stack, &folding};
    const struct metric_kind *kind = &metric_kinds[exporter->first];
    if (!exporter->options.metric)
        export_note(exporter, "The weights are %s (%s); --metric chooses others.", kind->name,
                    kind->unit);
    TRY(stacks_load(&stacks));
    TRY(stacks_walk(&stacks, exporter->first));
    struct text *out = &folding.line;
    text_clear(out);
    FOR_EACH (weighed, folding.weights) {
        text_add(out, names_get(&folding.lines, weighed->line));
        text_add(out, " ");
        text_append_number(out, weighed->weight);
        text_add(out, "\n");
        TRY(out->length >= BATCH_BYTES ? export_flush(exporter, out) : NULL);
    }
    return export_flush(exporter, out);
}
