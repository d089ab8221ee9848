// Frames, and what is not understood in the machine code, for every function that a scope reaches.
#include "reader/write/follower.h"

#include "binary/unit_code.h"
#include "machine/size_tables.h"

// One function's rows in a unit.
struct rows {
    uint32_t first_site, end_site, first_call, end_call;
};

struct framing {
    struct follower follower;
    ARRAY(struct rows) rows; // by function
};

static void framing_free(struct framing *framing) {
    follower_free(&framing->follower);
    array_free(&framing->rows);
}

static void extend_range(uint32_t *first, uint32_t *end, uint32_t row) {
    *first = *first ? *first : row;
    *end = row + 1;
}

// NULL for a function that the linker would drop.
static struct rows *rows_of(struct framing *framing, const struct unit *unit, uint32_t row) {
    const struct program *program = &framing->follower.writer->program;
    return row && program_keeps(program, unit, row)
               ? &framing->rows.items[program_function_of(program, unit, row)]
               : NULL;
}

static void index_unit(struct framing *framing, const struct unit *unit) {
    struct writer *writer = framing->follower.writer;
    struct rows *rows = NULL;
    FOR_ROWS (site, unit->sites)
        if ((rows = rows_of(framing, unit, unit_function_of(unit, site->instruction))))
            extend_range(&rows->first_site, &rows->end_site, ROW_OF(site, unit->sites));
    FOR_ROWS (call, unit->machine_calls)
        if ((rows = rows_of(framing, unit, call->function)))
            extend_range(&rows->first_call, &rows->end_call, ROW_OF(call, unit->machine_calls));
    FOR_ROWS (slot, unit->slots)
        if ((rows = rows_of(framing, unit, unit->frames.items[slot->frame].function)))
            DB_RUN(writer->db,
                   "INSERT INTO frame_locals (function, name, offset, bytes) VALUES (?, ?, ?, ?)",
                   INT(rows - framing->rows.items), TEXT_OR_NULL(unit_name(unit, slot->name)),
                   INT_OR_NULL(slot->offset), INT(slot->bytes));
}

// A gap has a line if only one statement of assembly can be its cause.
static uint32_t assembly_location(const struct caller *caller) {
    uint32_t location = 0;
    uint32_t count = 0;
    for (uint32_t row = caller->first_site; row < caller->end_site; row++) {
        const struct unit_site *site = &caller->unit->sites.items[row];
        count += site->kind == SITE_ASSEMBLY;
        if (site->kind == SITE_ASSEMBLY)
            location = caller->unit->instructions.items[site->instruction].location;
    }
    return count == 1 ? writer_location(caller->follower->writer, caller->unit, location) : 0;
}

static llscope_error *write_gap(const struct caller *caller, uint64_t address, const char *cause,
                                const char *words) {
    uint64_t shown = caller->procedure ? shown_address(caller->input->procedures.file, address) : 0;
    bool is_new = false;
    TRY(follower_is_new(caller->follower, (uint64_t[]){caller->function, shown, KEY(cause)},
                        3 * sizeof(uint64_t), &is_new));
    if (is_new)
        DB_RUN(caller->follower->writer->db,
               "INSERT INTO machine_gaps (function, address, location, cause, words)"
               " VALUES (?, ?, ?, ?, ?)",
               INT(caller->function), INT_IF(caller->procedure, shown),
               INT_OR_NULL(assembly_location(caller)), TEXT(cause), TEXT(words));
    return NULL;
}

static llscope_error *write_premises(const struct caller *caller) {
    struct follower *follower = caller->follower;
    const struct unit *unit = caller->unit;
    SCOPED_TEXT struct text text = {0};
    FOR_EACH (table, caller->procedure->assumed_tables) {
        text_clear(&text);
        text_printf(&text, "indexes stay within the table %s", (*table)->name);
        TRY(text_check(&text));
        TRY(write_premise(follower, caller->function, text.bytes));
    }
    if (caller->input->procedures.file->has_probes)
        TRY(write_premise(follower, caller->function,
                          "the probes' calls into llscope's runtime take no stack"));
    const struct code_input *host =
        unit ? map_get_pointer(&follower->scope->hosts, unit->header.number) : NULL;
    bool is_blind = host && (!host->procedures.file || !host->procedures.file->has_symbol_table);
    return is_blind && caller->procedure->calls.count
               ? write_premise(
                     follower, caller->function,
                     "calls go to the functions that they name, since the file is stripped")
               : NULL;
}

static llscope_error *write_gaps(const struct caller *caller) {
    const struct procedure *procedure = caller->procedure;
    const struct unit *unit = caller->unit;
    // WebAssembly's calls use no memory, so LLVM's layout is all that there is to its stack.
    if (!procedure && unit && starts_with(unit_name(unit, unit->header.triple), "wasm"))
        return write_premise(caller->follower, caller->function,
                             "LLVM's figures for the shadow stack are right (they are not proven)");
    if (!procedure)
        return write_gap(caller, 0, code_gap_name(CODE_NOT_DECODED),
                         code_gap_words(CODE_NOT_DECODED));
    FOR_EACH (gap, procedure->gaps)
        TRY(write_gap(caller, gap->address, code_gap_name(gap->cause), code_gap_words(gap->cause)));
    bool has_alloca = false;
    for (uint32_t row = caller->first_site; row < caller->end_site; row++)
        has_alloca |= unit->sites.items[row].kind == SITE_GROWTH;
    if (procedure->grows && has_alloca &&
        (unit->functions.items[caller->layout->function].flags & FUNCTION_HAS_ASSEMBLY))
        TRY(write_gap(caller, procedure->first_growth, "unexplained-growth",
                      "has a frame that its assembly may grow"));
    return write_premises(caller);
}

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

static void write_frame(const struct caller *caller, struct db_value llvm_bytes, bool is_known) {
    const struct procedure *procedure = caller->procedure;
    const struct unit_frame *layout = caller->layout ? caller->layout : &(struct unit_frame){0};
    bool has_parts = caller->layout;
    uint64_t red_zone = procedure && caller->input->procedures.file->set->red_zone_bytes
                            ? caller->frame_bytes - procedure->lowest_pointer
                            : 0;
    DB_RUN(caller->follower->writer->db,
           "INSERT INTO frames (function, llvm_bytes, frame_bytes, dynamic, return_bytes,"
           " saved_bytes, local_bytes, spill_bytes, outgoing_bytes, realign_bytes,"
           " red_zone_bytes, process_stack_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON "
           "CONFLICT DO UPDATE SET"
           " frame_bytes = max(frame_bytes, excluded.frame_bytes),"
           " dynamic = max(dynamic, excluded.dynamic)",
           INT(caller->function), llvm_bytes, INT_IF(is_known, caller->frame_bytes),
           INT(procedure ? procedure->grows : layout->dynamic),
           INT_IF(has_parts, layout->return_bytes), INT_IF(has_parts, layout->saved_bytes),
           INT_IF(has_parts, layout->local_bytes), INT_IF(has_parts, layout->spill_bytes),
           INT_IF(has_parts, layout->outgoing_bytes), INT_IF(has_parts, layout->realign_bytes),
           INT_IF(has_parts, red_zone),
           INT_IF(procedure, procedure ? procedure->process_stack_bytes : 0));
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

// Only the linker knows whether something else made it take the member.
static llscope_error *write_rival(const struct caller *caller, const char *name) {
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

static llscope_error *write_prebuilt(struct caller *caller, struct destination destination) {
    struct follower *follower = caller->follower;
    const struct code_file *file = destination.input->procedures.file;
    if (!map_get(&follower->described, caller->function))
        DB_RUN(follower->writer->db,
               "UPDATE functions SET prebuilt_in = ?, system = ? WHERE id = ? AND module ISNULL",
               TEXT(file->name), INT(!follower_wants_whole(follower, destination.input)),
               INT(caller->function));
    if (!map_get(&follower->described, caller->function) &&
        (follower->has_image || file->relocatable))
        write_other_names(caller, file, destination.address);
    TRY(map_put(&follower->described, caller->function, true));
    if (destination.is_ifunc && caller->procedure)
        return write_ifunc(caller);
    uint64_t size = 0;
    TRY(size_from_tables(follower, destination, &size));
    caller->frame_bytes = MAX_OF(
        caller->procedure ? frame_bytes_of(file, caller->procedure, NULL) : 0, size ? size - 1 : 0);
    write_frame(caller, INT_IF(size, size - 1), caller->procedure || size);
    const struct code_symbol *symbol = code_function_at(file, destination.address);
    if (symbol && symbol->weak && file->relocatable)
        TRY(write_rival(caller, symbol->name));
    if (caller->procedure && destination.input->role == INPUT_MEMBER)
        TRY(reach_mentioned(caller));
    TRY(write_gaps(caller));
    return write_calls(caller);
}

static llscope_error *write_function(struct framing *framing, struct reached reached) {
    const struct program *program = &framing->follower.writer->program;
    struct code_input *input = reached.destination.input;
    struct caller caller = {&framing->follower, reached.function};
    if (input && input->procedures.file->set && reached.destination.address + 1) {
        caller.input = input;
        TRY(procedure_at(&input->procedures, reached.destination.address, &caller.procedure));
        TRY(write_call_arguments(&caller));
    }
    if (reached.function >= program->functions.count ||
        !program_has_body(program, reached.function))
        return input ? write_prebuilt(&caller, reached.destination) : NULL;
    const struct program_function *linked = &program->functions.items[reached.function];
    struct rows rows = framing->rows.items[reached.function];
    if (!linked->frame)
        return NULL;
    caller.unit = linked->unit;
    caller.layout = &linked->unit->frames.items[linked->frame];
    caller.first_site = rows.first_site;
    caller.end_site = rows.end_site;
    caller.first_call = rows.first_call;
    caller.end_call = rows.end_call;
    caller.frame_bytes =
        frame_bytes_of(input ? input->procedures.file : NULL, caller.procedure, caller.layout);
    write_frame(&caller, INT(caller.layout->llvm_bytes), true);
    if ((program_facts(program, reached.function)->flags & FUNCTION_WEAK) &&
        !map_get(&framing->follower.scope->hosts, caller.unit->header.number))
        TRY(write_rival(&caller, program_symbol(program, reached.function)));
    TRY(write_gaps(&caller));
    return write_calls(&caller);
}

// A thunk or an outlined piece that every caller has taken into its own frame is no function. So
// all are walked before any is listed.
static llscope_error *reach_unit(struct follower *follower, const struct unit *unit, bool lists) {
    const struct program *program = &follower->writer->program;
    const struct code_input *host = map_get_pointer(&follower->scope->hosts, unit->header.number);
    FOR_ROWS (frame, unit->frames) {
        uint32_t function = program_function_of(program, unit, frame->function);
        if (!frame->function || !program_keeps(program, unit, frame->function))
            continue;
        struct destination home = follower_home_of(follower, function);
        const struct procedure *procedure = NULL;
        if (home.input)
            TRY(procedure_at(&home.input->procedures, home.address, &procedure));
        bool is_part =
            procedure && procedure->is_part && !program_facts(program, function)->signature;
        // Another scope's program may have kept it, and this one not.
        bool is_elsewhere = !home.input && host && host->procedures.file &&
                            host->procedures.file->set && follower->code->scopes.count > 2 &&
                            host->procedures.file->has_symbol_table && unit->code.count < 2 &&
                            !unit->header.probe_bits;
        if (lists && !is_part && !is_elsewhere)
            TRY(follower_reach(follower, function, home));
    }
    return lists ? NULL : follower_place_declarations(follower, unit);
}

static llscope_error *reach_whole(struct follower *follower, struct code_input *input, bool lists) {
    SCOPED_ARRAY address_list entries = {0};
    SCOPED_ARRAY struct callees callees = {0};
    struct code_file *file = input->procedures.file;
    if (file)
        TRY(code_list_functions(file, &entries));
    FOR_EACH (entry, entries) {
        const struct procedure *procedure = NULL;
        const struct code_symbol *symbol = code_function_at(file, *entry);
        if (input_body_at(input, *entry) || !(*entry + 1))
            continue;
        if (file->set)
            TRY(procedure_at(&input->procedures, *entry, &procedure));
        if (lists && !(procedure && procedure->is_part))
            TRY(follower_callees_of(
                follower,
                (struct destination){input, *entry, symbol && symbol->kind == SYMBOL_IFUNC}, 0,
                &callees));
    }
    return NULL;
}

static llscope_error *reach_roots(struct follower *follower, const input_list *inputs, bool lists) {
    FOR_EACH (input, *inputs) {
        FOR_EACH (number, (*input)->units)
            TRY(reach_unit(follower, follower->code->units[*number], lists));
        if (follower_wants_whole(follower, *input))
            TRY(reach_whole(follower, *input, lists));
    }
    return NULL;
}

static llscope_error *write_scope(struct framing *framing, struct link_scope *scope) {
    struct follower *follower = &framing->follower;
    TRY(follower_begin_scope(follower, scope));
    for (int lists = false; lists <= true; lists++) {
        TRY(reach_roots(follower, &scope->objects, lists));
        TRY(reach_roots(follower, &scope->linked, lists));
    }
    TRY(write_firmware(follower));
    for (uint32_t at = 0; at < follower->queue.count && !follower->writer->db->error; at++)
        TRY(write_function(framing, follower->queue.items[at]));
    return NULL;
}

static llscope_error *write_all(struct writer *writer) {
    SCOPED(framing_free) struct framing framing = {{writer, writer->code}};
    TRY(EXTEND(framing.rows, writer->program.functions.count));
    FOR_UNITS (unit, &writer->program)
        index_unit(&framing, unit);
    FOR_EACH (scope, writer->code->scopes)
        TRY(write_scope(&framing, scope));
    const struct text *missing = &writer->code->missing_libraries;
    for (size_t at = 0; at < missing->length; at += strlen(missing->bytes + at) + 1)
        writer_note(writer, "stack",
                    "The library %s was not found, so its functions are external. Give it as an "
                    "input, or set LD_LIBRARY_PATH.",
                    missing->bytes + at);
    return NULL;
}

void write_frames(struct writer *writer) {
    if (writer->recording->collect & LLSCOPE_COLLECT_FRAMES)
        db_fail(writer->db, write_all(writer));
}
