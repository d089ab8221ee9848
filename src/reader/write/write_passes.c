// Pass times: by module, pass, function and pair, and the timeline.
#include "reader/write/writer.h"

struct function_sum {
    name_id symbol;
    uint64_t self_ns, runs, unchanged_ns, spread_ns;
    int64_t instructions;
    bool tells_changes, counted;
};

// A pass on a function, by their numbers within the unit.
struct pair {
    uint32_t function, pass, row;
};

typedef ARRAY(struct pair) pair_list;

struct pass_writer {
    struct writer *writer;
    uint64_t origin_ns;
    uint32_t last_pass, last_function; // ids; a unit's functions follow on from the last
    struct names local_keys;           // of all units' static functions, once some unit needs them
    const struct unit *unit;
    struct map pass_ids, function_numbers;
    ARRAY(struct function_sum) functions;
    ARRAY(uint64_t) spreads; // by row
    uint32_t passes_before;
    pair_list pairs;
};

static uint64_t pass_key(const struct unit_pass *pass) {
    return PAIR_KEY(pass->phase + 1UL, pass->name);
}

// `*number` counts from 1 within the unit.
static llscope_error *find_function(struct pass_writer *out, name_id symbol, uint32_t *number) {
    *number = (uint32_t)map_get(&out->function_numbers, symbol);
    if (*number)
        return NULL;
    TRY(PUSH(out->functions, {symbol}));
    *number = out->functions.count;
    return map_put(&out->function_numbers, symbol, *number);
}

static struct db_value spread_of(const struct pass_writer *out, uint32_t row) {
    return row < out->spreads.count ? INT(out->spreads.items[row]) : INT_IF(false, 0);
}

static llscope_error *write_pass(struct pass_writer *out, uint32_t row) {
    static const char *const phases[] = {"optimize", "analysis", "codegen", "host"};
    const struct unit *unit = out->unit;
    const struct unit_pass *pass = &unit->passes.items[row];
    TRY(map_put(&out->pass_ids, pass_key(pass), ++out->last_pass));
    BULK_ADD(&out->writer->bulk, BULK_PASSES, INT(out->last_pass), INT(unit->header.number),
             TEXT(unit_name(unit, pass->name)), TEXT(phases[pass->phase % LENGTH(phases)]),
             INT(pass->self_ns), INT(pass->total_ns), INT(pass->runs),
             INT_IF(unit_pass_tells_changes(pass), pass->changed_runs),
             INT_IF(unit_pass_tells_changes(pass), pass->unchanged_ns),
             INT_IF(unit_pass_is_counted(pass), pass->instructions), spread_of(out, row));
    return NULL;
}

static llscope_error *add_pair(struct pass_writer *out, uint32_t row) {
    const struct unit_pass *pass = &out->unit->passes.items[row];
    uint32_t number = 0;
    TRY(find_function(out, pass->function, &number));
    struct function_sum *sum = &out->functions.items[number - 1];
    if (!pass->name) {
        sum->spread_ns = (uint64_t)spread_of(out, row).integer;
        return NULL;
    }
    sum->self_ns += pass->self_ns;
    sum->runs += pass->runs;
    sum->unchanged_ns += unit_pass_tells_changes(pass) ? pass->unchanged_ns : 0;
    sum->instructions += unit_pass_is_counted(pass) ? pass->instructions : 0;
    sum->tells_changes |= unit_pass_tells_changes(pass);
    sum->counted |= unit_pass_is_counted(pass);
    uint32_t id = (uint32_t)map_get(&out->pass_ids, pass_key(pass));
    return PUSH(out->pairs, {number, id ? id - out->passes_before : 0, row});
}

static uint32_t number_in(const struct pair *pair, bool of_function) {
    return of_function ? pair->function : pair->pass;
}

// There may be millions, so they are counted into place. Pairs with the same number keep their
// order.
static llscope_error *sort_pairs(pair_list *pairs, bool by_function, uint32_t most) {
    SCOPED_ARRAY index_array starts = {0};
    SCOPED_ARRAY pair_list sorted = {0};
    TRY(EXTEND(starts, most + 2UL));
    TRY(EXTEND(sorted, pairs->count));
    FOR_EACH (pair, *pairs)
        starts.items[number_in(pair, by_function) + 1]++;
    for (uint32_t number = 1; number <= most; number++)
        starts.items[number] += starts.items[number - 1];
    FOR_EACH (pair, *pairs)
        sorted.items[starts.items[number_in(pair, by_function)]++] = *pair;
    pair_list unsorted = *pairs;
    *pairs = sorted;
    sorted = unsorted;
    return NULL;
}

static llscope_error *write_pairs(struct pass_writer *out) {
    TRY(sort_pairs(&out->pairs, false, out->last_pass - out->passes_before));
    TRY(sort_pairs(&out->pairs, true, out->functions.count));
    FOR_EACH (pair, out->pairs) {
        struct unit_pass sum = out->unit->passes.items[pair->row];
        while (pair < &LAST(out->pairs) && pair[1].function == pair->function &&
               pair[1].pass == pair->pass)
            unit_pass_add(&sum, &out->unit->passes.items[(++pair)->row]);
        bool tells_changes = unit_pass_tells_changes(&sum);
        BULK_ADD(&out->writer->bulk, BULK_PASS_PAIRS, INT(out->last_function + pair->function),
                 INT(pair->pass ? out->passes_before + pair->pass : 0), INT(sum.self_ns),
                 INT(sum.runs), INT(sum.total_ns - sum.self_ns),
                 INT_IF(tells_changes, sum.changed_runs),
                 INT_IF(tells_changes, sum.self_ns - sum.unchanged_ns),
                 INT_IF(unit_pass_is_counted(&sum), sum.instructions), spread_of(out, pair->row));
    }
    return NULL;
}

static llscope_error *write_span(struct pass_writer *out, const struct unit_span *span) {
    uint32_t number = 0;
    if (span->function)
        TRY(find_function(out, span->function, &number));
    BULK_ADD(&out->writer->bulk, BULK_PASS_SPANS,
             INT(map_get(&out->pass_ids, pass_key(&out->unit->passes.items[span->pass]))),
             INT_IF(number, out->last_function + number), INT(span->thread), INT(span->depth),
             INT(span->start_ns - out->origin_ns), INT(span->duration_ns));
    return NULL;
}

static void spell_local_key(const struct writer *writer, struct text *key, const struct unit *unit,
                            name_id symbol) {
    text_clear(key);
    text_printf(key, "%s:%s", writer_module_name(writer, unit), unit_name(unit, symbol));
}

// Times that a host added come without their module's functions. The JIT's unit of the same name
// says which of them are static.
static name_id key_of(struct pass_writer *out, name_id symbol) {
    struct writer *writer = out->writer;
    if (out->unit->functions.count > 1)
        return writer_key(writer, out->unit, unit_name(out->unit, symbol));
    SCOPED_TEXT struct text key = {0};
    if (!out->local_keys.text.length) {
        names_intern(&out->local_keys, ":");
        FOR_UNITS (unit, &writer->program) {
            FOR_ROWS (function, unit->functions) {
                spell_local_key(writer, &key, unit, function->symbol);
                if (function->flags & FUNCTION_LOCAL)
                    names_intern(&out->local_keys, text_string(&key));
            }
        }
    }
    spell_local_key(writer, &key, out->unit, symbol);
    db_fail(writer->db, text_check(key.failed ? &key : &out->local_keys.text));
    return names_find(&out->local_keys, text_string(&key))
               ? names_intern(&writer->names, text_string(&key))
               : writer_key(writer, out->unit, unit_name(out->unit, symbol));
}

static void write_function(struct pass_writer *out, const struct function_sum *sum) {
    struct writer *writer = out->writer;
    const struct unit *unit = out->unit;
    const char *symbol = unit_name(unit, sum->symbol);
    name_id key = key_of(out, sum->symbol);
    out->last_function++;
    // The symbol comes first, so that it can be a part of the key.
    struct db_value stored_symbol = writer_text(writer, symbol);
    struct db_value stored_key = writer_text(writer, names_get(&writer->names, key));
    BULK_ADD(&writer->bulk, BULK_PASS_FUNCTIONS, INT(out->last_function), INT(unit->header.number),
             stored_key, stored_symbol, writer_text(writer, writer_demangle(writer, symbol)),
             INT_OR_NULL(writer_function_in(writer, unit->header.number, symbol)),
             INT(sum->self_ns), INT(sum->runs), INT_IF(sum->tells_changes, sum->unchanged_ns),
             INT_IF(sum->counted, sum->instructions), INT_IF(out->spreads.count, sum->spread_ns));
}

static llscope_error *write_unit(struct pass_writer *out) {
    const struct unit *unit = out->unit;
    const struct unit_header *header = &unit->header;
    if (header->host_ns || header->optimize_ns || header->codegen_ns)
        BULK_ADD(&out->writer->bulk, BULK_PASS_MODULES, INT(header->number), INT(header->host_ns),
                 INT(MAX_OF(header->repeats, 1)), INT_IF(header->repeats, header->spread_ns),
                 INT_IF(!header->repeats, header->waited_ns));
    TRY(EXTEND(out->spreads, header->repeats ? unit->passes.count : 0));
    FOR_ROWS (spread, unit->spreads)
        if (spread->pass < out->spreads.count)
            out->spreads.items[spread->pass] = spread->ns;
    FOR_ROWS (pass, unit->passes)
        TRY((pass->function ? add_pair : write_pass)(out, ROW_OF(pass, unit->passes)));
    TRY(write_pairs(out));
    FOR_ROWS (span, unit->spans)
        TRY(write_span(out, span));
    FOR_EACH (sum, out->functions)
        write_function(out, sum);
    return NULL;
}

void write_passes(struct writer *writer) {
    struct pass_writer out = {writer, UINT64_MAX};
    FOR_UNITS (unit, &writer->program)
        FOR_ROWS (span, unit->spans)
            out.origin_ns = MIN_OF(out.origin_ns, span->start_ns);
    FOR_UNITS (unit, &writer->program) {
        out.unit = unit;
        out.passes_before = out.last_pass;
        db_fail(writer->db, write_unit(&out));
        map_free(&out.pass_ids);
        map_free(&out.function_numbers);
        array_free(&out.functions);
        array_free(&out.spreads);
        array_free(&out.pairs);
    }
    names_free(&out.local_keys);
}
