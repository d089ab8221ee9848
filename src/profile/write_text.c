// What a listing needs beside the blocks: `define` lines and source files.
#include "profile/writer.h"

void write_text(struct writer *writer) {
    FOR_UNITS (unit, &writer->program) {
        FOR_ROWS (function, unit->functions) {
            uint32_t row = ROW_OF(function, unit->functions);
            if (function->definition && program_keeps(&writer->program, unit, row))
                DB_RUN(writer->db, "INSERT INTO definitions VALUES (?, ?)",
                       INT(program_function_of(&writer->program, unit, row)),
                       TEXT(unit_name(unit, function->definition)));
        }
        FOR_ROWS (source, unit->sources)
            DB_RUN(writer->db,
                   "INSERT INTO sources VALUES (?, ?)"
                   " ON CONFLICT (file) DO UPDATE SET text = NULL WHERE text != excluded.text",
                   TEXT(unit_name(unit, source->file)), TEXT(unit_name(unit, source->text)));
    }
}
