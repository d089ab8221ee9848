// The rows of a function that is only known as machine code.
#include "reader/write/follower.h"

#include "binary/embedded/linked.h"
#include "binary/unit_code.h"
#include "machine/size_tables.h"

static llscope_error *size_from_tables(struct follower *follower, struct destination destination,
                                       uint64_t *size) {
    const struct code_file *file = destination.input->procedures.file;
    bool is_read = map_get(&follower->sizes, KEY(destination.input));
    struct map *sizes = NULL;
    TRY(follower_map_of(&follower->sizes, destination.input, &sizes));
    // Damage in a file that was given has been reported.
    llscope_error *error = is_read ? NULL : size_tables_read(file, sizes);
    if (llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY)
        return error;
    llscope_error_destroy(error);
    *size = map_get(sizes, MAX_OF(without_mode(file, destination.address) + 1, 1));
    return NULL;
}

// A call of an ifunc goes to one of the functions that its resolver can return.
static llscope_error *write_ifunc(struct caller *caller) {
    const struct procedure *resolver = caller->procedure;
    struct callees callees = {0};
    caller->procedure = NULL;
    write_frame(caller, INT_IF(false, 0), true);
    llscope_error *error = NULL;
    for (uint64_t bits = resolver->gaps.count ? 0 : resolver->result_bits; bits && !error;
         bits &= bits - 1)
        error = follower_callees_at(caller->follower, caller->input,
                                    resolver->mentioned.items[__builtin_ctzll(bits)], &callees);
    error = error ? error : write_tail_calls(caller->follower, caller->function, &callees);
    array_free(&callees.functions);
    if (!error && (resolver->gaps.count || !resolver->result_bits))
        DB_RUN(caller->follower->writer->db,
               "INSERT INTO machine_calls (caller, depth, tail, address) VALUES (?, 0, 1, ?)",
               INT(caller->function),
               INT(shown_address(caller->input->procedures.file, resolver->entry)));
    return error;
}

// An archive's functions that are only called through pointers need rows too, to be named as
// targets.
static llscope_error *reach_mentioned(const struct caller *caller) {
    struct follower *follower = caller->follower;
    SCOPED_ARRAY struct callees callees = {0};
    FOR_EACH (address, caller->procedure->mentioned) {
        const struct code_import *import = code_import_at(caller->input->procedures.file, *address);
        struct destination destination = {caller->input, *address};
        if (import)
            TRY(bind_import(follower->code, follower->scope, caller->input, import, &destination));
        if (destination.input &&
            code_is_instruction(destination.input->procedures.file, destination.address))
            TRY(follower_callees_of(follower, destination, 0, &callees));
    }
    return NULL;
}

llscope_error *write_rival(const struct caller *caller, const char *name) {
    struct destination rival = bind_rival(caller->follower->scope, name);
    SCOPED_ARRAY struct callees callees = {0};
    if (rival.input)
        TRY(follower_callees_of(caller->follower, rival, 0, &callees));
    return write_tail_calls(caller->follower, caller->function, &callees);
}

// Assumptions may name a function by any of its symbols, such as a handler's weak alias.
static void write_other_names(const struct caller *caller, const struct code_file *file,
                              uint64_t address) {
    struct writer *writer = caller->follower->writer;
    for (const struct code_symbol *symbol = code_function_at(file, address);
         symbol && symbol < file->symbols.items + file->symbols.count && symbol->address == address;
         symbol++)
        if (symbol->kind == SYMBOL_FUNCTION && !program_find(&writer->program, symbol->name))
            DB_RUN(writer->db,
                   "INSERT INTO aliases (symbol, function) SELECT ?1, id FROM functions"
                   " WHERE id = ?2 AND symbol != ?1",
                   TEXT(symbol->name), INT(caller->function));
}

static llscope_error *describe_prebuilt(const struct caller *caller, struct destination destination,
                                        const struct code_symbol *symbol) {
    struct follower *follower = caller->follower;
    const struct code_file *file = destination.input->procedures.file;
    bool starts_up =
        symbol && is_start_up_code(symbol->name) && code_section_named(file, ".dynamic");
    DB_RUN(follower->writer->db,
           "UPDATE functions SET prebuilt_in = ?, system = ? WHERE id = ? AND module ISNULL",
           TEXT(file->name), INT(starts_up || !follower_wants_whole(follower, destination.input)),
           INT(caller->function));
    for (const struct code_symbol *alias = symbol;
         input_is_of_jit(destination.input) && alias &&
         alias < file->symbols.items + file->symbols.count && alias->address == destination.address;
         alias++)
        TRY(map_put(&follower->writer->jit_functions,
                    image_function_key(destination.input->image, alias->name), caller->function));
    if (follower->has_image || file->relocatable)
        write_other_names(caller, file, destination.address);
    TRY(map_put(&follower->described, caller->function, true));
    return write_prebuilt_line(caller);
}

llscope_error *write_prebuilt(struct caller *caller, struct destination destination) {
    struct follower *follower = caller->follower;
    const struct code_file *file = destination.input->procedures.file;
    const struct code_symbol *symbol = code_function_at(file, destination.address);
    if (!map_get(&follower->described, caller->function))
        TRY(describe_prebuilt(caller, destination, symbol));
    // It only runs once the stack is corrupt, and reaches much of the C library on its way to
    // abort.
    if (symbol && equal(symbol->name, "__stack_chk_fail") &&
        !follower_wants_whole(follower, destination.input) && caller->procedure) {
        caller->frame_bytes = caller->procedure->frame_bytes;
        write_frame(caller, INT_IF(false, 0), true);
        return write_premise(follower, caller->function, "the stack protector finds nothing wrong");
    }
    if (destination.is_ifunc && caller->procedure)
        return write_ifunc(caller);
    uint64_t size = 0;
    TRY(size_from_tables(follower, destination, &size));
    caller->frame_bytes = MAX_OF(
        caller->procedure ? frame_bytes_of(file, caller->procedure, NULL) : 0, size ? size - 1 : 0);
    write_frame(caller, INT_IF(size, size - 1), caller->procedure || size);
    if (symbol && symbol->weak && file->relocatable)
        TRY(write_rival(caller, symbol->name));
    if (caller->procedure && destination.input->role == INPUT_MEMBER)
        TRY(reach_mentioned(caller));
    TRY(write_gaps(caller));
    return write_calls(caller);
}
