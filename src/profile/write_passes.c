#include "profile/writer.h"

struct ids {
    uint32_t passes, functions;
};

static void write_pass_function(struct writer *writer, const struct unit *unit, name_id symbol,
                                uint32_t id) {
    const char *name = unit_name(unit, symbol);
    name_id key = writer_key(writer, unit, name);
    // This may move the writer's names, so it comes before the key is looked at.
    const char *demangled = writer_demangle(writer, name);
    DB_RUN(writer->db, "INSERT INTO pass_functions VALUES (?, ?, ?, ?, ?)", INT(id),
           INT(unit->header.number), TEXT(names_get(&writer->names, key)), TEXT(name),
           TEXT(demangled));
}

static llscope_error *write_unit_passes(struct writer *writer, const struct unit *unit,
                                        struct ids *last) {
    static const char *const phases[] = {"optimize", "analysis", "codegen"};
    SCOPED_MAP struct map passes = {0};
    SCOPED_MAP struct map functions = {0};
    FOR_ROWS (pass, unit->passes) {
        uint64_t key = PAIR_KEY(pass->phase + 1UL, pass->name);
        struct db_value changed = INT_IF(pass->phase == PHASE_OPTIMIZE, pass->changed_runs);
        if (!pass->function) {
            TRY(map_put(&passes, key, ++last->passes));
            DB_RUN(writer->db, "INSERT INTO passes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   INT(last->passes), INT(unit->header.number), TEXT(unit_name(unit, pass->name)),
                   TEXT(phases[pass->phase % LENGTH(phases)]), INT(pass->self_ns),
                   INT(pass->total_ns), INT(pass->runs), changed);
            continue;
        }
        if (!map_get(&functions, pass->function)) {
            TRY(map_put(&functions, pass->function, ++last->functions));
            write_pass_function(writer, unit, pass->function, last->functions);
        }
        DB_RUN(writer->db, "INSERT INTO pass_pairs VALUES (?, ?, ?, ?, ?, ?)",
               INT(map_get(&passes, key)), INT(map_get(&functions, pass->function)),
               INT(pass->self_ns), INT(pass->total_ns), INT(pass->runs), changed);
    }
    return NULL;
}

void write_passes(struct writer *writer) {
    struct ids last = {0};
    FOR_UNITS (unit, &writer->program)
        db_fail(writer->db, write_unit_passes(writer, unit, &last));
}
