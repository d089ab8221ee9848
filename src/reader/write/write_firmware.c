// What a firmware image shows of its handlers and tasks. It is stored for every image, so that a
// saved profile can still be asked for them, and be told of other calls that create tasks.
#include "reader/write/follower.h"

#include "machine/firmware.h"

static llscope_error *write_entry(struct follower *follower, struct code_input *input,
                                  const struct firmware_entry *entry) {
    SCOPED_ARRAY struct callees callees = {0};
    const struct procedure *procedure = NULL;
    if (entry->is_code) {
        TRY(procedure_at(&input->procedures, entry->address, &procedure));
        TRY(follower_callees_of(follower, (struct destination){input, entry->address}, 0,
                                &callees));
    }
    if (!callees.functions.count)
        TRY(PUSH(callees.functions, 0));
    FOR_EACH (function, callees.functions)
        DB_RUN(follower->writer->db,
               "INSERT INTO image_entries (kind, number, address, function, returns)"
               " VALUES (?, ?, ?, ?, ?)",
               TEXT(entry->kind), INT(entry->number), INT(entry->address), INT_OR_NULL(*function),
               INT_IF(procedure, procedure && (procedure->returns || procedure->gaps.count)));
    return NULL;
}

static llscope_error *write_image(struct follower *follower, struct code_input *input) {
    const struct code_file *file = input->procedures.file;
    SCOPED(firmware_free) struct firmware firmware = {0};
    TRY(firmware_read(file, &firmware));
    follower->has_image = true;
    DB_RUN(follower->writer->db,
           "INSERT INTO images (name, word_bytes, vector_table, stack_bytes) VALUES (?, ?, ?, ?)",
           TEXT(file->name), INT(file->word_bytes),
           INT_IF(firmware.has_vector_table, firmware.vector_table),
           INT_OR_NULL(firmware.stack_bytes));
    FOR_EACH (entry, firmware.entries)
        TRY(write_entry(follower, input, entry));
    return NULL;
}

static void write_processor(struct writer *writer, const struct code_input *input) {
    const struct code_file *file = input ? input->procedures.file : NULL;
    struct processor_facts facts = file ? firmware_processor(file) : (struct processor_facts){0};
    if (facts.family)
        DB_RUN(writer->db,
               "INSERT OR IGNORE INTO processors (family, uses_fpu, secure) VALUES (?, ?, ?)",
               TEXT(facts.family), INT(facts.uses_fpu), INT(facts.secure));
}

// An archive is read only as far as its code leads, and newlib names these only in its data.
static llscope_error *reach_locale(struct follower *follower) {
    static const char *const names[] = {"__ascii_mbtowc", "__ascii_wctomb"};
    SCOPED_ARRAY struct callees callees = {0};
    bool has_members = false;
    FOR_EACH (input, follower->scope->objects)
        has_members |= (*input)->role == INPUT_MEMBER;
    for (size_t i = 0; has_members && i < LENGTH(names); i++) {
        struct destination destination = {0};
        TRY(bind_from_object(follower->code, follower->scope, names[i], &destination));
        if (destination.input)
            TRY(follower_callees_of(follower, destination, 0, &callees));
    }
    return NULL;
}

llscope_error *write_firmware(struct follower *follower) {
    TRY(reach_locale(follower));
    FOR_EACH (input, follower->scope->objects)
        if ((*input)->units.count || follower_wants_whole(follower, *input))
            write_processor(follower->writer, *input);
    FOR_EACH (input, follower->scope->linked) {
        const struct code_file *file = (*input)->procedures.file;
        if (!file || !(*input)->given)
            continue;
        write_processor(follower->writer, *input);
        if (firmware_is_image(file))
            TRY(write_image(follower, *input));
    }
    return NULL;
}

static bool passes_function(const struct code_file *file, const struct watched_call *call,
                            unsigned position) {
    return (call->known >> position & 1) && code_function_at(file, call->arguments[position]);
}

static llscope_error *write_argument(const struct caller *caller, const struct watched_call *call,
                                     unsigned position) {
    const struct code_file *file = caller->input->procedures.file;
    SCOPED_ARRAY struct callees passed = {0};
    if (passes_function(file, call, position))
        TRY(follower_callees_of(caller->follower,
                                (struct destination){caller->input, call->arguments[position]}, 0,
                                &passed));
    if (!passed.functions.count)
        TRY(PUSH(passed.functions, 0));
    FOR_EACH (function, passed.functions)
        DB_RUN(caller->follower->writer->db,
               "INSERT INTO call_arguments (caller, address, path, position, value, function)"
               " VALUES (?, ?, ?, ?, ?, ?)",
               INT(caller->function), INT(shown_address(file, call->address)),
               INT(call - caller->procedure->watched.items), INT(position + 1),
               INT_IF(call->known >> position & 1, call->arguments[position]),
               INT_OR_NULL(*function));
    return NULL;
}

llscope_error *write_call_arguments(const struct caller *caller) {
    if (!caller->procedure)
        return NULL;
    SCOPED_MAP struct map wanted = {0}; // by 1 + a call's address
    FOR_EACH (call, caller->procedure->watched)
        for (unsigned position = 0; position < WATCHED_ARGUMENTS; position++)
            if (passes_function(caller->input->procedures.file, call, position))
                TRY(map_put(&wanted, call->address + 1, true));
    FOR_EACH (call, caller->procedure->watched)
        for (unsigned position = 0;
             position < WATCHED_ARGUMENTS && map_get(&wanted, call->address + 1); position++)
            TRY(write_argument(caller, call, position));
    return NULL;
}
