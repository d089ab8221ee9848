// A function's frame, what is not understood in its machine code, and what is taken for granted.
#include "reader/write/follower.h"

// A gap has a line if only one statement of assembly can be its cause.
static uint32_t assembly_location(const struct caller *caller) {
    uint32_t location = 0;
    uint32_t count = 0;
    for (uint32_t row = caller->first_site; caller->unit && row < caller->end_site; row++) {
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
    uint32_t location = assembly_location(caller);
    if (is_new && !caller->unit)
        TRY(write_prebuilt_location(caller, address, &location));
    if (is_new)
        DB_RUN(caller->follower->writer->db,
               "INSERT INTO machine_gaps (function, address, location, cause, words)"
               " VALUES (?, ?, ?, ?, ?)",
               INT(caller->function), INT_IF(caller->procedure, shown), INT_OR_NULL(location),
               TEXT(cause), TEXT(words));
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

llscope_error *write_gaps(const struct caller *caller) {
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

void write_frame(const struct caller *caller, struct db_value llvm_bytes, bool is_known) {
    const struct procedure *procedure = caller->procedure;
    const struct unit_frame *layout = caller->layout ? caller->layout : &(struct unit_frame){0};
    bool has_parts = caller->layout;
    uint64_t red_zone = procedure && caller->input->procedures.file->set->red_zone_bytes
                            ? caller->frame_bytes - procedure->lowest_pointer
                            : 0;
    DB_RUN(caller->follower->writer->db,
           "INSERT INTO frames (function, llvm_bytes, frame_bytes, dynamic, return_bytes,"
           " saved_bytes, local_bytes, spill_bytes, outgoing_bytes, realign_bytes,"
           " red_zone_bytes, process_stack_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
           " ON CONFLICT DO UPDATE SET"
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
