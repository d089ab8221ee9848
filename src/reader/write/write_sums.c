// The sums of removed code, as the functions of one module.
#include "reader/write/writer.h"

// The sums have one site for each pair of a caller and a direct callee, or 0 for all indirect ones.
struct summed_sites {
    struct map by_pair;
    uint32_t last;
};

// Without its calls, a function would pass for one that makes none.
static void write_frame(struct db *db, uint32_t id, const struct summed_function *sum) {
    const struct unit_frame *layout = &sum->layout;
    DB_RUN(db,
           "INSERT INTO frames (function, llvm_bytes, frame_bytes, dynamic, return_bytes,"
           " saved_bytes, local_bytes, spill_bytes, outgoing_bytes, realign_bytes)"
           " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           INT(id), INT(layout->llvm_bytes), INT(sum->frame_bytes), INT(layout->dynamic),
           INT(layout->return_bytes), INT(layout->saved_bytes), INT(layout->local_bytes),
           INT(layout->spill_bytes), INT(layout->outgoing_bytes), INT(layout->realign_bytes));
    DB_RUN(db,
           "INSERT INTO machine_gaps (function, cause, words)"
           " VALUES (?, 'summed', 'is a sum of removed code, whose machine code is not kept')",
           INT(id));
}

static uint32_t write_function(struct writer *writer, const struct summed_function *sum) {
    const char *symbol = names_get(&writer->sums->symbols, sum->symbol);
    if (sum->is_external)
        return writer_other_function(writer, symbol);
    uint32_t collect = writer->recording->collect;
    uint32_t id = ++writer->function_count;
    DB_RUN(writer->db,
           "INSERT INTO functions (id, key, module, symbol, name, file, system, recorded,"
           " lacks_blocks, lacks_accesses, jit, removed)"
           " VALUES (?1, ?2 || ':' || ?3, ?4, ?3, ?5, ?2, 0, ?6, ?7, 1, 1, 1)",
           INT(id), TEXT(SUMS_MODULE), TEXT(symbol), INT(writer->sums->times->header.number),
           TEXT(writer_demangle(writer, symbol)),
           INT(!sum->lacks_probes && (collect & LLSCOPE_COLLECT_CALLS)), INT(sum->lacks_probes));
    if (sum->has_frame)
        write_frame(writer->db, id, sum);
    // One block of one instruction has the count of all.
    if (collect & LLSCOPE_COLLECT_BLOCKS)
        DB_RUN(writer->db,
               "INSERT INTO blocks (function, block, name, instructions, locations)"
               " VALUES (?, 0, 'summed', '[\"; any instruction\"]', '[null]')",
               INT(id));
    return id;
}

void write_summed_functions(struct writer *writer) {
    const struct removed_sums *sums = writer->sums;
    if (!sums || !sums->modules)
        return;
    FOR_EACH (sum, sums->functions)
        db_fail(writer->db, PUSH(writer->summed_functions, write_function(writer, sum)));
    DB_RUN(writer->db,
           "UPDATE pass_functions SET function = f.id, key = f.key FROM functions f"
           " WHERE pass_functions.module = ?1 AND f.module = ?1"
           " AND f.symbol = pass_functions.symbol",
           INT(sums->times->header.number));
    writer_note(writer, "all",
                "%lu removed modules are summed by the names of their functions, in the module "
                "`" SUMS_MODULE "`. Each sum has the largest frame of its name, and no bound, "
                "source lines or accesses.",
                sums->modules);
}

static uint32_t function_of(const struct writer *writer, struct edge_end end) {
    const struct program *program = &writer->program;
    return end.unit ? program_function_of(program, program->units[end.unit], end.row)
                    : writer->summed_functions.items[end.row - 1];
}

static llscope_error *site_of(struct writer *writer, struct summed_sites *sites,
                              const struct summed_edge *edge, uint32_t *site) {
    if (edge->from.unit) {
        *site = writer_site(writer, writer->program.units[edge->from.unit], edge->from.row);
        return NULL;
    }
    uint32_t caller = function_of(writer, edge->from);
    uint32_t callee = edge->kind == SUMMED_CALLS ? function_of(writer, edge->to) : 0;
    if ((*site = (uint32_t)map_get(&sites->by_pair, PAIR_KEY(caller, callee))))
        return NULL;
    *site = ++sites->last;
    DB_RUN(writer->db,
           "INSERT INTO sites (id, function, block, block_name, instruction, kind, inlined,"
           " inlined_keys, place, callee, allocates)"
           " VALUES (?, ?, 0, 'summed', 0, ?, '[]', '[]', ?, ?, 0)",
           INT(*site), INT(caller), TEXT(callee ? "call" : "indirect"), TEXT(SUMS_MODULE),
           INT_OR_NULL(callee));
    if (!callee)
        DB_RUN(writer->db,
               "INSERT INTO target_sets (site, open, signature_matches, contradicted)"
               " VALUES (?, 1, NULL, 0)",
               INT(*site));
    return map_put(&sites->by_pair, PAIR_KEY(caller, callee), *site);
}

static llscope_error *write_edge(struct writer *writer, struct summed_sites *sites,
                                 const struct summed_edge *edge, outside_entries *outside) {
    uint32_t thread = writer->recording->threads.items[edge->thread]->number;
    uint32_t callee = function_of(writer, edge->to);
    if (edge->kind == SUMMED_ENTRIES)
        return map_add(&outside->items[edge->thread], callee, edge->count);
    if (edge->kind == SUMMED_INSTRUCTIONS) {
        DB_RUN(writer->db,
               "INSERT INTO block_counts (thread, function, block, count) VALUES (?, ?, 0, ?)",
               INT(thread), INT(callee), INT(edge->count));
        return NULL;
    }
    uint32_t site = 0;
    TRY(site_of(writer, sites, edge, &site));
    DB_RUN(writer->db, "INSERT INTO call_counts (thread, site, callee, count) VALUES (?, ?, ?, ?)",
           INT(thread), INT(site), INT(callee), INT(edge->count));
    return map_add(&outside->items[edge->thread], callee, -edge->count);
}

static void summed_sites_free(struct summed_sites *sites) {
    map_free(&sites->by_pair);
}

llscope_error *write_summed_counts(struct writer *writer, outside_entries *outside) {
    if (!writer->summed_functions.count)
        return NULL;
    SCOPED(summed_sites_free)
    struct summed_sites sites = {.last = writer->recording->site_units.count};
    FOR_EACH (edge, writer->sums->edges.list)
        TRY(write_edge(writer, &sites, edge, outside));
    FOR_TRACKED(tracked, writer->recording)
    FOR_EACH (edge, tracked->summed.list)
        TRY(write_edge(writer, &sites, edge, outside));
    return NULL;
}
