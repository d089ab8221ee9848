// Frames, and the machine code's calls.
#include "reader/write/writer.h"

// One function's rows. Both tables list a function's rows together.
struct rows {
    uint32_t first_site, end_site, first_call, end_call;
};

struct caller {
    struct writer *writer;
    const struct unit *unit;
    uint32_t function;
    struct rows rows;
    ARRAY(struct unit_machine_call) calls;
};

static void write_call(const struct caller *caller, uint32_t callee, uint32_t site,
                       struct unit_machine_call call) {
    struct writer *writer = caller->writer;
    const struct unit *unit = caller->unit;
    if (site && !call.location)
        call.location = unit->instructions.items[unit->sites.items[site].instruction].location;
    DB_RUN(writer->db,
           "INSERT INTO machine_calls (caller, callee, site, location, depth, tail)"
           " VALUES (?, ?, ?, ?, ?, ?)",
           INT(caller->function), INT_OR_NULL(program_function_of(&writer->program, unit, callee)),
           INT_OR_NULL(writer_site(writer, unit, site)),
           INT_OR_NULL(writer_location(writer, unit, call.location)), INT(call.depth),
           INT(call.kind == MACHINE_TAIL_CALL));
}

// The line and column, or 0.
static uint64_t spot_of(const struct unit *unit, uint32_t location) {
    const struct unit_location *place = &unit->locations.items[location];
    return place->line ? PAIR_KEY(place->line, place->column) : 0;
}

static uint64_t site_spot(const struct unit *unit, uint32_t site) {
    return spot_of(unit, unit->instructions.items[unit->sites.items[site].instruction].location);
}

// For finding the IR's call behind a machine call: by callee and spot, or by callee alone.
static uint64_t site_key(uint32_t callee, uint64_t spot) {
    return ((spot >> 32) * 4093 + (uint32_t)spot) << 32 ^ (callee + 1UL);
}

enum { CALLED = 1, ADDRESSED = 2 };

// The machine code does not say which of the IR's indirect calls each of its own is. Where the
// source places tell, each site gets its own depth, and otherwise the deepest of them all.
static llscope_error *write_register_calls(const struct caller *caller, const struct map *sites,
                                           const struct map *uses) {
    const struct unit *unit = caller->unit;
    SCOPED_MAP struct map depths = {0}; // 1 + the depth, by 1 + the spot; tail calls have none
    struct unit_machine_call deepest = {.kind = MACHINE_TAIL_CALL};
    bool any = false;
    bool all_have_places = true;
    FOR_EACH (item, caller->calls) {
        struct unit_machine_call call = *item;
        any |= !call.callee;
        if (call.callee || call.kind != MACHINE_CALL)
            continue;
        deepest =
            (struct unit_machine_call){MAX_OF(deepest.depth, call.depth), .kind = MACHINE_CALL};
        uint64_t spot = spot_of(unit, call.location);
        all_have_places &= spot && map_get(sites, site_key(0, spot));
        TRY(map_put(&depths, spot + 1, MAX_OF(map_get(&depths, spot + 1), call.depth + 1)));
    }
    bool explained = false;
    for (uint32_t row = caller->rows.first_site; any && row < caller->rows.end_site; row++) {
        const struct unit_site *site = &unit->sites.items[row];
        uint64_t spot = site_spot(unit, row);
        // A direct call goes through a register when its target is far, or to save bytes.
        bool in_register = site->kind == SITE_CALL && map_get(uses, site->callee) != CALLED;
        if (site->kind == SITE_INDIRECT_CALL || in_register) {
            uint64_t depth = map_get(&depths, spot + 1);
            struct unit_machine_call own = {depth ? depth - 1 : 0,
                                            .kind = depth ? MACHINE_CALL : MACHINE_TAIL_CALL};
            write_call(caller, site->callee, row,
                       all_have_places && spot && !in_register ? own : deepest);
            explained = true;
        }
    }
    FOR_EACH (call, caller->calls) {
        if (any && call->kind == MACHINE_HELPER_ADDRESS) {
            write_call(caller, call->callee, 0, deepest);
            explained = true;
        }
    }
    if (any && !explained)
        write_call(caller, 0, 0, deepest);
    return NULL;
}

static llscope_error *write_calls(const struct caller *caller) {
    const struct unit *unit = caller->unit;
    SCOPED_MAP struct map sites = {0};
    SCOPED_MAP struct map uses = {0};
    for (uint32_t row = caller->rows.end_site; row-- > caller->rows.first_site;) {
        const struct unit_site *site = &unit->sites.items[row];
        if (site->kind > SITE_INDIRECT_CALL)
            continue;
        TRY(map_put(&sites, site_key(site->callee, 0), row));
        TRY(map_put(&sites, site_key(site->callee, site_spot(unit, row)), row));
    }
    FOR_EACH (item, caller->calls) {
        struct unit_machine_call call = *item;
        bool calls = call.kind <= MACHINE_TAIL_CALL;
        if (!call.callee)
            continue;
        TRY(map_put(&uses, call.callee,
                    map_get(&uses, call.callee) | (calls ? CALLED : ADDRESSED)));
        uint64_t site = map_get(&sites, site_key(call.callee, spot_of(unit, call.location)));
        if (calls)
            write_call(caller, call.callee, (uint32_t)site, call);
    }
    return write_register_calls(caller, &sites, &uses);
}

static bool is_outlined_with_register_call(const struct unit *unit, const struct rows *all,
                                           uint32_t function) {
    if (!starts_with(unit_name(unit, unit->functions.items[function].symbol), OUTLINED_PREFIX))
        return false;
    for (uint32_t row = all[function].first_call; row < all[function].end_call; row++)
        if (!unit->machine_calls.items[row].callee)
            return true;
    return false;
}

// Only the caller's IR can explain an outlined call through a register, so the caller takes such a
// function's calls back.
static llscope_error *gather_calls(struct caller *caller, const struct rows *all) {
    const struct unit *unit = caller->unit;
    const struct program *program = &caller->writer->program;
    for (uint32_t row = caller->rows.first_call; row < caller->rows.end_call; row++) {
        struct unit_machine_call call = unit->machine_calls.items[row];
        if (!is_outlined_with_register_call(unit, all, call.callee)) {
            TRY(PUSH(caller->calls, call));
            continue;
        }
        uint32_t frame =
            program->functions.items[program_function_of(program, unit, call.callee)].frame;
        for (uint32_t at = all[call.callee].first_call; at < all[call.callee].end_call; at++) {
            struct unit_machine_call inner = unit->machine_calls.items[at];
            TRY(PUSH(caller->calls,
                     {call.depth + unit->frames.items[frame].frame_bytes, call.function,
                      inner.callee, inner.kind == MACHINE_TAIL_CALL ? MACHINE_CALL : inner.kind}));
        }
    }
    return NULL;
}

static void extend_range(uint32_t *first, uint32_t *end, uint32_t row) {
    *first = *first ? *first : row;
    *end = row + 1;
}

static void write_frame(struct writer *writer, const struct unit *unit,
                        const struct unit_frame *frame, uint32_t function) {
    bool seen = !(unit->header.flags & (UNIT_FOREIGN | UNIT_UNKNOWN_TARGET));
    DB_RUN(writer->db,
           "INSERT INTO frames (function, llvm_bytes, frame_bytes, dynamic, return_bytes,"
           " saved_bytes, local_bytes, spill_bytes, outgoing_bytes, realign_bytes,"
           " red_zone_bytes) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           INT(function), INT_IF(seen || !frame->dynamic, frame->llvm_bytes),
           INT_IF(seen, frame->frame_bytes), INT(frame->dynamic), INT_IF(seen, frame->return_bytes),
           INT_IF(seen, frame->saved_bytes), INT_IF(seen, frame->local_bytes),
           INT_IF(seen, frame->spill_bytes), INT_IF(seen, frame->outgoing_bytes),
           INT_IF(seen, frame->realign_bytes), INT_IF(seen, frame->red_zone_bytes));
}

// The function whose frame this row is, or 0 when the linker would drop it.
static uint32_t owner_of(const struct program *program, const struct unit *unit, uint32_t frame) {
    uint32_t function = program_function_of(program, unit, unit->frames.items[frame].function);
    const struct program_function *linked = &program->functions.items[function];
    return linked->unit == unit && linked->frame == frame ? function : 0;
}

static llscope_error *write_unit_frames(struct writer *writer, const struct unit *unit) {
    SCOPED_ARRAY ARRAY(struct rows) by_function = {0};
    TRY(EXTEND(by_function, unit->functions.count));
    FOR_ROWS (site, unit->sites) {
        struct rows *rows = &by_function.items[unit_function_of(unit, site->instruction)];
        extend_range(&rows->first_site, &rows->end_site, ROW_OF(site, unit->sites));
    }
    FOR_ROWS (call, unit->machine_calls) {
        struct rows *rows = &by_function.items[call->function];
        extend_range(&rows->first_call, &rows->end_call, ROW_OF(call, unit->machine_calls));
    }
    FOR_ROWS (frame, unit->frames) {
        uint32_t function = owner_of(&writer->program, unit, ROW_OF(frame, unit->frames));
        if (!function)
            continue;
        write_frame(writer, unit, frame, function);
        struct caller caller = {writer, unit, function, by_function.items[frame->function]};
        llscope_error *error = gather_calls(&caller, by_function.items);
        if (!error)
            error = write_calls(&caller);
        array_free(&caller.calls);
        TRY(error);
    }
    FOR_ROWS (slot, unit->slots)
        if (owner_of(&writer->program, unit, slot->frame))
            DB_RUN(writer->db,
                   "INSERT INTO frame_locals (function, name, offset, bytes) VALUES (?, ?, ?, ?)",
                   INT(owner_of(&writer->program, unit, slot->frame)),
                   TEXT_OR_NULL(unit_name(unit, slot->name)), INT_OR_NULL(slot->offset),
                   INT(slot->bytes));
    return NULL;
}

void write_frames(struct writer *writer) {
    FOR_UNITS (unit, &writer->program)
        db_fail(writer->db, write_unit_frames(writer, unit));
}
