// The paths of calls that allocated, and the wrappers on them.
#include "reader/write/writer.h"

uint64_t writer_spell_misses(const struct writer *writer, const struct few_bins *bins,
                             struct text *text) {
    uint64_t scale = writer->recording->sample_lines;
    uint64_t cold = bins ? bins->touches[FEW_BINS - 1] : 0;
    uint64_t misses = 0;
    for (size_t bin = 1; bins && bin < FEW_BINS; bin++)
        misses += bins->touches[bin];
    text_clear(text);
    text_add(text, "[");
    for (size_t bin = 1; misses > cold; misses -= bins->touches[bin++]) {
        text_append(text, ",", bin > 1);
        text_append_number(text, misses * scale);
    }
    text_add(text, "]");
    db_fail(writer->db, text_check(text));
    return cold * scale;
}

static void write_frames_of_paths(struct writer *writer, const struct object_table *table) {
    FOR_ROWS (frame, table->frames) {
        uint32_t row = 0;
        const struct unit *unit = recording_site(writer->recording, frame->site, &row);
        uint32_t site = unit ? writer_site(writer, unit, row) : 0;
        const char *file = file_names_get(&writer->files, names_get(&table->names, frame->file));
        DB_RUN(
            writer->db,
            "INSERT INTO stored_path_frames (id, parent, function_name, file, line, col, site, "
            "is_inlined)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
            INT(ROW_OF(frame, table->frames)), INT_OR_NULL(frame->caller),
            writer_text(writer, writer_demangle(writer, names_get(&table->names, frame->function))),
            writer_text(writer, *file ? file : NULL), INT_OR_NULL(frame->line),
            INT_OR_NULL(frame->column), INT_OR_NULL(site), INT(frame->is_inlined));
    }
}

typedef ARRAY(struct few_bins) bins_by_owner;

static llscope_error *sum_touches(const struct recording *recording, bins_by_owner *sums) {
    const struct object_table *table = &recording->decoder->objects;
    TRY(EXTEND(*sums, table->objects.count));
    FOR_EACH (thread, recording->threads)
        FOR_CELLS (cell, &(*thread)->tallies.touches)
            sums->items[tally_owner(cell) >> OWNER_SHIFT]
                .touches[MIN_OF(tally_bin(cell), FEW_BINS - 1)] += cell->count;
    return NULL;
}

llscope_error *write_allocation_paths(struct writer *writer) {
    const struct recording *recording = writer->recording;
    const struct object_table *table = &recording->decoder->objects;
    if (!table->by_path.count)
        return NULL;
    SCOPED_ARRAY bins_by_owner touches = {0};
    TRY(sum_touches(recording, &touches));
    bool reads_known = recording->sample_lines == 1 && !recording->has_paused;
    SCOPED_TEXT struct text misses = {0};
    write_frames_of_paths(writer, table);
    FOR_ROWS (path, table->objects) {
        uint32_t owner = ROW_OF(path, table->objects);
        if (!path->whole)
            continue;
        uint64_t cold = writer_spell_misses(writer, &touches.items[owner], &misses);
        if (!path->allocations && !cold)
            continue;
        double lifetime = object_lived(table, path) * recording->sample_lines /
                          (double)MAX_OF(path->allocations, 1);
        DB_RUN(writer->db,
               "INSERT INTO allocation_paths (object, path_frame, allocations, bytes, peak_bytes,"
               " unfreed_allocations, unfreed_bytes, unread_allocations, unread_bytes, lifetime,"
               " misses, cold) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
               INT(path->whole), INT_OR_NULL(path->path), INT(path->allocations), INT(path->bytes),
               INT(path->peak_bytes), INT(path->live_count), INT(path->live_bytes),
               INT_IF(reads_known, path->unread_count + path->live_unread_count),
               INT_IF(reads_known, path->unread_bytes + path->live_unread_bytes),
               INT_IF(!recording->has_paused, lifetime), TEXT(text_string(&misses)), INT(cold));
    }
    FOR_MAP (wrapper, &table->wrappers)
        DB_RUN(writer->db,
               "INSERT OR IGNORE INTO wrappers (object, name, distance) VALUES (?, ?, ?)",
               INT(wrapper->key >> 32),
               TEXT(writer_demangle(writer, names_get(&table->names, (name_id)wrapper->key))),
               INT(wrapper->value));
    return NULL;
}
