// Objects, and the sums of each thread's tallies.
#include "reader/write/writer.h"

#include "bridge/dwarf.h"

struct sums {
    struct map counts, amounts;
};

// What one thread's rows are summed in. A key has a site over an object, or two sites.
struct tables {
    const struct object_table *objects;
    struct sums accesses, next_uses;
    struct map touches; // the bin is above the rest of the key
};

static void tables_free(struct tables *tables) {
    map_free(&tables->accesses.counts);
    map_free(&tables->accesses.amounts);
    map_free(&tables->next_uses.counts);
    map_free(&tables->next_uses.amounts);
    map_free(&tables->touches);
}

static llscope_error *add_both(struct sums *sums, uint64_t key, uint64_t count, uint64_t amount) {
    TRY(map_add(&sums->counts, key, count));
    return map_add(&sums->amounts, key, amount);
}

// A site and an object each fit in 29 bits, which leaves 6 for a bin.
enum { ID_BITS = 29, ID_MASK = (1 << ID_BITS) - 1 };

static uint64_t key_of(const struct tables *tables, const struct tally_cell *cell) {
    return (uint64_t)tally_site(cell) << ID_BITS |
           object_behind(tables->objects, tally_owner(cell) >> OWNER_SHIFT);
}

static uint64_t with_bin(uint64_t key, uint64_t bin) {
    return bin << 2 * ID_BITS | key;
}

static const struct unit_site *site_of(struct writer *writer, const struct tally_cell *cell) {
    uint32_t row = 0;
    const struct unit *unit = recording_site(writer->recording, tally_site(cell), &row);
    return unit && writer_site(writer, unit, row) ? &unit->sites.items[row] : NULL;
}

static llscope_error *add_touches(struct tables *tables, const struct tally_cell *cell,
                                  uint64_t count, uint64_t gaps) {
    if (!count)
        return NULL;
    TRY(map_add(&tables->touches, with_bin(key_of(tables, cell), tally_bin(cell)), count));
    if (tally_bin(cell) == BIN_COLD)
        return NULL;
    return add_both(&tables->next_uses, PAIR_KEY(tally_last_site(cell), tally_site(cell)), count,
                    gaps);
}

static llscope_error *sum_exactly(struct writer *writer, const struct thread_tallies *tallies,
                                  struct tables *tables) {
    FOR_CELLS (cell, &tallies->accesses)
        if (site_of(writer, cell))
            TRY(add_both(&tables->accesses, key_of(tables, cell), cell->count, cell->sum));
    FOR_CELLS (cell, &tallies->touches) {
        const struct unit_site *site = site_of(writer, cell);
        if (site && (tally_owner(cell) & OWNER_WHOLE))
            TRY(add_both(&tables->accesses, key_of(tables, cell), cell->count,
                         cell->count * site->bytes));
        if (site)
            TRY(add_touches(tables, cell, cell->count, cell->sum));
    }
    return NULL;
}

// What is known of one site when lines are sampled.
struct sampled_site {
    uint64_t accesses, bytes; // exact
    uint64_t touches, far_touches;
    // How much of the above has gone to rows.
    uint64_t touches_seen, accesses_given, bytes_given, touches_given;
    uint64_t busiest_key, busiest_count;
};

typedef ARRAY(struct sampled_site) sampled_sites;

static llscope_error *find_site(sampled_sites *sites, struct map *numbers,
                                const struct tally_cell *cell, struct sampled_site **site) {
    uint64_t *number = map_slot(numbers, tally_site(cell));
    if (!number)
        return error_no_memory();
    if (!*number)
        TRY(PUSH(*sites, {.busiest_key = (uint64_t)tally_site(cell) << ID_BITS}));
    *number = *number ? *number : sites->count;
    *site = &sites->items[*number - 1];
    return *site ? NULL : error_no_memory();
}

static uint64_t share_of(uint64_t total, uint64_t part, uint64_t whole) {
    return (uint64_t)((unsigned __int128)total * part / MAX_OF(whole, 1));
}

static uint64_t fewest_touches(const struct writer *writer, const struct sampled_site *site) {
    return MAX_OF(site->accesses, site->bytes / writer->recording->line_bytes);
}

// A site's exact count is shared among objects as its sampled touches are. A touch at a distance
// stands for as many as one line does, as far as the site has that many.
static llscope_error *add_sample(struct writer *writer, struct tables *tables,
                                 const struct tally_cell *cell, struct sampled_site *site) {
    uint64_t scale = writer->recording->sample_lines;
    site->touches_seen += cell->count;
    uint64_t accesses = share_of(site->accesses, site->touches_seen, site->touches);
    uint64_t bytes = share_of(site->bytes, site->touches_seen, site->touches);
    if (accesses > site->accesses_given || bytes > site->bytes_given)
        TRY(add_both(&tables->accesses, key_of(tables, cell), accesses - site->accesses_given,
                     bytes - site->bytes_given));
    site->accesses_given = accesses;
    site->bytes_given = bytes;
    uint64_t far = MIN_OF(site->far_touches * scale, fewest_touches(writer, site));
    uint64_t count = tally_bin(cell) ? share_of(far, cell->count, site->far_touches)
                                     : share_of(fewest_touches(writer, site) - far, cell->count,
                                                site->touches - site->far_touches);
    site->touches_given += count;
    return add_touches(tables, cell, count, share_of(cell->sum * scale, count, cell->count));
}

static llscope_error *sum_samples(struct writer *writer, const struct thread_tallies *tallies,
                                  struct tables *tables) {
    SCOPED_ARRAY sampled_sites sites = {0};
    SCOPED_MAP struct map numbers = {0};
    struct sampled_site *site = NULL;
    FOR_CELLS (cell, &tallies->accesses) {
        if (!site_of(writer, cell))
            continue;
        TRY(find_site(&sites, &numbers, cell, &site));
        site->accesses += cell->count;
        site->bytes += cell->sum;
    }
    FOR_CELLS (cell, &tallies->touches) {
        TRY(find_site(&sites, &numbers, cell, &site));
        site->touches += cell->count;
        site->far_touches += tally_bin(cell) ? cell->count : 0;
        site->busiest_key =
            cell->count > site->busiest_count ? key_of(tables, cell) : site->busiest_key;
        site->busiest_count = MAX_OF(site->busiest_count, cell->count);
    }
    FOR_CELLS (cell, &tallies->touches) {
        TRY(find_site(&sites, &numbers, cell, &site));
        TRY(add_sample(writer, tables, cell, site));
    }
    // Whatever the sample missed of a site is on a few hot lines.
    FOR_EACH (rest, sites) {
        if (!rest->touches)
            TRY(add_both(&tables->accesses, rest->busiest_key, rest->accesses, rest->bytes));
        if (rest->touches_given < fewest_touches(writer, rest))
            TRY(map_add(&tables->touches, with_bin(rest->busiest_key, 0),
                        fewest_touches(writer, rest) - rest->touches_given));
    }
    return NULL;
}

static llscope_error *write_tallies(struct writer *writer, const struct recorded_thread *thread) {
    SCOPED(tables_free) struct tables tables = {&writer->recording->decoder->objects};
    TRY((writer->recording->sample_lines > 1 ? sum_samples : sum_exactly)(writer, &thread->tallies,
                                                                          &tables));
    struct db_value number = INT(thread->number);
    FOR_MAP (sum, &tables.accesses.counts)
        DB_RUN(writer->db,
               "INSERT INTO accesses (thread, site, object, count, bytes)"
               " VALUES (?, ?, ?, ?, ?)",
               number, INT(sum->key >> ID_BITS), INT(sum->key & ID_MASK), INT(sum->value),
               INT(map_get(&tables.accesses.amounts, sum->key)));
    FOR_MAP (sum, &tables.touches)
        DB_RUN(writer->db,
               "INSERT INTO touches (thread, site, object, bin, count)"
               " VALUES (?, ?, ?, ?, ?)",
               number, INT(sum->key >> ID_BITS & ID_MASK), INT(sum->key & ID_MASK),
               INT(sum->key >> 2 * ID_BITS), INT(sum->value));
    FOR_MAP (sum, &tables.next_uses.counts)
        DB_RUN(writer->db,
               "INSERT INTO next_uses (thread, from_site, to_site, count, gap_sum)"
               " VALUES (?, ?, ?, ?, ?)",
               number, INT(sum->key >> 32), INT((uint32_t)sum->key), INT(sum->value),
               INT(map_get(&tables.next_uses.amounts, sum->key)));
    return NULL;
}

static void write_object(struct writer *writer, uint32_t id, const struct map *accessed) {
    const struct object_table *table = &writer->recording->decoder->objects;
    const struct names *names = &table->names;
    const struct object *object = &table->objects.items[id];
    if (object->whole)
        return;
    if (id && !object->allocations && !(writer->recording->has_paused && map_get(accessed, id)))
        return;
    bool dynamic = id && object->kind != OBJECT_GLOBAL && object->kind != OBJECT_STACK;
    bool reads_known =
        dynamic && writer->recording->sample_lines == 1 && !writer->recording->has_paused;
    uint32_t row = 0;
    const struct unit *unit =
        dynamic ? recording_site(writer->recording, object->site, &row) : NULL;
    uint32_t site = unit ? writer_site(writer, unit, row) : 0;
    SCOPED_FREE char *name = bridge_demangle(names_get(names, object->name));
    DB_RUN(writer->db,
           "INSERT INTO objects (id, kind, name, function_name, file, line, col, site,"
           " allocations, bytes, peak_bytes, unfreed_allocations, unfreed_bytes,"
           " unread_allocations, unread_bytes)"
           " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           INT(id), TEXT(object_kind_names[object->kind]), TEXT_OR_NULL(name),
           TEXT_OR_NULL(writer_demangle(writer, names_get(names, object->function))),
           TEXT_OR_NULL(names_get(names, object->file)), INT_OR_NULL(object->line),
           INT_OR_NULL(object->column), INT_OR_NULL(site), INT_IF(id, object->allocations),
           INT_IF(id, object->bytes), INT_IF(dynamic, object->peak_bytes),
           INT_IF(dynamic, object->live_count), INT_IF(dynamic, object->live_bytes),
           INT_IF(reads_known, object->unread_count + object->live_unread_count),
           INT_IF(reads_known, object->unread_bytes + object->live_unread_bytes));
}

static bool has_function(const struct unit *unit, const char *name) {
    FOR_ROWS (function, unit->functions)
        if (wrapper_is_named(name, unit_name(unit, function->symbol)))
            return true;
    FOR_ROWS (location, unit->locations)
        if (location->inlined_at && location->function != location[-1].function &&
            wrapper_is_named(name, unit_name(unit, location->function)))
            return true;
    return false;
}

static void note_unknown_allocators(struct writer *writer) {
    FOR_EACH (name, writer->recording->allocators) {
        bool found = false;
        FOR_UNITS (unit, &writer->program)
            found = found || has_function(unit, *name);
        if (!found)
            writer_note(writer, "memory", "The allocator '%s' is not a function of the program.",
                        *name);
    }
}

void write_memory(struct writer *writer) {
    const struct recording *recording = writer->recording;
    if (!writer->ran || !(recording->collect & LLSCOPE_COLLECT_MEMORY))
        return;
    writer_fact(writer, "sample_lines", INT(recording->sample_lines));
    FOR_EACH (thread, recording->threads)
        db_fail(writer->db, write_tallies(writer, *thread));
    // After a pause, an object may be in use that was not allocated while recording.
    SCOPED_MAP struct map accessed = {0};
    DB_FOR (row, writer->db, "SELECT DISTINCT object FROM accesses WHERE ? AND object",
            INT(recording->has_paused))
        db_fail(writer->db, map_put(&accessed, db_column(row, 0), true));
    for (uint32_t id = 0; id < recording->decoder->objects.objects.count; id++)
        write_object(writer, id, &accessed);
    write_type_facts(writer);
    db_fail(writer->db, write_caches(writer));
    db_fail(writer->db, write_sharing(writer));
    db_fail(writer->db, write_allocation_paths(writer));
    note_unknown_allocators(writer);
}
