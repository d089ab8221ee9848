// The front end's time, by header and by template.
#include "reader/write/writer.h"

void write_frontend(struct writer *writer) {
    FOR_UNITS (unit, &writer->program) {
        FOR_ROWS (part, unit->frontend_parts) {
            if (part->kind == FRONTEND_HEADER)
                DB_RUN(writer->db,
                       "INSERT INTO headers (module, file, includer, self_ns, total_ns, count)"
                       " VALUES (?, ?, ?, ?, ?, ?)",
                       INT(unit->header.number), TEXT(writer_file(writer, unit, part->name)),
                       TEXT(writer_file(writer, unit, part->includer)), INT(part->self_ns),
                       INT(part->total_ns), INT(part->count));
            else
                DB_RUN(writer->db,
                       "INSERT INTO templates (module, name, self_ns, total_ns, count)"
                       " VALUES (?, ?, ?, ?, ?)",
                       INT(unit->header.number), TEXT(unit_name(unit, part->name)),
                       INT(part->self_ns), INT(part->total_ns), INT(part->count));
        }
    }
}
