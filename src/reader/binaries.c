// Takes in objects, archives and programs that have not run, with any units that they have.
#include "reader/reader.h"

#include "base/file.h"
#include "binary/embedded/linked.h"
#include "binary/symbolize/sections.h"
#include "bridge/object_tables.h"
#include "machine/dynamic.h"
#include "machine/libraries.h"
#include "machine/size_tables.h"

#include <elf.h>

struct intake {
    struct reader *reader;
    const char *path;
    bool is_built;
    llscope_error *error;
};

static void close_file(struct code_file **file) {
    code_file_destroy(*file);
}

#define SCOPED_FILE SCOPED(close_file)

static llscope_error *not_elf(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "not an ELF file or an archive of them, or damaged");
}

static llscope_error *check_code(const struct code_file *file) {
    SCOPED_MAP struct map sizes = {0};
    if (file->sections.count < 2)
        return error_new(LLSCOPE_ERROR_INPUT,
                         "it has no table of sections, so its functions cannot "
                         "be found; give the file from before it was stripped");
    return size_tables_read(file, &sizes);
}

// Objects have not been linked, so they are linked by name, as files are.
static llscope_error *add_parcels(struct reader *reader, struct slice rest, index_array *units) {
    for (struct parcel parcel; rest.length;) {
        TRY(parcel_take(&rest, &parcel));
        struct unit *unit = NULL;
        if (parcel.kept_function)
            continue;
        TRY(reader_adopt_unit(reader, parcel, &unit));
        TRY(PUSH(*units, unit->header.number));
        FOR_ROWS (function, unit->functions)
            if (function->flags & FUNCTION_DISCARDED)
                function->flags ^= FUNCTION_DEFINED | FUNCTION_DISCARDED;
    }
    return NULL;
}

static llscope_error *add_object(struct intake *intake, struct slice member,
                                 bridge_object *object) {
    struct recording *recording = &intake->reader->recording;
    SCOPED_FILE struct code_file *file = NULL;
    TRY(object ? code_file_open(object, intake->path, &file) : not_elf());
    TRY(check_code(file));
    TRY(PUSH(recording->given, {.is_member = member.bytes}));
    struct given_file *given = &LAST(recording->given);
    struct slice bytes = bridge_object_describe(object).bytes;
    text_add(&given->name, intake->path);
    if (member.bytes)
        text_printf(&given->name, "(%.*s)", (int)member.length, member.bytes);
    text_append(&given->bytes, bytes.bytes, bytes.length);
    if (given->name.failed || given->bytes.failed) {
        given_file_free(&recording->given.items[--recording->given.count]);
        return error_no_memory();
    }
    FOR_EACH (section, file->sections) {
        if (!equal(section->name, PARCEL_SECTION))
            continue;
        intake->is_built = true;
        TRY(add_parcels(intake->reader, section->bytes, &given->units));
    }
    return NULL;
}

// An archive may also hold bitcode, or Rust's metadata.
static void take_member(void *user, struct slice name, bridge_object *object) {
    struct intake *intake = user;
    if (object && !intake->error)
        intake->error = add_object(intake, name, object);
    else
        bridge_object_destroy(object);
}

// All the linked files are taken for the parts of one process. `*image` is NULL when it has that.
static llscope_error *map_file(struct reader *reader, const char *given, struct image **image) {
    struct processes *processes = &reader->recording.processes;
    bool is_first = !processes->list.count;
    if (is_first)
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
    TRY(reader_add_file(reader, 0, record.bytes, record.length, image));
    FOR_EACH (mapping, processes->list.items[0].mappings)
        if (equal(mapping->image->path, path))
            *image = mapping->image;
    return NULL;
}

static bool has_library(const struct recording *recording, const char *name) {
    FOR_EACH (mapping, recording->processes.list.items[0].mappings)
        if (equal(path_last_part(mapping->image->path), name))
            return true;
    return false;
}

static llscope_error *add_needed(struct reader *reader, const struct code_file *file,
                                 const struct code_file *program) {
    struct recording *recording = &reader->recording;
    const char *name = NULL;
    for (uint32_t position = 0; (name = dynamic_next_string(file, DT_NEEDED, &position));) {
        SCOPED_TEXT struct text path = {0};
        struct image *image = NULL;
        if (has_library(recording, name))
            continue;
        TRY(library_find(file, program, name, &path));
        if (path.length)
            TRY(error_about(path.bytes, map_file(reader, path.bytes, &image)));
        else
            text_append(&recording->missing_libraries, name, strlen(name) + 1);
    }
    return text_check(&recording->missing_libraries);
}

// The loader takes the libraries breadth first, which is the order in which they are searched.
static llscope_error *add_linked(struct intake *intake, bridge_object *object) {
    struct reader *reader = intake->reader;
    struct recording *recording = &reader->recording;
    SCOPED_FILE struct code_file *program = NULL;
    SCOPED_FREE char *path = realpath(intake->path, NULL);
    TRY(code_file_open(object, path ? path : intake->path, &program));
    TRY(check_code(program));
    struct image *image = NULL;
    TRY(map_file(reader, intake->path, &image));
    TRY(PUSH(recording->given, {.image = image}));
    text_add(&LAST(recording->given).name, intake->path);
    TRY(text_check(&LAST(recording->given).name));
    intake->is_built = code_section_named(program, PARCEL_SECTION);
    uint32_t at = recording->processes.list.items[0].mappings.count;
    TRY(add_needed(reader, program, program));
    for (; at < recording->processes.list.items[0].mappings.count; at++) {
        const struct image *library = recording->processes.list.items[0].mappings.items[at].image;
        SCOPED_FILE struct code_file *file = NULL;
        bridge_object *opened = image_open_object(library);
        TRY(opened ? code_file_open(opened, library->path, &file) : NULL);
        TRY(file ? add_needed(reader, file, program) : NULL);
    }
    return NULL;
}

llscope_error *reader_add_binary(struct reader *reader, const char *path, bool *is_built) {
    SCOPED_TEXT struct text bytes = {0};
    TRY(file_read(path, &bytes));
    if (starts_with(text_string(&bytes), "BC\xc0\xde"))
        return error_new(LLSCOPE_ERROR_INPUT, "it was compiled for LTO, and has no code yet; give "
                                              "the program that it is linked into");
    struct intake intake = {reader, path};
    uint32_t before = reader->recording.given.count;
    bridge_object *object =
        bridge_object_from_bytes((struct slice){text_string(&bytes), bytes.length});
    if (object && bridge_object_describe(object).relocatable)
        intake.error = add_object(&intake, (struct slice){0}, object);
    else if (object)
        intake.error = add_linked(&intake, object);
    else if (!bridge_archive_members(path, take_member, &intake) ||
             reader->recording.given.count == before)
        error_keep_first(&intake.error, not_elf());
    *is_built = intake.is_built;
    return intake.error;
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
