// The text that units carry beside their blocks: `define` lines, source files and omissions.
#include "reader/write/writer.h"

void write_text(struct writer *writer) {
    FOR_UNITS (unit, &writer->program) {
        FOR_ROWS (function, unit->functions) {
            uint32_t row = ROW_OF(function, unit->functions);
            if (function->definition && program_keeps(&writer->program, unit, row))
                DB_RUN(writer->db, "INSERT INTO definitions (function, ir) VALUES (?, ?)",
                       INT(program_function_of(&writer->program, unit, row)),
                       TEXT(unit_name(unit, function->definition)));
        }
        FOR_ROWS (omission, unit->omissions)
            writer_note(
                writer, "memory", "%s: the accesses of %s are not recorded, as in %s.",
                writer_module_name(writer, unit), unit_name(unit, omission->what),
                writer_demangle(writer,
                                unit_name(unit, unit->functions.items[omission->function].symbol)));
        if (writer->recording->omit_sources)
            continue;
        FOR_ROWS (source, unit->sources)
            DB_RUN(writer->db,
                   "INSERT INTO sources (file, text) VALUES (?, ?)"
                   " ON CONFLICT (file) DO UPDATE SET text = NULL WHERE text != excluded.text",
                   TEXT(writer_file(writer, unit, source->file)),
                   TEXT(unit_name(unit, source->text)));
    }
}
