// Starts from each scope's roots, and writes every function that they reach.
#include "reader/write/follower.h"

#include "binary/unit_code.h"

// One function's rows in a unit.
struct rows {
    uint32_t first_site, end_site, first_call, end_call;
};

struct framing {
    struct follower follower;
    ARRAY(struct rows) rows; // by function
    struct map left_out;     // inputs
};

static void framing_free(struct framing *framing) {
    follower_free(&framing->follower);
    array_free(&framing->rows);
    map_free(&framing->left_out);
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

// A run should not take seconds longer for a figure that such a library would leave unproven.
static llscope_error *is_left_out(struct framing *framing, const struct code_input *input,
                                  bool *left_out) {
    enum { MOST_CODE_BYTES = 8 << 20 };
    struct writer *writer = framing->follower.writer;
    const struct code_section *text =
        writer->ran ? code_section_named(input->procedures.file, ".text") : NULL;
    *left_out = text && text->size > MOST_CODE_BYTES;
    if (!*left_out || map_get(&framing->left_out, KEY(input)))
        return NULL;
    writer_note(writer, "stack",
                "%s has over 8 MiB of code, so its prebuilt functions are external here. `llscope "
                "stack PROGRAM` follows them.",
                input->name);
    return map_put(&framing->left_out, KEY(input), true);
}

static llscope_error *write_function(struct framing *framing, struct reached reached) {
    const struct program *program = &framing->follower.writer->program;
    struct code_input *input = reached.destination.input;
    struct caller caller = {&framing->follower, reached.function};
    bool has_ir =
        reached.function < program->functions.count && program_has_body(program, reached.function);
    bool left_out = false;
    TRY(input && !has_ir ? is_left_out(framing, input, &left_out) : NULL);
    if (left_out)
        return NULL;
    if (input && input->procedures.file->set && reached.destination.address + 1) {
        caller.input = input;
        TRY(procedure_at(&input->procedures, reached.destination.address, &caller.procedure));
        TRY(write_call_arguments(&caller));
    }
    if (!has_ir)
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
        if (!follower_wants_whole(follower, *input))
            continue;
        TRY(reach_whole(follower, *input, lists));
        // It is a part of the build whose compile time is not known.
        if (lists && !(*input)->units.count)
            DB_RUN(follower->writer->db,
                   "INSERT INTO modules (id, name, instrumented, uses_fpu)"
                   " SELECT max(coalesce(max(id), 0) + 1, ?), ?, 0, 0 FROM modules",
                   INT(follower->code->unit_count), TEXT((*input)->name));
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

llscope_error *writer_walk_units(struct writer *writer) {
    SCOPED(follower_free) struct follower follower = {writer, writer->code};
    if (!(writer->recording->collect & LLSCOPE_COLLECT_FRAMES))
        return NULL;
    FOR_EACH (scope, writer->code->scopes) {
        if (!scope->objects.count && !scope->linked.count)
            continue;
        // The walks of a later scope would come before some of this one's.
        TRY(follower_begin_scope(&follower, scope));
        TRY(reach_roots(&follower, &scope->objects, false));
        return reach_roots(&follower, &scope->linked, false);
    }
    return NULL;
}

void write_frames(struct writer *writer) {
    if (writer->recording->collect & LLSCOPE_COLLECT_FRAMES)
        db_fail(writer->db, write_all(writer));
}
