// Units and the reader know a file by its absolute path, and the tables by its name.
#include "reader/write/writer.h"

const char *writer_file(const struct writer *writer, const struct unit *unit, name_id path) {
    return file_names_get(&writer->files, unit_name(unit, path));
}

const char *writer_module_name(const struct writer *writer, const struct unit *unit) {
    const struct unit_file *own = unit_own_file(unit);
    return own ? writer_file(writer, unit, own->path) : unit_name(unit, unit->header.name);
}

static llscope_error *name_files(struct writer *writer) {
    FOR_UNITS (unit, &writer->program)
        FOR_ROWS (file, unit->files)
            TRY(file_names_add(&writer->files, unit_name(unit, file->path),
                               unit_name(unit, file->spelling)));
    return file_names_settle(&writer->files);
}

void write_files(struct writer *writer) {
    const struct names *names = &writer->files.names;
    db_fail(writer->db, name_files(writer));
    FOR_EACH (file, writer->files.files)
        DB_RUN(writer->db, "INSERT INTO files (name, path, spelling) VALUES (?, ?, ?)",
               TEXT(names_get(names, file->name)), TEXT(names_get(names, file->path)),
               TEXT(names_get(names, file->spelling)));
}

// Machine code's debug info may have a path that is relative, or that options changed. It may fit
// several files.
static void list_recorded_paths(struct writer *writer) {
    FOR_UNITS (unit, &writer->program)
        FOR_ROWS (file, unit->files)
            DB_RUN(writer->db,
                   "INSERT OR IGNORE INTO recorded (path, module, name)"
                   " VALUES (?1, ?3, ?4), (?2, ?3, ?4)",
                   TEXT(unit_name(unit, file->recorded)), TEXT(unit_name(unit, file->spelling)),
                   INT(unit->header.number), TEXT(writer_file(writer, unit, file->path)));
}

// The name to show for the `file` of a row of `table`. A path that is not known must not pass for
// the name of one that is.
#define NAME_OF(table, module, function)                                                           \
    "coalesce((SELECT name FROM files WHERE path = " table ".file),"                               \
    " (SELECT min(r.name) FROM recorded r WHERE path = " table ".file"                             \
    "  AND coalesce(r.module = " module ", 1) HAVING count(DISTINCT r.name) = 1),"                 \
    " (SELECT min(r.name) FROM recorded r WHERE path = " table ".file"                             \
    "  AND (r.name, " table "." function ", line)"                                                 \
    "   IN (SELECT file, function_name, line FROM locations) HAVING count(DISTINCT r.name) = 1),"  \
    " iif(" table ".file IN (SELECT name FROM files), '…/', '') || " table ".file)"

#define FRAME_MODULE                                                                               \
    "iif(library NOTNULL, 0, (SELECT f.module FROM functions f WHERE f.id = function))"
#define FRAME_FILE NAME_OF("trace_frames", FRAME_MODULE, "name")
#define OBJECT_FILE NAME_OF("objects", "NULL", "function_name")

static const char renames[] =
    "UPDATE trace_frames SET file = " FRAME_FILE " WHERE file NOTNULL;"
    "UPDATE objects SET file = " OBJECT_FILE " WHERE file NOTNULL;"
    "INSERT OR IGNORE INTO sources (file, text)"
    " SELECT name, text FROM sources JOIN files ON path = file;"
    "DELETE FROM sources WHERE file IN (SELECT path FROM files WHERE path != name);"
    "DROP TABLE recorded";

void write_file_names_of_run(struct writer *writer) {
    db_script(writer->db, "CREATE TEMP TABLE recorded (path, module, name,"
                          " PRIMARY KEY (path, module, name)) WITHOUT ROWID");
    list_recorded_paths(writer);
    db_script(writer->db, renames);
}
