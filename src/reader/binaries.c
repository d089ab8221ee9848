// Takes the units out of objects, archives and programs that have not run.
#include "reader/reader.h"

#include "base/file.h"
#include "binary/embedded/linked.h"
#include "binary/symbolize/sections.h"

struct scan {
    struct reader *reader;
    bool is_linked, is_built;
    llscope_error *error;
};

static void note_object(void *user, bridge_object *object, struct slice member,
                        unsigned pointer_bytes, bool little_endian) {
    (void)member, (void)pointer_bytes, (void)little_endian;
    ((struct scan *)user)->is_linked = !bridge_object_describe(object).relocatable;
}

// Objects have not been linked, so they are linked by name, as files are.
static llscope_error *add_parcels(struct reader *reader, struct slice rest) {
    for (struct parcel parcel; rest.length;) {
        TRY(parcel_take(&rest, &parcel));
        struct unit *unit = NULL;
        if (parcel.kept_function)
            continue;
        TRY(reader_adopt_unit(reader, parcel, &unit));
        FOR_ROWS (function, unit->functions)
            if (function->flags & FUNCTION_DISCARDED)
                function->flags ^= FUNCTION_DEFINED | FUNCTION_DISCARDED;
    }
    return NULL;
}

static void take_section(void *user, const struct bridge_section *section) {
    struct scan *scan = user;
    scan->is_built = true;
    if (!scan->is_linked && !scan->error)
        scan->error = add_parcels(scan->reader, section->bytes);
}

// All the linked files are taken for the parts of one process.
static llscope_error *add_linked(struct reader *reader, const char *given, bool is_first) {
    struct processes *processes = &reader->recording.processes;
    if (!processes->list.count)
        TRY(processes_add(processes, 0, (const char[sizeof(struct process_record) + 1]){0},
                          sizeof(struct process_record) + 1));
    SCOPED_FREE char *path = realpath(given, NULL);
    if (!path)
        return error_from_errno("cannot open");
    SCOPED_TEXT struct text record = {0};
    text_append(&record, &(struct library_record){.executable = is_first},
                sizeof(struct library_record));
    text_append(&record, path, strlen(path) + 1);
    TRY(text_check(&record));
    struct image *image = NULL;
    TRY(reader_add_file(reader, 0, record.bytes, record.length, &image));
    SCOPED_TEXT struct text libraries = {0};
    if (image && image->units.count)
        TRY(linked_find_libraries(image, &libraries));
    for (size_t at = 0; at < libraries.length; at += strlen(libraries.bytes + at) + 1)
        TRY(error_about(libraries.bytes + at, add_linked(reader, libraries.bytes + at, false)));
    return NULL;
}

llscope_error *reader_add_binary(struct reader *reader, const char *path, bool *is_built) {
    SCOPED_TEXT struct text bytes = {0};
    TRY(file_read(path, &bytes));
    if (starts_with(text_string(&bytes), "BC\xc0\xde"))
        return error_new(LLSCOPE_ERROR_INPUT, "it was compiled for LTO, and has no code yet; give "
                                              "the program that it is linked into");
    struct scan scan = {reader};
    bridge_read_binary((struct slice){text_string(&bytes), bytes.length},
                       (const char *[]){PARCEL_SECTION, PARCEL_SECTION},
                       (struct bridge_binary_reader){&scan, note_object, take_section});
    if (scan.is_built && scan.is_linked && !scan.error)
        scan.error = add_linked(scan.reader, path, !scan.reader->recording.processes.list.count);
    *is_built = scan.is_built;
    return scan.error;
}

static llscope_error *adopt_units(struct reader *reader, bridge_object *object) {
    SCOPED_ARRAY section_list sections = {0};
    TRY(sections_read(object, &sections));
    const struct bridge_section_header *section = sections_named(&sections, PARCEL_SECTION);
    if (!section)
        return error_new(LLSCOPE_ERROR_INPUT, "the linker left out the " PARCEL_SECTION " section");
    struct parcel parcel;
    for (struct slice rest = section->bytes; rest.length;) {
        TRY(parcel_take(&rest, &parcel));
        struct unit *unit = NULL;
        if (!parcel.kept_function)
            TRY(reader_adopt_unit(reader, parcel, &unit));
    }
    return NULL;
}

llscope_error *reader_expect_program(struct reader *reader, const char *executable) {
    bridge_object *object = object_open(executable);
    if (!object)
        return error_new(LLSCOPE_ERROR_INPUT, "%s: it is not a program", executable);
    reader->recording.of_one_program = true;
    llscope_error *error = adopt_units(reader, object);
    bridge_object_destroy(object);
    return error;
}
