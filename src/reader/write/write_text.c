// The text that units carry beside their blocks: `define` lines, source files and omissions.
#include "reader/write/writer.h"

#include "base/file.h"

void write_source_from_disk(struct writer *writer, const char *path) {
    const struct recording *recording = writer->recording;
    if (!*path || recording->omit_sources || (path_is_system(path) && !recording->system_sources) ||
        DB_NUMBER(writer->db, "SELECT count(*) FROM sources WHERE file = ?", TEXT(path)))
        return;
    SCOPED_TEXT struct text text = {0};
    if (file_read_source(path, &text) && !text.failed)
        DB_RUN(writer->db, "INSERT INTO sources (file, text) VALUES (?, ?)", TEXT(path),
               TEXT(text_string(&text)));
}

// Every object would have the same ones, so units do not carry them.
static void write_system_headers(struct writer *writer, const struct unit *unit) {
    SCOPED_MAP struct map seen = {0};
    FOR_ROWS (location, unit->locations) {
        if (!location->system || !location->file || map_get(&seen, location->file))
            continue;
        db_fail(writer->db, map_put(&seen, location->file, true));
        SCOPED_TEXT struct text text = {0};
        if (file_read_source(unit_name(unit, location->file), &text) && !text.failed)
            DB_RUN(writer->db, "INSERT OR IGNORE INTO sources (file, text) VALUES (?, ?)",
                   TEXT(writer_file(writer, unit, location->file)), TEXT(text_string(&text)));
    }
}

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
        if (writer->recording->system_sources)
            write_system_headers(writer, unit);
        FOR_ROWS (source, unit->sources)
            DB_RUN(writer->db,
                   "INSERT INTO sources (file, text) VALUES (?, ?)"
                   " ON CONFLICT (file) DO UPDATE SET text = NULL WHERE text != excluded.text",
                   TEXT(writer_file(writer, unit, source->file)),
                   TEXT(unit_name(unit, source->text)));
    }
}
