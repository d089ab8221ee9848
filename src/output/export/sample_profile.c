// LLVM's sample profile, in its text form. A function is a line `SYMBOL:TOTAL:ENTRIES`, and each of
// its places is a line that is indented by one more space:
//
//   OFFSET[.DISCRIMINATOR]: COUNT [CALLEE:COUNT ...]
//   OFFSET[.DISCRIMINATOR]: SYMBOL:TOTAL        with the places of that inlined call below it
//
// An offset counts lines from the start of the function. A total weighs a function against others.
#include "output/export/export.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { OFFSET_MASK = 0xffff, DISCRIMINATOR_MASK = 0xfff };

struct location {
    name_id symbol;
    uint32_t inlined_at, copies;
    uint32_t place; // the offset over the discriminator
    uint32_t body;  // the node of the function that it lies in, once that is known
    bool has_line;
};

// A function has places. A place has the functions that were inlined there, and the calls it made.
enum node_kind { NODE_FUNCTION, NODE_PLACE, NODE_CALL };

struct node {
    enum node_kind kind;
    uint32_t parent;
    uint32_t name; // a place, or else a symbol
    uint32_t first_child, last_child, next;
    uint64_t count; // of a function, its total
    uint64_t entries;
    bool has_count;
};

struct sampler {
    struct exporter *exporter;
    struct db *db;
    struct names symbols;
    ARRAY(struct location) locations; // by id
    ARRAY(struct node) nodes;         // node 0 has the functions that were not inlined
    struct map children;
    struct map most_runs; // in the present function, by each copy of a place
    struct text out;
};

static void sampler_free(struct sampler *sampler) {
    names_free(&sampler->symbols);
    array_free(&sampler->locations);
    array_free(&sampler->nodes);
    map_free(&sampler->children);
    map_free(&sampler->most_runs);
    text_free(&sampler->out);
}

// ThinLTO gives an ending to a static function that it exports.
static name_id intern_symbol(struct sampler *sampler, const char *symbol) {
    const char *ending = strstr(symbol, ".llvm.");
    return names_add(&sampler->symbols, symbol,
                     ending ? (size_t)(ending - symbol) : strlen(symbol));
}

static llscope_error *load_locations(struct sampler *sampler) {
    TRY(EXTEND(sampler->locations, 1));
    DB_FOR (row, sampler->db,
            "SELECT id, symbol, inlined_at, copies, line_offset, discriminator, line FROM locations"
            " WHERE id > 0") {
        uint64_t id = db_column(row, 0);
        TRY(EXTEND(sampler->locations, id + 1));
        sampler->locations.items[id] =
            (struct location){intern_symbol(sampler, db_column_text(row, 1)),
                              db_column(row, 2) < id ? (uint32_t)db_column(row, 2) : 0,
                              (uint32_t)MAX_OF(db_column(row, 3), 1),
                              (uint32_t)((db_column(row, 4) & OFFSET_MASK) << 12 |
                                         (db_column(row, 5) & DISCRIMINATOR_MASK)),
                              .has_line = db_column(row, 6)};
    }
    return text_check(&sampler->symbols.text);
}

static llscope_error *find_child(struct sampler *sampler, uint32_t parent, enum node_kind kind,
                                 uint32_t name, uint32_t *child) {
    uint64_t key = PAIR_KEY(2UL * parent + 1 + (kind == NODE_CALL), name);
    if ((*child = (uint32_t)map_get(&sampler->children, key)))
        return NULL;
    *child = sampler->nodes.count;
    TRY(PUSH(sampler->nodes, {kind, parent, name}));
    struct node *above = &sampler->nodes.items[parent];
    *(above->last_child ? &sampler->nodes.items[above->last_child].next : &above->first_child) =
        *child;
    above->last_child = *child;
    return map_put(&sampler->children, key, *child);
}

// A location comes after the one that it was inlined at.
static llscope_error *find_bodies(struct sampler *sampler) {
    FOR_EACH (location, sampler->locations) {
        const struct location *call = &sampler->locations.items[location->inlined_at];
        uint32_t place = 0;
        if (!location->symbol || (location->inlined_at && !call->body))
            continue;
        if (location->inlined_at)
            TRY(find_child(sampler, call->body, NODE_PLACE, call->place, &place));
        TRY(find_child(sampler, place, NODE_FUNCTION, location->symbol, &location->body));
    }
    return NULL;
}

// NULL for one that a sample profile has no name for.
static const struct location *location_with(const struct sampler *sampler, uint64_t id) {
    const struct location *found =
        id < sampler->locations.count ? &sampler->locations.items[id] : NULL;
    return found && found->body && found->has_line ? found : NULL;
}

// Notes for each place in the present block how many turns of a loop one run of it stands for.
static llscope_error *add_instruction(struct sampler *sampler, const struct location *location,
                                      uint64_t count, struct map *copies) {
    uint32_t place = 0;
    TRY(find_child(sampler, location->body, NODE_PLACE, location->place, &place));
    sampler->nodes.items[location->body].count += count;
    uint64_t key = PAIR_KEY(place, location->inlined_at);
    return map_put(copies, key, MAX_OF(map_get(copies, key), location->copies));
}

// A place has run as often as the busiest of its blocks. That is summed over the copies that
// inlining made, and over a loop's unrolled part and its remainder.
static llscope_error *add_places(struct sampler *sampler, const struct map *copies,
                                 uint64_t count) {
    FOR_MAP (entry, copies) {
        uint64_t *most = map_slot(&sampler->most_runs, XXH3_64bits(entry, sizeof *entry) | 1);
        if (!most)
            return error_no_memory();
        struct node *place = &sampler->nodes.items[entry->key >> 32];
        uint64_t runs = MAX_OF(*most, count * entry->value);
        place->count += runs - *most;
        place->has_count = true;
        *most = runs;
    }
    return NULL;
}

static uint32_t outermost_body(const struct sampler *sampler, const struct location *location) {
    while (location->inlined_at)
        location = &sampler->locations.items[location->inlined_at];
    return location->body;
}

// The blocks that never ran are there too, since a count of 0 says more than none.
static llscope_error *add_blocks(struct sampler *sampler) {
    uint64_t entries = 0;
    DB_FOR (row, sampler->db,
            "SELECT block, count, locations FROM block_entries WHERE count NOTNULL"
            " AND function IN (SELECT function FROM block_counts) ORDER BY function, block") {
        if (!db_column(row, 0)) {
            map_free(&sampler->most_runs);
            entries = db_column(row, 1);
        }
        SCOPED_MAP struct map copies = {0};
        for (const char *at = db_column_text(row, 2); at && *at; at = strchr(at + 1, ',')) {
            const struct location *location = location_with(sampler, strtoull(at + 1, NULL, 10));
            if (!location)
                continue;
            sampler->nodes.items[outermost_body(sampler, location)].entries += entries;
            entries = 0;
            TRY(add_instruction(sampler, location, db_column(row, 1), &copies));
        }
        TRY(add_places(sampler, &copies, db_column(row, 1)));
    }
    // A node comes after its parent.
    for (struct node *node = &LAST(sampler->nodes); node > sampler->nodes.items; node--)
        if (node->kind == NODE_FUNCTION && node->parent)
            sampler->nodes.items[sampler->nodes.items[node->parent].parent].count += node->count;
    return NULL;
}

// A direct call is made as often as its block is entered.
static llscope_error *add_calls(struct sampler *sampler) {
    DB_FOR (
        row, sampler->db,
        "SELECT location, f.symbol, count FROM (SELECT location, o.callee, count"
        "  FROM observed_targets o JOIN sites ON id = site UNION ALL SELECT location, callee, count"
        "  FROM sites JOIN counted_blocks USING (function, block) WHERE kind = 'call')"
        " JOIN functions f ON f.id = callee WHERE count AND f.symbol NOT GLOB '0x*'"
        " ORDER BY count DESC, f.symbol") {
        const struct location *location = location_with(sampler, db_column(row, 0));
        uint32_t place = 0, call = 0;
        if (!location)
            continue;
        TRY(find_child(sampler, location->body, NODE_PLACE, location->place, &place));
        TRY(find_child(sampler, place, NODE_CALL, intern_symbol(sampler, db_column_text(row, 1)),
                       &call));
        sampler->nodes.items[call].count += db_column(row, 2);
    }
    return text_check(&sampler->symbols.text);
}

// The format has no way to quote.
static bool can_spell(struct sampler *sampler, const struct node *node) {
    const char *symbol = names_get(&sampler->symbols, node->name);
    if (!strchr("0123456789#![", *symbol) && !strpbrk(symbol, " \t\r\n"))
        return true;
    export_note(sampler->exporter, "Functions whose symbols the format cannot hold are left out.");
    return false;
}

#define FOR_CHILDREN(child, sampler, above)                                                        \
    for (const struct node *child = &(sampler)->nodes.items[(above)->first_child];                 \
         child != (sampler)->nodes.items; child = &(sampler)->nodes.items[child->next])

static void start_line(struct text *out, const struct node *place, int depth) {
    text_printf(out, "%*s%u", depth, "", place->name >> 12);
    if (place->name & DISCRIMINATOR_MASK)
        text_printf(out, ".%u", place->name & DISCRIMINATOR_MASK);
    text_add(out, ": ");
}

static void append_count(struct sampler *sampler, const struct node *place, int depth) {
    start_line(&sampler->out, place, depth);
    text_append_number(&sampler->out, place->count);
    FOR_CHILDREN (call, sampler, place)
        if (call->kind == NODE_CALL && can_spell(sampler, call))
            text_printf(&sampler->out, " %s:%lu", names_get(&sampler->symbols, call->name),
                        call->count);
    text_add(&sampler->out, "\n");
}

enum { DEEPEST_INLINING = 1000 };

static void append_places(struct sampler *sampler, const struct node *function, int depth) {
    FOR_CHILDREN (place, sampler, function) {
        if (place->has_count)
            append_count(sampler, place, depth);
        FOR_CHILDREN (inlined, sampler, place) {
            if (inlined->kind != NODE_FUNCTION || !inlined->first_child ||
                depth == DEEPEST_INLINING || !can_spell(sampler, inlined))
                continue;
            start_line(&sampler->out, place, depth);
            text_printf(&sampler->out, "%s:%lu\n", names_get(&sampler->symbols, inlined->name),
                        inlined->count);
            append_places(sampler, inlined, depth + 1);
        }
    }
}

static llscope_error *write_functions(struct sampler *sampler) {
    bool any = false;
    FOR_CHILDREN (function, sampler, sampler->nodes.items) {
        if (!function->count || !can_spell(sampler, function))
            continue;
        any = true;
        text_printf(&sampler->out, "%s:%lu:%lu\n", names_get(&sampler->symbols, function->name),
                    function->count, function->entries);
        append_places(sampler, function, 1);
        TRY(export_flush(sampler->exporter, &sampler->out));
    }
    if (any || sampler->db->error)
        return NULL;
    return error_new(
        LLSCOPE_ERROR_NOT_FOUND,
        DB_NUMBER(sampler->db, "PRAGMA user_version") < FORMAT_WITH_REMARKS
            ? "the profile is from a release that kept too little for this; record it again"
            : "nothing that has source lines has run, and a sample profile needs them");
}

llscope_error *export_sample_profile(struct exporter *exporter) {
    if (!view_has(&exporter->view, LLSCOPE_COLLECT_BLOCKS))
        return export_lacks_figures("block counts", "", METRIC_INSTRUCTIONS);
    export_note_partial(exporter, METRIC_INSTRUCTIONS);
    if (!view_has(&exporter->view, LLSCOPE_COLLECT_CALLS))
        export_note(exporter, "Indirect calls have no targets, since calls were not collected.");
    SCOPED(sampler_free) struct sampler sampler = {exporter, exporter->view.db};
    TRY(EXTEND(sampler.nodes, 1));
    TRY(load_locations(&sampler));
    TRY(find_bodies(&sampler));
    TRY(add_blocks(&sampler));
    TRY(add_calls(&sampler));
    return write_functions(&sampler);
}
