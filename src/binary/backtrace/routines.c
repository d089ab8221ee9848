#include "binary/backtrace/routines.h"

#include "binary/backtrace/far_calls.h"

#include <llvm-c/Disassembler.h>

struct routines {
    LLVMDisasmContextRef decoder;
    struct links links;
    struct far_calls far_calls;
    struct map known; // from a function's debug entry, or else its symbol, to the routine
};

struct reading {
    struct routines *routines;
    struct routine *routine;
    ARRAY(struct part {
        struct bridge_address start;
        uint64_t end;
    })
    parts;
    struct map tail_starts, tail_ends; // by 1 + the address: DWARF gives one or the other
    bool failed;
};

static void take_part(void *user, struct bridge_address start, uint64_t end) {
    struct reading *reading = user;
    if (kept_code_holds(&reading->routine->image->debug_info->code, start, end))
        reading->failed |= !!PUSH(reading->parts, {start, end});
}

static void note_tail_calls(struct reading *reading, struct bridge_die scope, int depth) {
    FOR_CHILDREN (child, scope) {
        unsigned dw_tag = bridge_die_tag(child);
        uint64_t address = 0;
        if (dw_tag != DW_TAG_call_site && dw_tag != DW_TAG_GNU_call_site) {
            if (dw_tag != DW_TAG_subprogram && depth < ENTRY_MAX_DEPTH)
                note_tail_calls(reading, child, depth + 1);
        } else if (entry_number(child, DW_AT_call_tail_call) ||
                   entry_number(child, DW_AT_GNU_tail_call)) {
            if (bridge_die_address(child, DW_AT_call_pc, &address))
                reading->failed |= !!map_put(&reading->tail_starts, address + 1, 1);
            else if (bridge_die_address(child, DW_AT_call_return_pc, &address) ||
                     bridge_die_address(child, DW_AT_low_pc, &address))
                reading->failed |= !!map_put(&reading->tail_ends, address + 1, 1);
        }
    }
}

static bool lists_tail_calls(struct bridge_die function) {
    return entry_number(function, DW_AT_call_all_calls) ||
           entry_number(function, DW_AT_call_all_tail_calls) ||
           entry_number(function, DW_AT_GNU_all_call_sites) ||
           entry_number(function, DW_AT_GNU_all_tail_call_sites);
}

static bool is_inside(const struct reading *reading, struct bridge_address address) {
    FOR_EACH (part, reading->parts)
        if (address.section == part->start.section && address.value >= part->start.value &&
            address.value < part->end)
            return true;
    return false;
}

static bool is_switch_table(const struct reading *reading, uint64_t address) {
    struct bridge_address entry = {BRIDGE_ANY_SECTION, address};
    struct slice table = links_bytes(&reading->routines->links, entry);
    if (table.length < sizeof entry.value)
        return false;
    memcpy(&entry.value, table.bytes, sizeof entry.value);
    return is_inside(reading, entry) && entry.value != reading->parts.items[0].start.value;
}

// The slow paths of llscope's probes lie after a section's functions, and jump back.
static bool is_probe(struct image *image, struct bridge_address from, struct bridge_address to) {
    uint64_t address = 0;
    bool is_nameless = image->path ? image->units.count && image->has_symbol_table &&
                                         !image_symbol_at(image, to.value + image->bias)
                                   : !image_address_of(image, to, &address);
    return is_nameless && to.section == from.section && to.value > from.value &&
           !debug_info_function(image->debug_info, to).entry;
}

static bool may_leave(const struct reading *reading, struct branch branch,
                      const struct transfer *jump) {
    struct image *image = reading->routine->image;
    if (map_get(&reading->tail_starts, jump->start.value + 1) ||
        map_get(&reading->tail_ends, jump->end + 1))
        return true;
    if (jump->link.kind == LINK_ADDRESS)
        return !is_inside(reading, jump->link.address) &&
               !is_probe(image, jump->start, jump->link.address);
    if (jump->link.kind != LINK_POINTER)
        return true;
    if (image->exact_frames)
        return false;
    if (branch.operand == BRANCH_TABLE)
        return !is_switch_table(reading, (uint64_t)branch.displacement);
    // clang lists every tail call through a register, but not each one through memory.
    return branch.operand != BRANCH_REGISTER || !reading->routine->described;
}

// Returns whether memory ran out.
static bool follow_far_call(const struct reading *reading, struct transfer *transfer) {
    llscope_error *error =
        far_calls_follow(&reading->routines->far_calls, reading->routine->image,
                         reading->parts.items[0].start, transfer->start, &transfer->link);
    bool failed = llscope_error_get_code(error) == LLSCOPE_ERROR_MEMORY;
    llscope_error_destroy(error);
    return failed;
}

static void read_part(struct reading *reading, struct part part) {
    struct routine *routine = reading->routine;
    struct links *links = &reading->routines->links;
    struct slice code = links_bytes(links, part.start);
    size_t length = MIN_OF(code.length, part.end - part.start.value);
    size_t at = 0;
    while (at < length) {
        struct branch branch = branch_decode(reading->routines->decoder,
                                             (const unsigned char *)code.bytes + at, length - at);
        if (!branch.size)
            break;
        struct transfer transfer = {{part.start.section, part.start.value + at}};
        at += branch.size;
        if (branch.operand == BRANCH_NONE)
            continue;
        transfer.end = part.start.value + at;
        transfer.link =
            links_follow(links, branch, (struct bridge_address){part.start.section, transfer.end});
        if (transfer.link.kind == LINK_POINTER && !routine->image->path)
            reading->failed |= follow_far_call(reading, &transfer);
        if (branch.call)
            reading->failed |= !!PUSH(routine->calls, transfer);
        else if (may_leave(reading, branch, &transfer))
            reading->failed |= !!PUSH(routine->jumps, transfer);
    }
    routine->opaque |= at != part.end - part.start.value;
}

static llscope_error *read_routine(struct routine *routine, const struct image_symbol *symbol) {
    struct reading reading = {routine->image->routines, routine};
    routine->described = routine->image->exact_frames || lists_tail_calls(routine->die);
    bridge_die_ranges(routine->die, take_part, &reading);
    if (!reading.parts.count && symbol)
        reading.failed |=
            !!PUSH(reading.parts, {symbol->in_file, symbol->in_file.value + symbol->size});
    note_tail_calls(&reading, routine->die, 0);
    FOR_EACH (part, reading.parts)
        read_part(&reading, *part);
    array_free(&reading.parts);
    map_free(&reading.tail_starts);
    map_free(&reading.tail_ends);
    reading.failed |= reading.routines->links.failed || routine->image->debug_info->failed;
    routine->opaque |= reading.failed;
    return reading.failed ? error_no_memory() : NULL;
}

static llscope_error *prepare(struct image *image) {
    if (image->routines)
        return NULL;
    struct routines *routines = calloc(1, sizeof *routines);
    if (!routines)
        return error_no_memory();
    llscope_error *error = branch_decoder_create(&routines->decoder)
                               ? links_open(&routines->links, image->object)
                               : error_no_memory();
    if (error)
        routines_destroy(routines);
    else
        image->routines = routines;
    return error;
}

llscope_error *routine_at(struct located located, const struct routine **routine) {
    *routine = NULL;
    struct debug_info *info = located.image ? image_debug_info(located.image) : NULL;
    if (!info)
        return NULL;
    struct bridge_die die = debug_info_function(info, located.in_file);
    uint64_t key = die.entry ? KEY(die.entry) : KEY(located.symbol);
    if (!key)
        return NULL;
    TRY(prepare(located.image));
    struct map *known = &located.image->routines->known;
    if ((*routine = map_get_pointer(known, key)))
        return NULL;
    struct routine *made = malloc(sizeof *made);
    if (!made || map_put(known, key, KEY(made))) {
        free(made);
        return error_no_memory();
    }
    *made = (struct routine){located.image, die, located.symbol ? located.symbol->name : 0,
                             located_unit(located)};
    *routine = made;
    return read_routine(made, located.symbol);
}

const struct transfer *routine_call_ending(const struct routine *routine,
                                           struct bridge_address last) {
    FOR_EACH (call, routine->calls)
        if (call->start.section == last.section && call->end == last.value + 1)
            return call;
    return NULL;
}

void routines_destroy(struct routines *routines) {
    if (!routines)
        return;
    FOR_MAP (entry, &routines->known) {
        struct routine *routine = (struct routine *)(uintptr_t)entry->value;
        array_free(&routine->calls);
        array_free(&routine->jumps);
        free(routine);
    }
    map_free(&routines->known);
    links_close(&routines->links);
    far_calls_free(&routines->far_calls);
    if (routines->decoder)
        LLVMDisasmDispose(routines->decoder);
    free(routines);
}
