// The tree of contexts. The program's table has only functions with probes, and knows a function by
// its copy. The profile's tree also has the others that were called, and each function once.
#include "reader/write/writer.h"

// Row 0 is the root.
struct row {
    uint32_t parent, site, function;
    uint32_t id;   // in the profile; 0 while nothing has happened here or below
    uint32_t bins; // 1 + the index of its own, which its total follows
    bool in_cycle;
    struct context_counts counts;
    struct context_accesses accesses;
    uint64_t total_instructions;
};

struct turn_row {
    uint32_t from, site, to;
    uint64_t calls;
};

// As what a site called: more than one function without recording.
#define SEVERAL UINT32_MAX

struct tree {
    struct writer *writer;
    const struct contexts *contexts;
    ARRAY(struct row) rows;
    ARRAY(struct turn_row) turns;
    ARRAY(struct few_bins) bins;
    index_array by_context;
    struct map edges, children; // by a site over a function, and by a row over one of those
    struct map has_row;         // by 1 + a function
    struct map outside_callees; // by a context over a site
    struct map aliased;         // the indirect sites, likewise, that called recorded code unseen
};

static void tree_free(struct tree *tree) {
    array_free(&tree->rows);
    array_free(&tree->turns);
    array_free(&tree->bins);
    array_free(&tree->by_context);
    map_free(&tree->edges);
    map_free(&tree->children);
    map_free(&tree->has_row);
    map_free(&tree->outside_callees);
    map_free(&tree->aliased);
}

static uint32_t find_on_path(const struct tree *tree, uint32_t row, uint32_t function) {
    if (!function || !map_get(&tree->has_row, function))
        return 0;
    while (row && tree->rows.items[row].function != function)
        row = tree->rows.items[row].parent;
    return row;
}

// `*row` comes in as the caller's. What goes out may be an ancestor, which then gets a turn of
// `calls` calls.
static llscope_error *descend(struct tree *tree, uint32_t site, uint32_t function, uint64_t calls,
                              uint32_t *row) {
    uint64_t *edge = map_slot(&tree->edges, PAIR_KEY(site + 1, function));
    if (!edge)
        return error_no_memory();
    *edge = *edge ? *edge : tree->edges.count;
    uint64_t key = PAIR_KEY(*row, *edge);
    uint32_t caller = *row;
    if ((*row = (uint32_t)map_get(&tree->children, key)))
        return NULL;
    if ((*row = find_on_path(tree, caller, function)))
        return PUSH(tree->turns, {caller, site, *row, calls});
    *row = tree->rows.count;
    TRY(PUSH(tree->rows, {caller, site, function}));
    TRY(function ? map_put(&tree->has_row, function, true) : NULL);
    return map_put(&tree->children, key, *row);
}

static bool has_contexts(const struct writer *writer, uint32_t function) {
    return function && function < writer->program.functions.count &&
           program_has_body(&writer->program, function) &&
           program_facts(&writer->program, function)->context_counter;
}

static uint32_t function_of(const struct tree *tree, struct known_context context) {
    return program_function_of(&tree->writer->program, context.function->unit,
                               context.function->row);
}

static uint32_t row_of(const struct tree *tree, uint32_t context) {
    return context < tree->by_context.count ? tree->by_context.items[context] : 0;
}

// Finds the row and the site through which a link has entered a function. Where the link called
// code without recording, that row is a child of the link's own.
static llscope_error *find_caller(struct tree *tree, uint32_t link, uint32_t function,
                                  bool is_called, uint32_t *row, uint32_t *site) {
    uint32_t number = contexts_owner(tree->contexts, link);
    struct known_context caller = contexts_find(tree->contexts, number);
    uint32_t site_row = contexts_site(tree->contexts, caller, link);
    *row = row_of(tree, number);
    *site = site_row ? writer_site(tree->writer, caller.function->unit, site_row) : 0;
    if (!site_row || is_called)
        return NULL;
    const struct unit *unit = caller.function->unit;
    uint32_t named = unit->sites.items[site_row].callee;
    uint32_t callee = named ? program_callee_of(&tree->writer->program, unit, named)
                            : (uint32_t)map_get(&tree->outside_callees, PAIR_KEY(number, *site));
    if (callee == function ||
        (!named && !callee && map_get(&tree->aliased, PAIR_KEY(number, *site)) == function))
        return NULL;
    // Otherwise a signal came just before the callee's entry.
    if (callee && !has_contexts(tree->writer, callee))
        TRY(descend(tree, *site, callee == SEVERAL ? 0 : callee, 0, row));
    *site = 0;
    return NULL;
}

static llscope_error *add_bins(struct tree *tree, struct row *row, size_t which,
                               const struct few_bins *more) {
    TRY(row->bins ? NULL : EXTEND(tree->bins, tree->bins.count + 2UL));
    row->bins = row->bins ? row->bins : tree->bins.count - 1;
    for (size_t bin = 0; bin < FEW_BINS; bin++)
        tree->bins.items[row->bins - 1 + which].touches[bin] += more->touches[bin];
    return NULL;
}

static llscope_error *add_accesses(struct tree *tree, struct row *row, uint32_t number) {
    const struct decoder *decoder = tree->writer->recording->decoder;
    const struct context_touches *touches = &decoder->context_touches[number];
    struct context_accesses accesses = decoder->context_accesses[number];
    struct few_bins bins;
    for (uint32_t bin = 0; bin < FEW_BINS; bin++) {
        uint32_t word = word_of_bin(bin);
        bins.touches[bin] = touches->reads[word] + touches->writes[word];
        accesses.reads += decoder->sample_below ? 0 : touches->reads[word];
        accesses.writes += decoder->sample_below ? 0 : touches->writes[word];
    }
    row->accesses.reads += accesses.reads;
    row->accesses.writes += accesses.writes;
    if (!accesses.reads && !accesses.writes)
        return NULL;
    TRY(add_bins(tree, row, 0, &bins));
    return add_bins(tree, row, 1, &bins);
}

static llscope_error *add_context(struct tree *tree, uint32_t number) {
    const struct recording *recording = tree->writer->recording;
    const struct context_sums *sums = &recording->ledgers.present;
    const struct decoder *decoder = recording->decoder;
    struct known_context context = contexts_find(tree->contexts, number);
    if (!context.function)
        return NULL;
    struct context_counts counts =
        number < sums->counts.count ? sums->counts.items[number] : (struct context_counts){0};
    uint32_t function = function_of(tree, context);
    uint32_t *index = &tree->by_context.items[number];
    uint32_t site = 0;
    TRY(find_caller(tree, context.link, function, context.flags & CONTEXT_CALLED, index, &site));
    TRY(descend(tree, site, function, counts.calls, index));
    struct row *row = &tree->rows.items[*index];
    row->counts.calls += counts.calls;
    row->counts.deeper_calls += counts.deeper_calls;
    row->counts.instructions += counts.instructions;
    return decoder->context_touches ? add_accesses(tree, row, number) : NULL;
}

// A call that entered no context.
struct outward_call {
    uint32_t context, site, callee;
    uint64_t calls;
};

typedef ARRAY(struct outward_call) outward_calls;

static int by_place(const void *left, const void *right) {
    const struct outward_call *a = left, *b = right;
    int order = COMPARE(PAIR_KEY(a->context, a->site), PAIR_KEY(b->context, b->site));
    return order ? order : COMPARE(a->callee, b->callee);
}

static llscope_error *list_outward(struct tree *tree, outward_calls *list) {
    const struct ledger_results *results = &tree->writer->recording->ledgers;
    SCOPED_ARRAY ARRAY(struct outward_call) edges = {0};
    TRY(EXTEND(edges, results->edges.edges.count));
    for (uint32_t id = 1; id < edges.count; id++)
        edges.items[id].callee =
            writer_edge(tree->writer, results->edges.edges.items[id], &edges.items[id].site);
    FOR_MAP (entry, &results->present.outward) {
        struct outward_call call = edges.items[(uint32_t)entry->key];
        call.context = (uint32_t)(entry->key >> 32);
        call.calls = entry->value;
        uint64_t key = PAIR_KEY(call.context, call.site);
        // Its entry has counted the call, though it took it for one from outside.
        if (has_contexts(tree->writer, call.callee)) {
            TRY(map_put(&tree->aliased, key, call.callee));
            continue;
        }
        uint64_t other = map_get(&tree->outside_callees, key);
        TRY(map_put(&tree->outside_callees, key,
                    other && other != call.callee ? SEVERAL : call.callee));
        TRY((int64_t)call.calls > 0 && call.callee ? PUSH(*list, call) : NULL);
    }
    SORT(*list, by_place);
    return NULL;
}

static llscope_error *add_turn(struct tree *tree, uint32_t link, uint32_t target, uint64_t calls) {
    struct turn_row turn = {.to = row_of(tree, target), .calls = calls};
    if (!turn.to || (int64_t)calls <= 0)
        return NULL;
    uint32_t function = tree->rows.items[turn.to].function;
    TRY(find_caller(tree, link & ~(uint32_t)TURN_FROM_OUTSIDE, function,
                    !(link & TURN_FROM_OUTSIDE), &turn.from, &turn.site));
    return PUSH(tree->turns, turn);
}

static llscope_error *build(struct tree *tree) {
    SCOPED_ARRAY outward_calls outward = {0};
    TRY(list_outward(tree, &outward));
    TRY(EXTEND(tree->rows, 1));
    TRY(EXTEND(tree->by_context, contexts_count(tree->contexts)));
    for (uint32_t number = 1; number < tree->by_context.count; number++)
        TRY(add_context(tree, number));
    FOR_EACH (call, outward) {
        uint32_t row = row_of(tree, call->context);
        TRY(descend(tree, call->site, call->callee, call->calls, &row));
        tree->rows.items[row].counts.calls += call->calls;
    }
    FOR_MAP (turns, &tree->writer->recording->ledgers.present.turns)
        TRY(add_turn(tree, (uint32_t)(turns->key >> 32), (uint32_t)turns->key, turns->value));
    return NULL;
}

// Also numbers the rows in which something happened.
static llscope_error *add_totals(struct tree *tree) {
    FOR_EACH (origin, tree->writer->recording->decoder->origins)
        tree->rows.items[row_of(tree, contexts_owner(tree->contexts, origin->link))].id |=
            origin->allocations > 0;
    FOR_EACH (turn, tree->turns) {
        tree->rows.items[turn->from].id |= turn->calls > 0;
        for (uint32_t at = turn->from; turn->calls && at > turn->to;
             at = tree->rows.items[at].parent)
            tree->rows.items[at].in_cycle = true;
    }
    for (struct row *row = &LAST(tree->rows); row > tree->rows.items; row--) {
        struct row *parent = &tree->rows.items[row->parent];
        row->total_instructions += row->counts.instructions;
        parent->total_instructions += row->total_instructions;
        row->id |= row->counts.calls || row->total_instructions || row->bins;
        parent->id |= row->id;
        struct few_bins total = row->bins ? tree->bins.items[row->bins] : (struct few_bins){0};
        TRY(row->bins ? add_bins(tree, parent, 1, &total) : NULL);
    }
    uint32_t count = tree->rows.items[0].id = 0;
    FOR_ROWS (row, tree->rows)
        row->id = row->id ? ++count : 0;
    return NULL;
}

static void write_rows(struct tree *tree) {
    struct writer *writer = tree->writer;
    bool has_blocks = writer->recording->collect & LLSCOPE_COLLECT_BLOCKS;
    bool has_memory = writer->recording->collect & LLSCOPE_COLLECT_MEMORY;
    SCOPED_TEXT struct text misses = {0};
    SCOPED_TEXT struct text total_misses = {0};
    FOR_ROWS (row, tree->rows) {
        if (!row->id)
            continue;
        const struct few_bins *bins = row->bins ? &tree->bins.items[row->bins - 1] : NULL;
        uint64_t cold = has_memory ? writer_spell_misses(writer, bins, &misses) : 0;
        uint64_t total_cold =
            has_memory ? writer_spell_misses(writer, bins ? bins + 1 : NULL, &total_misses) : 0;
        DB_RUN(
            writer->db,
            "INSERT INTO contexts (id, parent, site, function, calls, instructions, reads, writes,"
            " misses, cold, total_instructions, total_misses, total_cold, deeper_calls, in_cycle)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            INT(row->id), INT_OR_NULL(tree->rows.items[row->parent].id), INT_OR_NULL(row->site),
            INT_OR_NULL(row->function), INT(row->counts.calls),
            INT_IF(has_blocks, row->counts.instructions), INT_IF(has_memory, row->accesses.reads),
            INT_IF(has_memory, row->accesses.writes), TEXT_OR_NULL(text_string(&misses)),
            INT_IF(has_memory, cold), INT_IF(has_blocks, row->total_instructions),
            TEXT_OR_NULL(text_string(&total_misses)), INT_IF(has_memory, total_cold),
            INT(row->counts.deeper_calls), INT(row->in_cycle));
    }
    FOR_EACH (turn, tree->turns)
        if (turn->calls && tree->rows.items[turn->from].id && tree->rows.items[turn->to].id)
            DB_RUN(writer->db,
                   "INSERT INTO context_turns (context, site, target, calls) VALUES (?, ?, ?, ?)",
                   INT(tree->rows.items[turn->from].id), INT_OR_NULL(turn->site),
                   INT(tree->rows.items[turn->to].id), INT(turn->calls));
}

static void write_allocations(struct tree *tree) {
    FOR_EACH (origin, tree->writer->recording->decoder->origins) {
        uint32_t number = contexts_owner(tree->contexts, origin->link);
        struct known_context context = contexts_find(tree->contexts, number);
        uint32_t row = contexts_site(tree->contexts, context, origin->link);
        uint32_t site = row ? writer_site(tree->writer, context.function->unit, row) : 0;
        if (origin->allocations)
            DB_RUN(tree->writer->db,
                   "INSERT INTO context_allocations (context, site, allocations, bytes) VALUES (?, "
                   "?, ?, ?)",
                   INT_OR_NULL(tree->rows.items[row_of(tree, number)].id), INT_OR_NULL(site),
                   INT(origin->allocations), INT(origin->bytes));
    }
}

static void write_losses_of(struct tree *tree) {
    struct writer *writer = tree->writer;
    uint64_t deeper = 0;
    FOR_EACH (row, tree->rows)
        deeper += row->counts.deeper_calls;
    if (deeper) {
        writer_note(writer, "calls",
                    "The run had more contexts than llscope keeps, which is %d, or fewer of large "
                    "functions. So %lu deeper calls are charged to their nearest ancestors.",
                    MAX_CONTEXTS, deeper);
        writer_loss(writer, LLSCOPE_COLLECT_CONTEXTS, LOST_CONTEXTS);
    }
    const struct context_table *table = tree->contexts->table;
    if (tree->contexts->lacks_room)
        writer_note(writer, "calls", "There are no contexts, for lack of address space.");
    else if (table && table->threads_without_ledger)
        writer_note(writer, "calls", "%u threads have no contexts, for lack of address space.",
                    table->threads_without_ledger);
    if (tree->contexts->lacks_room || (table && table->threads_without_ledger))
        writer_loss(writer, LLSCOPE_COLLECT_CONTEXTS, LOST_THREADS);
}

static llscope_error *write_tree(struct writer *writer) {
    SCOPED(tree_free) struct tree tree = {writer, &writer->recording->contexts};
    TRY(build(&tree));
    TRY(add_totals(&tree));
    write_rows(&tree);
    write_allocations(&tree);
    write_losses_of(&tree);
    return NULL;
}

void write_contexts(struct writer *writer) {
    if (!writer->ran || !(writer->recording->collect & LLSCOPE_COLLECT_CONTEXTS))
        return;
    db_fail(writer->db, write_tree(writer));
    db_fail(writer->db, write_reached(writer));
}
