#include "compiler/measure/pass_times.h"

#include "bridge/dwarf.h"

struct owned_times {
    llscope_pass_times times; // first, so that it finds the rest
    struct text names;        // a copy of the unit's, so its ids are offsets here
    ARRAY(char *) demangled;
    ARRAY(llscope_pass_time) passes, functions, pairs;
    ARRAY(llscope_pass_span) spans;
    ARRAY(const void *) pointers;
};

void llscope_pass_times_destroy(llscope_pass_times *times) {
    struct owned_times *owned = (struct owned_times *)times;
    if (!owned)
        return;
    FOR_EACH (name, owned->demangled)
        free(*name);
    text_free(&owned->names);
    array_free(&owned->demangled);
    array_free(&owned->passes);
    array_free(&owned->functions);
    array_free(&owned->pairs);
    array_free(&owned->spans);
    array_free(&owned->pointers);
    free(owned);
}

static const char *name_of(const struct owned_times *owned, name_id name) {
    return text_string(&owned->names) + name;
}

// `known` leads from a symbol to its row, counted from 1.
static llscope_error *find_function(struct owned_times *owned, struct map *known, name_id symbol,
                                    llscope_pass_time **function) {
    if (owned->functions.count && LAST(owned->functions).symbol == name_of(owned, symbol)) {
        *function = &LAST(owned->functions);
        return NULL;
    }
    uint64_t *row = map_slot(known, symbol);
    if (!row)
        return error_no_memory();
    if (!*row) {
        const char *name = name_of(owned, symbol);
        TRY(PUSH(owned->functions, {.symbol = name, .function = name}));
        *row = owned->functions.count;
        if (name[0] == '_') {
            TRY(PUSH(owned->demangled, NULL));
            if ((LAST(owned->demangled) = bridge_demangle(name)))
                LAST(owned->functions).function = LAST(owned->demangled);
        }
    }
    *function = &owned->functions.items[*row - 1];
    return NULL;
}

static llscope_error *add_row(struct owned_times *owned, struct map *known,
                              const struct unit_pass *pass) {
    llscope_pass_time row = {name_of(owned, pass->name), .self_ns = pass->self_ns,
                             .total_ns = pass->total_ns, .runs = pass->runs, .phase = pass->phase};
    if ((row.has_changes = unit_pass_tells_changes(pass))) {
        row.changed_runs = pass->changed_runs;
        row.unchanged_ns = pass->unchanged_ns;
    }
    if ((row.has_instructions = unit_pass_is_counted(pass)))
        row.instructions = pass->instructions;
    if (!pass->function)
        return PUSH(owned->passes, row);
    llscope_pass_time *function = NULL;
    TRY(find_function(owned, known, pass->function, &function));
    // Passes nest, so a function's time is the sum of their self times.
    function->total_ns = function->self_ns += row.self_ns;
    function->runs += row.runs;
    function->changed_runs += row.changed_runs;
    function->unchanged_ns += row.unchanged_ns;
    function->instructions += row.instructions;
    function->has_changes |= row.has_changes;
    function->has_instructions |= row.has_instructions;
    row.symbol = function->symbol;
    row.function = function->function;
    return PUSH(owned->pairs, row);
}

static llscope_error *add_span(struct owned_times *owned, struct map *known,
                               const struct unit *unit, const struct unit_span *span) {
    const struct unit_pass *pass = &unit->passes.items[span->pass];
    llscope_pass_time *function = &(llscope_pass_time){0};
    if (span->function)
        TRY(find_function(owned, known, span->function, &function));
    return PUSH(owned->spans,
                {name_of(owned, pass->name), function->symbol, function->function, span->start_ns,
                 span->duration_ns, pass->phase, span->depth, span->thread});
}

// The room has been reserved, so earlier lists stay where they are.
static const void *list(struct owned_times *owned, const void *rows, size_t count, size_t size) {
    const void **first = owned->pointers.items + owned->pointers.count;
    for (size_t i = 0; i < count; i++)
        first[i] = (const char *)rows + i * size;
    owned->pointers.count += (uint32_t)count;
    return (const void *)first;
}
#define LIST(owned, table)                                                                         \
    list(owned, (owned)->table.items, (owned)->table.count, sizeof *(owned)->table.items)

static llscope_error *fill(struct owned_times *owned, const struct unit *unit) {
    text_append(&owned->names, unit->names.text.bytes, unit->names.text.length);
    TRY(text_check(&owned->names));
    size_t pairs = 0;
    FOR_ROWS (pass, unit->passes)
        pairs += pass->function != 0;
    TRY(array_reserve(&owned->pairs, sizeof *owned->pairs.items, pairs));
    TRY(array_reserve(&owned->passes, sizeof *owned->passes.items, unit->passes.count - pairs));
    SCOPED_MAP struct map known = {0};
    FOR_ROWS (pass, unit->passes)
        TRY(add_row(owned, &known, pass));
    FOR_ROWS (span, unit->spans)
        TRY(add_span(owned, &known, unit, span));
    TRY(array_reserve(&owned->pointers, sizeof(void *),
                      (size_t)unit->passes.count + owned->functions.count + owned->spans.count));
    const struct unit_header *header = &unit->header;
    owned->times = (llscope_pass_times){
        sizeof owned->times,
        name_of(owned, header->name),
        header->optimize_ns + header->codegen_ns + header->host_ns,
        header->optimize_ns,
        header->codegen_ns,
        header->host_ns,
        .pass_count = owned->passes.count,
        .function_count = owned->functions.count,
        .pair_count = owned->pairs.count,
        .timeline_count = owned->spans.count,
        .incomplete = !!(header->flags & UNIT_CODEGEN_UNTIMED),
        .waited_ns = header->waited_ns,
    };
    owned->times.passes = (const llscope_pass_time *const *)LIST(owned, passes);
    owned->times.functions = (const llscope_pass_time *const *)LIST(owned, functions);
    owned->times.pairs = (const llscope_pass_time *const *)LIST(owned, pairs);
    owned->times.timeline = (const llscope_pass_span *const *)LIST(owned, spans);
    return NULL;
}

llscope_error *pass_times_from_unit(const struct unit *unit, llscope_pass_times **times) {
    TRY(unit_check(unit));
    struct owned_times *owned = calloc(1, sizeof *owned);
    if (!owned)
        return error_no_memory();
    llscope_error *error = fill(owned, unit);
    if (error)
        llscope_pass_times_destroy(&owned->times);
    else
        *times = &owned->times;
    return error;
}

static void add_rows(struct pass_timer *timer, const llscope_pass_time *const *rows, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const llscope_pass_time *row = rows[i];
        uint32_t sum = pass_timer_row(timer, row->pass, row->phase, row->symbol);
        struct unit_pass more = {row->self_ns,
                                 row->total_ns,
                                 row->unchanged_ns,
                                 row->runs,
                                 row->changed_runs,
                                 row->instructions,
                                 .flags = (row->has_changes ? 0U : PASS_CHANGES_UNKNOWN) |
                                          (row->has_instructions ? 0U : PASS_UNCOUNTED)};
        unit_pass_add(&timer->unit->passes.items[sum], &more);
    }
}

llscope_error *pass_times_add(struct pass_timer *timer, const llscope_pass_times *times) {
    REQUIRE(times && times->size == sizeof *times);
    struct unit *unit = timer->unit;
    if (!unit->header.name)
        unit->header.name = names_intern(&unit->names, times->module);
    unit->header.optimize_ns += times->optimize_ns;
    unit->header.codegen_ns += times->codegen_ns;
    unit->header.host_ns += times->host_ns;
    unit->header.waited_ns += times->waited_ns;
    unit->header.flags |= times->incomplete ? UNIT_CODEGEN_UNTIMED : 0U;
    add_rows(timer, times->passes, times->pass_count);
    add_rows(timer, times->pairs, times->pair_count);
    for (size_t i = 0; (timer->details & LLSCOPE_PASSES_TIMELINE) && i < times->timeline_count;
         i++) {
        const llscope_pass_span *span = times->timeline[i];
        (void)UNIT_ADD(unit, spans,
                       {span->start_ns, span->duration_ns,
                        pass_timer_row(timer, span->pass, span->phase, NULL),
                        names_intern(&unit->names, span->symbol), span->depth, span->thread});
    }
    return unit_check(unit);
}

llscope_error *pass_details_check(uint32_t details) {
    if (details & ~(uint32_t)(LLSCOPE_PASSES_INSTRUCTIONS | LLSCOPE_PASSES_TIMELINE))
        return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown flags in details: 0x%x", details);
    return NULL;
}
