// Source lines for prebuilt code, from the debug info of the files that the user gave.
#include "reader/write/follower.h"

#include "binary/symbolize/debug_info.h"

void follower_close_lines(struct follower *follower) {
    FOR_MAP (entry, &follower->debug_infos) {
        struct debug_info *info = (struct debug_info *)(uintptr_t)entry->value;
        debug_info_close(info);
        free(info);
    }
    map_free(&follower->debug_infos);
}

// NULL where it has none. Debug info that cannot be read only costs the lines.
static llscope_error *open_lines(struct follower *follower, const struct code_input *input,
                                 struct debug_info **info) {
    const struct code_file *file = input->procedures.file;
    *info = map_get_pointer(&follower->debug_infos, KEY(input));
    if (*info || input->role == INPUT_OF_UNIT || !follower_wants_whole(follower, input) ||
        !code_section_named(file, ".debug_line"))
        return NULL;
    struct debug_info *made = calloc(1, sizeof *made);
    llscope_error *error =
        made ? map_put(&follower->debug_infos, KEY(input), KEY(made)) : error_no_memory();
    if (error) {
        free(made);
        return error;
    }
    *info = made;
    error = debug_info_open(made, file->object, NULL, (struct debug_search){0});
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
        return error;
    llscope_error_destroy(error);
    return NULL;
}

static struct bridge_address address_in(const struct code_file *file, uint64_t address) {
    const struct code_section *section = code_section_at(file, address);
    return (struct bridge_address){file->relocatable && section
                                       ? (uint64_t)(section - file->sections.items)
                                       : BRIDGE_ANY_SECTION,
                                   shown_address(file, address)};
}

static const char *name_of(const struct writer *writer, struct source_file file) {
    if (file.absolute && file_names_find(&writer->files, file.absolute))
        return file_names_get(&writer->files, file.absolute);
    const char *name = file.relative ? file.relative : file.absolute;
    // A library that was built in a deep folder names its sources by a long way up.
    while (name && starts_with(name, "../../"))
        name += strlen("../");
    return name;
}

llscope_error *write_prebuilt_line(const struct caller *caller) {
    struct debug_info *info = NULL;
    TRY(caller->procedure ? open_lines(caller->follower, caller->input, &info) : NULL);
    if (!info)
        return NULL;
    const struct code_file *file = caller->input->procedures.file;
    struct bridge_die die =
        debug_info_function(info, address_in(file, without_mode(file, caller->procedure->entry)));
    uint32_t line = 0;
    const char *name =
        die.entry ? name_of(caller->follower->writer, debug_info_declaration(info, die, &line))
                  : NULL;
    if (name)
        DB_RUN(caller->follower->writer->db,
               "UPDATE functions SET file = ?, line = ? WHERE id = ? AND module ISNULL", TEXT(name),
               INT_OR_NULL(line), INT(caller->function));
    return info->failed ? error_no_memory() : NULL;
}

static bool take_innermost(void *found, const struct debug_frame *frame) {
    *(struct debug_frame *)found = *frame;
    return false;
}

llscope_error *write_prebuilt_location(const struct caller *caller, uint64_t address,
                                       uint32_t *location) {
    struct writer *writer = caller->follower->writer;
    struct debug_info *info = NULL;
    struct debug_frame frame = {0};
    TRY(caller->procedure ? open_lines(caller->follower, caller->input, &info) : NULL);
    if (info)
        debug_info_frames(info, address_in(caller->input->procedures.file, address), take_innermost,
                          &frame);
    *location = 0;
    if (!frame.line || !name_of(writer, frame.file))
        return NULL;
    *location = MAX_OF(writer->locations_written.count, 1);
    TRY(EXTEND(writer->locations_written, *location + 1UL));
    DB_RUN(writer->db, "INSERT INTO locations (id, file, line, col, system) VALUES (?, ?, ?, ?, 0)",
           INT(*location), TEXT(name_of(writer, frame.file)), INT(frame.line),
           INT_OR_NULL(frame.column));
    return NULL;
}
