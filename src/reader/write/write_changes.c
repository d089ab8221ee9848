// A function's IR after each pass that changed it, and the reproducer of one run.
#include "reader/write/writer.h"

void write_changes(struct writer *writer) {
    FOR_UNITS (unit, &writer->program) {
        FOR_ROWS (change, unit->changes) {
            const char *symbol = unit_name(unit, change->function);
            DB_RUN(writer->db,
                   "INSERT INTO ir_versions (module, position, symbol, name, pass_name, run,"
                   " total_ns, ir) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                   INT(unit->header.number), INT(ROW_OF(change, unit->changes) - 1), TEXT(symbol),
                   TEXT(writer_demangle(writer, symbol)),
                   TEXT_OR_NULL(unit_name(unit, change->pass)), INT_OR_NULL(change->run),
                   INT_IF(change->pass, change->ns), TEXT(unit_name(unit, change->text)));
        }
        FOR_ROWS (run, unit->reproducers)
            DB_RUN(writer->db,
                   "INSERT INTO reproducers (module, pass_name, run, path, command, exact)"
                   " VALUES (?, ?, ?, ?, ?, ?)",
                   INT(unit->header.number), TEXT(unit_name(unit, run->pass)), INT(run->run),
                   TEXT(unit_name(unit, run->file)), TEXT(unit_name(unit, run->command)),
                   INT(run->is_exact));
    }
}
