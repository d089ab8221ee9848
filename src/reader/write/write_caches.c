// What the threads' tallies say of simulated caches, of the use of lines, and of strides.
#include "reader/write/writer.h"

#include "reader/locality/line_use.h"

// Summed over threads. An actor has a site over an object.
struct cache_sums {
    struct writer *writer;
    struct tally misses, uses, strides;
};

static void cache_sums_free(struct cache_sums *sums) {
    tally_free(&sums->misses);
    tally_free(&sums->uses);
    tally_free(&sums->strides);
}

static void add(struct cache_sums *sums, struct tally *into, const struct tally_cell *cell,
                uint64_t history, uint64_t count, uint64_t sum) {
    struct writer *writer = sums->writer;
    uint32_t row = 0;
    const struct unit *unit = recording_site(writer->recording, tally_site(cell), &row);
    uint32_t object =
        object_behind(&writer->recording->decoder->objects, tally_owner(cell) >> OWNER_SHIFT);
    if (unit && writer_site(writer, unit, row) && tally_reserve(into, 1))
        tally_add_slowly(into, ACTOR(object, tally_site(cell)), history, count, sum);
}

// Returns how many lines each of the watched ones stands for.
static uint64_t add_uses(struct cache_sums *sums, const struct thread_tallies *tallies) {
    uint64_t scale = sums->writer->recording->sample_lines;
    uint64_t needed = tallies->has_sampled_uses ? OF_USE_SAMPLE : 0;
    scale = needed ? MAX_OF(scale, USE_SAMPLE) : scale;
    FOR_CELLS (cell, &tallies->uses)
        if ((cell->history & needed) == needed)
            add(sums, &sums->uses, cell, cell->history & ~OF_USE_SAMPLE, cell->count * scale,
                cell->sum * scale);
    FOR_CELLS (cell, &tallies->strides)
        if ((cell->history & needed) == needed)
            add(sums, &sums->strides, cell, cell->history & ~OF_USE_SAMPLE, cell->count * scale, 0);
    return scale;
}

static void add_misses(struct cache_sums *sums, const struct thread_tallies *tallies,
                       const struct cache_shapes *shapes) {
    FOR_CELLS (cell, &tallies->touches)
        for (uint32_t level = 0; level < shapes->count && tally_missed(cell, level); level++)
            add(sums, &sums->misses, cell, level + 1, cell->count,
                tally_fits(cell, shapes, level) ? cell->count : 0);
}

static void write_shapes(struct writer *writer, const struct cache_shapes *shapes) {
    SCOPED_TEXT struct text spelled = {0};
    for (uint32_t i = 0; i < shapes->count; i++) {
        struct cache_shape shape = shapes->levels[i];
        uint64_t bytes = (uint64_t)shape.sets * shape.ways * writer->recording->line_bytes;
        DB_RUN(writer->db, "INSERT INTO caches (level, bytes, ways) VALUES (?, ?, ?)", INT(i + 1),
               INT(bytes), INT(shape.ways));
        text_printf(&spelled, "%s%lu:%u", i ? "," : "", bytes, shape.ways);
    }
    if (shapes->count)
        writer_fact(writer, "simulate", TEXT(text_string(&spelled)));
}

llscope_error *write_caches(struct writer *writer) {
    const struct recording *recording = writer->recording;
    const struct cache_shapes *shapes = &recording->decoder->options.caches;
    SCOPED(cache_sums_free) struct cache_sums sums = {writer};
    uint64_t coarsest = 1;
    FOR_EACH (thread, recording->threads) {
        uint64_t scale = add_uses(&sums, &(*thread)->tallies);
        coarsest = MAX_OF(coarsest, scale);
        if (shapes->count)
            add_misses(&sums, &(*thread)->tallies, shapes);
    }
    if (sums.misses.failed || sums.uses.failed || sums.strides.failed)
        return error_no_memory();
    writer_fact(writer, "use_sample_lines", INT(coarsest));
    write_shapes(writer, shapes);
    FOR_CELLS (cell, &sums.misses)
        DB_RUN(writer->db,
               "INSERT INTO simulated_misses (site, object, level, misses, conflict_misses)"
               " VALUES (?, ?, ?, ?, ?)",
               INT(tally_site(cell)), INT(tally_owner(cell)), INT(cell->history), INT(cell->count),
               INT(cell->sum));
    FOR_CELLS (cell, &sums.uses)
        DB_RUN(writer->db,
               "INSERT INTO line_uses (site, object, bin, loads, used) VALUES (?, ?, ?, ?, ?)",
               INT(tally_site(cell)), INT(tally_owner(cell)), INT(cell->history), INT(cell->count),
               INT(cell->sum));
    FOR_CELLS (cell, &sums.strides)
        DB_RUN(writer->db,
               "INSERT INTO strides (site, object, bytes, count) VALUES (?, ?, ? * ? / 64, ?)",
               INT(tally_site(cell)), INT(tally_owner(cell)),
               INT_OR_NULL(cell->history - NO_STRIDE), INT(recording->line_bytes),
               INT(cell->count));
    return NULL;
}
