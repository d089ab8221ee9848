// Medians and spreads of the pass times of several compiles of one module.
#include "format/unit/unit.h"

enum figure { SELF, TOTAL, UNCHANGED, FIGURES };

// For each row and figure, a value from each compile.
struct samples {
    struct unit *unit;
    size_t compiles;
    struct map passes, rows;
    ARRAY(uint64_t) values;
};

static void samples_free(struct samples *samples) {
    map_free(&samples->passes);
    map_free(&samples->rows);
    array_free(&samples->values);
}

static uint64_t *values_of(const struct samples *samples, uint32_t row, enum figure figure) {
    return samples->values.items + ((size_t)row * FIGURES + figure) * samples->compiles;
}

static llscope_error *key_of(struct samples *samples, const struct unit_pass *pass, uint64_t *key) {
    uint64_t *number = map_slot(&samples->passes, PAIR_KEY(pass->phase + 1UL, pass->name));
    if (!number)
        return error_no_memory();
    *number = *number ? *number : samples->passes.count;
    *key = PAIR_KEY(*number, pass->function);
    return NULL;
}

// A pass that only some compiles ran took no time in the others.
static llscope_error *find_row(struct samples *samples, struct unit_pass pass, uint32_t *row) {
    uint64_t key = 0;
    TRY(key_of(samples, &pass, &key));
    *row = (uint32_t)map_get(&samples->rows, key);
    if (!*row) {
        *row = samples->unit->passes.count;
        TRY(PUSH(samples->unit->passes, pass));
        TRY(map_put(&samples->rows, key, *row));
    }
    return EXTEND(samples->values, (*row + 1UL) * FIGURES * samples->compiles);
}

static llscope_error *add_compile(struct samples *samples, const struct unit *from,
                                  size_t compile) {
    struct names *names = &samples->unit->names;
    for (uint32_t i = 1, count = from->passes.count; i < count; i++) {
        struct unit_pass pass = from->passes.items[i];
        if (from != samples->unit) {
            pass.name = names_intern(names, unit_name(from, pass.name));
            pass.function = names_intern(names, unit_name(from, pass.function));
        }
        uint32_t row = 0;
        TRY(find_row(samples, pass, &row));
        values_of(samples, row, SELF)[compile] = pass.self_ns;
        values_of(samples, row, TOTAL)[compile] = pass.total_ns;
        values_of(samples, row, UNCHANGED)[compile] = pass.unchanged_ns;
        if (!pass.function)
            continue;
        TRY(find_row(samples, (struct unit_pass){.function = pass.function}, &row));
        values_of(samples, row, SELF)[compile] += pass.self_ns;
    }
    return NULL;
}

static int ascending(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

// Leaves the values sorted.
static uint64_t median(uint64_t *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

// Row 0 is free, so it holds the samples of the header's times.
static void settle_header(const struct samples *samples, struct unit *const *others) {
    struct unit_header *header = &samples->unit->header;
    uint64_t *walls = values_of(samples, 0, SELF);
    uint64_t *optimizing = values_of(samples, 0, TOTAL);
    uint64_t *generating = values_of(samples, 0, UNCHANGED);
    for (size_t i = 0; i < samples->compiles; i++) {
        const struct unit_header *own = i ? &others[i - 1]->header : header;
        optimizing[i] = own->optimize_ns;
        generating[i] = own->codegen_ns;
        walls[i] = own->optimize_ns + own->codegen_ns;
    }
    header->optimize_ns = median(optimizing, samples->compiles);
    header->codegen_ns = median(generating, samples->compiles);
    median(walls, samples->compiles);
    header->spread_ns = walls[samples->compiles - 1] - walls[0];
    header->repeats = (uint32_t)samples->compiles;
}

llscope_error *unit_take_medians(struct unit *unit, struct unit *const *others, size_t count) {
    SCOPED(samples_free) struct samples samples = {unit, count + 1};
    TRY(EXTEND(samples.values, FIGURES * samples.compiles));
    FOR_ROWS (pass, unit->passes) {
        uint64_t key = 0;
        TRY(key_of(&samples, pass, &key));
        TRY(map_put(&samples.rows, key, ROW_OF(pass, unit->passes)));
    }
    for (size_t i = 0; i <= count; i++)
        TRY(add_compile(&samples, i ? others[i - 1] : unit, i));
    FOR_ROWS (pass, unit->passes) {
        uint32_t row = ROW_OF(pass, unit->passes);
        uint64_t *selves = values_of(&samples, row, SELF);
        pass->self_ns = median(selves, samples.compiles);
        pass->total_ns = median(values_of(&samples, row, TOTAL), samples.compiles);
        pass->unchanged_ns = median(values_of(&samples, row, UNCHANGED), samples.compiles);
        TRY(PUSH(unit->spreads, {selves[count] - selves[0], row}));
    }
    settle_header(&samples, others);
    return unit_check(unit);
}
