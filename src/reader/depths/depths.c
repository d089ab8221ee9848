#include "reader/depths/batch.h"

#include "reader/write/jit_objects.h"

static void free_assumptions(llscope_assumptions *assumptions) {
    FOR_EACH (assumption, assumptions->list)
        array_free(&assumption->targets);
    array_free(&assumptions->list);
    names_free(&assumptions->names);
}

void depths_free(struct depths *depths) {
    free_assumptions(&depths->assumptions);
    llscope_profile_close(depths->scratch);
    decoders_free(&depths->decoders);
}

static llscope_error *copy_assumption(llscope_assumptions *into, const llscope_assumptions *from,
                                      const struct assumption *assumption) {
    TRY(PUSH(into->list, *assumption));
    struct assumption *copy = &LAST(into->list);
    copy->targets = (index_array){0};
    name_id *names[] = {&copy->subject, &copy->text, &copy->origin, &copy->observed_mark};
    for (size_t i = 0; i < LENGTH(names); i++)
        *names[i] = names_intern(&into->names, names_get(&from->names, *names[i]));
    FOR_EACH (target, assumption->targets)
        TRY(PUSH(copy->targets, names_intern(&into->names, names_get(&from->names, *target))));
    return text_check(&into->names.text);
}

llscope_error *depths_assume(struct depths *depths, const llscope_assumptions *assumptions) {
    SCOPED(free_assumptions) llscope_assumptions copy = {0};
    FOR_EACH (assumption, assumptions->list)
        if (assumption->kind <= ASSUME_TARGETS)
            TRY(copy_assumption(&copy, assumptions, assumption));
    llscope_assumptions old = depths->assumptions;
    depths->assumptions = copy;
    copy = old;
    depths->revision++;
    return NULL;
}

static bool is_assumed_target(const llscope_assumptions *assumptions, const char *symbol) {
    name_id name = names_find(&assumptions->names, symbol);
    for (uint32_t i = 0; name && i < assumptions->list.count; i++)
        FOR_EACH (target, assumptions->list.items[i].targets)
            if (*target == name)
                return true;
    return false;
}

// An importer whose address leads to other code is not linked by the name.
static bool is_awaited(const struct depths *depths, const struct linkage *linkage,
                       const struct tracked_unit *tracked, const char *symbol) {
    FOR_LINKS(link, linkage_named(linkage, symbol, ROLE_IMPORT)) {
        const struct tracked_unit *importer = link->function.tracked;
        if (!depths_are_known(depths, importer))
            continue;
        const struct image *holder =
            linkage_object_at(linkage, 0, linkage_address_of(link->function));
        if (!holder || holder->unit == tracked->unit->header.number)
            return true;
    }
    return is_assumed_target(&depths->assumptions, symbol);
}

void depths_notice(struct depths *depths, const struct linkage *linkage,
                   const struct tracked_unit *tracked) {
    if (!depths->scratch)
        return;
    FOR_EACH (link, tracked->links) {
        if (linkage_offers(linkage, link) &&
            is_awaited(depths, linkage, tracked, live_symbol(link->function))) {
            depths->revision++;
            return;
        }
    }
}

// The members as units of their own numbering, which borrow all their tables.
struct part {
    struct depths *depths;
    ARRAY(struct unit) units;
    struct recording recording;
    struct program_code code;
    struct writer writer;
};

static void part_free(struct part *part) {
    writer_free(&part->writer);
    part->depths->decoders = part->code.decoders;
    part->code.decoders = (struct decoders){0};
    code_free(&part->code);
    array_free(&part->recording.units);
    array_free(&part->units);
}

// As find_jit_names does for a whole session.
static llscope_error *name_row(struct jit_names *names, const struct recording *recording,
                               struct live_function named, uint64_t key) {
    const struct unit_function *function = &named.tracked->unit->functions.items[named.row];
    if (named.tracked->has_stubs && is_exported_definition(function))
        return PUSH(names->behind_stubs, key);
    if (!(function->flags & FUNCTION_AT_ADDRESS))
        return NULL;
    uint64_t address = linkage_address_of(named);
    struct image *holder = images_find(&recording->images, address);
    char room[ADDRESS_NAME_BYTES];
    const char *name = name_of_address(&recording->images,
                                       holder ? image_locate(holder, address) : (struct located){0},
                                       address, room);
    TRY(map_put(&names->by_row, key, names_intern(&names->symbols, name)));
    return text_check(&names->symbols.text);
}

static llscope_error *link_part(struct part *part, struct unit_batch *batch) {
    TRY(EXTEND(part->units, batch->members.count));
    TRY(EXTEND(part->recording.units, 1));
    uint32_t sites = 0;
    FOR_EACH (unit, part->units) {
        *unit = *batch->members.items[ROW_OF(unit, part->units)]->unit;
        unit->header.number = part->recording.units.count;
        unit->header.site_base = sites;
        // Without this, a module from a file with a `main` would pass for a whole program.
        unit->header.flags &= ~(uint32_t)(UNIT_HAS_TEXT | UNIT_FROM_FILE);
        sites += unit->sites.count;
        TRY(PUSH(part->recording.units, unit));
    }
    part->recording.collect = LLSCOPE_COLLECT_FRAMES;
    part->code.units = part->recording.units.items;
    part->code.unit_count = part->recording.units.count;
    part->writer = (struct writer){&batch->depths->scratch->db, &part->recording,
                                   .code = &part->code, .ran = true};
    FOR_EACH (unit, part->units)
        for (uint32_t row = 1; row < unit->functions.count; row++)
            TRY(name_row(&part->writer.jit_names, batch->recording,
                         (struct live_function){batch->members.items[unit->header.number - 1], row},
                         PAIR_KEY(unit->header.number, row)));
    TRY(code_gather(&part->code, &part->recording));
    TRY(EXTEND(part->writer.sites_written, sites));
    return writer_link(&part->writer, &batch->bindings, &(uint64_t){0});
}

static void write_leaf(struct db *db, uint32_t function, uint64_t bytes) {
    DB_RUN(db, "INSERT OR REPLACE INTO frames (function, frame_bytes, dynamic) VALUES (?, ?, 0)",
           INT(function), INT(bytes));
}

static bool has_own_figure(const llscope_assumptions *assumptions, name_id name) {
    FOR_EACH (assumption, assumptions->list)
        if (assumption->kind == ASSUME_EXTERNAL && assumption->subject == name)
            return true;
    return false;
}

// It may be a JIT's function that the batch lacks, which `external *` must not cover.
static void write_target(struct writer *writer, const llscope_assumptions *assumptions,
                         name_id name) {
    const char *symbol = names_get(&assumptions->names, name);
    if (program_find(&writer->program, symbol) ||
        DB_NUMBER(writer->db,
                  "SELECT 1 FROM functions WHERE ?1 IN (key, symbol, name)"
                  " OR ?1 = substr(name, 1, instr(name, '(') - 1)",
                  TEXT(symbol)))
        return;
    uint32_t function = writer_other_function(writer, symbol);
    if (has_own_figure(assumptions, name))
        return;
    write_leaf(writer->db, function, 0);
    DB_RUN(writer->db,
           "INSERT INTO machine_gaps (function, cause, words) VALUES (?, 'not-loaded',"
           " 'is assumed to be a target, and no loaded module exports it')",
           INT(function));
}

static void write_tables(struct writer *writer, const struct unit_batch *batch) {
    const struct program *program = &writer->program;
    write_files(writer);
    write_code(writer);
    write_instructions(writer);
    write_frames(writer);
    write_stub_premises(writer);
    writer_find_outside(writer);
    db_fail(writer->db, writer_find_targets(writer));
    write_targets(writer);
    FOR_EACH (callee, batch->callees) {
        const struct function_depth *known = &callee->depths->functions[callee->row_there];
        if (known->has_frame)
            write_leaf(writer->db,
                       program_function_of(program, program->units[callee->unit], callee->row),
                       known->known_bytes);
    }
    const llscope_assumptions *assumptions = &batch->depths->assumptions;
    FOR_EACH (assumption, assumptions->list)
        FOR_EACH (name, assumption->targets)
            if (!assumption->observed_mark)
                write_target(writer, assumptions, *name);
}

// Results say nothing of where the addresses of functions go. That matters to an indirect call that
// is open without them, and to an external function that is assumed, since it may call back.
static bool needs_whole(const struct unit_batch *batch, const struct call_graph *graph) {
    if (batch->is_whole || !(batch->callees.count || batch->others_take_addresses))
        return false;
    bool takes_any = batch->takes_addresses || batch->others_take_addresses;
    if (graph->matched.has_externals && takes_any)
        return true;
    FOR_EACH (gap, graph->depths.gaps)
        if (gap->kind == GAP_INDIRECT && !gap->assumption && takes_any)
            return true;
    return false;
}

static llscope_error *solve(struct unit_batch *batch, struct tracked_unit *first, bool *is_solved) {
    struct db *db = &batch->depths->scratch->db;
    size_t failures = text_failures();
    SCOPED(part_free) struct part part = {batch->depths, .code.decoders = batch->depths->decoders};
    SCOPED(call_graph_free) struct call_graph graph = {db};
    TRY(batch_gather(batch, first));
    TRY(link_part(&part, batch));
    write_tables(&part.writer, batch);
    TRY(db_take_error(db));
    TRY(call_graph_compute(&graph, &batch->depths->assumptions));
    TRY(db_take_error(db));
    TRY(text_check(&part.writer.names.text));
    TRY(text_check_since(failures));
    *is_solved = !needs_whole(batch, &graph);
    return *is_solved ? batch_keep_results(batch, &part.writer, &graph) : NULL;
}

// Its statements stay prepared, and each batch's rows are rolled back. A table that a batch made
// would be rolled back too, and SQLite would then read the whole schema again.
static llscope_error *open_scratch(struct depths *depths) {
    TRY(profile_create(NULL, false, &depths->scratch));
    struct db *db = &depths->scratch->db;
    db_script(db, "PRAGMA journal_mode = MEMORY");
    assumptions_make_tables(db);
    return db_take_error(db);
}

static llscope_error *try_batch(struct unit_batch setting, struct tracked_unit *first,
                                bool *is_solved) {
    SCOPED(batch_free) struct unit_batch batch = setting;
    struct db *db = &batch.depths->scratch->db;
    DB_RUN(db, "BEGIN");
    TRY(solve(&batch, first, is_solved));
    DB_RUN(db, "ROLLBACK");
    return db_take_error(db);
}

llscope_error *depths_find(struct depths *depths, const struct linkage *linkage,
                           const struct recording *recording, struct tracked_unit *tracked) {
    if (depths_are_known(depths, tracked))
        return NULL;
    llscope_error *error = depths->scratch ? NULL : open_scratch(depths);
    for (bool is_solved = false, is_whole = false; !error && !is_solved; is_whole = true)
        error = try_batch((struct unit_batch){depths, linkage, recording, is_whole}, tracked,
                          &is_solved);
    if (error) {
        llscope_profile_close(depths->scratch);
        depths->scratch = NULL;
        depths->revision++;
    }
    return error;
}
