#include "binary/symbolize/variables.h"

#include "binary/symbolize/cursor.h"
#include "binary/symbolize/type_size.h"

static bool accept(struct cursor *expression, unsigned operation) {
    bool found = expression->at != expression->end && *expression->at == operation;
    if (found)
        expression->at++;
    return found;
}

static bool is_finished(const struct cursor *expression) {
    return expression->at == expression->end && !expression->cut_short;
}

struct reading {
    struct bridge_object_facts file;
    struct globals *globals;
    struct bridge_die variable;
    span_list spans;
    bool failed;
};

static void take_global_location(void *user, struct slice bytes) {
    struct reading *reading = user;
    struct cursor expression = cursor_of(bytes);
    struct bridge_address address = {0};
    if (accept(&expression, DW_OP_addr)) {
        address.value =
            cursor_number(&expression, reading->file.pointer_bytes, reading->file.little_endian);
    } else if (accept(&expression, DW_OP_addrx) || accept(&expression, DW_OP_GNU_addr_index)) {
        bridge_unit_address(reading->variable.unit, (uint32_t)cursor_leb128(&expression, false),
                            &address);
    }
    if (!address.value)
        return;
    if (accept(&expression, DW_OP_plus_uconst))
        address.value += cursor_leb128(&expression, false);
    uint64_t size = 1;
    entry_type_size(reading->variable, reading->file.pointer_bytes, &size);
    if (is_finished(&expression))
        reading->failed |= PUSH(reading->globals->list, reading->variable) ||
                           PUSH(reading->spans, {address.value, address.value + size,
                                                 reading->globals->list.count});
}

static void take_global(void *user, struct bridge_die variable) {
    ((struct reading *)user)->variable = variable;
    bridge_die_locations(variable, DW_AT_location, take_global_location, user);
}

llscope_error *globals_read(struct debug_info *info, struct bridge_object_facts file,
                            struct globals *globals) {
    struct reading reading = {file, globals};
    FOR_EACH (unit, info->units)
        debug_info_entries(info, unit, DW_TAG_variable, take_global, &reading);
    llscope_error *error =
        reading.failed ? error_no_memory() : spans_flatten(&reading.spans, &globals->at);
    array_free(&reading.spans);
    return error;
}

void globals_free(struct globals *globals) {
    array_free(&globals->list);
    array_free(&globals->at);
}

struct listing {
    struct debug_info *info;
    llscope_binary_local_callback callback;
    void *user;
    bool stopped;
    unsigned from_base; // the operation that adds to the frame's base register
    llscope_binary_local local;
};

static void take_frame_base(void *user, struct slice bytes) {
    struct cursor expression = cursor_of(bytes);
    unsigned operation = cursor_byte(&expression);
    if (operation >= DW_OP_reg0 && operation <= DW_OP_reg31)
        ((struct listing *)user)->from_base = operation - DW_OP_reg0 + DW_OP_breg0;
}

static void take_local_location(void *user, struct slice bytes) {
    struct listing *listing = user;
    struct cursor expression = cursor_of(bytes);
    if (listing->local.has_offset ||
        !(accept(&expression, DW_OP_fbreg) || accept(&expression, listing->from_base)))
        return;
    int64_t offset = (int64_t)cursor_leb128(&expression, true);
    accept(&expression, DW_OP_deref);
    listing->local.has_offset = is_finished(&expression);
    listing->local.offset = listing->local.has_offset ? offset : 0;
}

static void report_local(struct listing *listing, struct bridge_die function,
                         struct bridge_die variable) {
    llscope_binary_local *local = &listing->local;
    *local = (llscope_binary_local){sizeof *local, entry_names(function).plain,
                                    entry_names(variable).plain};
    local->file = debug_info_declaration(listing->info, variable, &local->line).absolute;
    local->has_bytes = entry_type_size(variable, listing->info->facts.pointer_bytes, &local->bytes);
    local->has_tag_offset = bridge_die_number(variable, DW_AT_LLVM_tag_offset, &local->tag_offset);
    listing->from_base = DW_OP_fbreg;
    bridge_die_locations(function, DW_AT_frame_base, take_frame_base, listing);
    bridge_die_locations(variable, DW_AT_location, take_local_location, listing);
    listing->stopped = listing->callback(listing->user, local);
}

static void list_scope(struct listing *listing, struct bridge_die function, struct bridge_die scope,
                       int depth) {
    FOR_CHILDREN (child, scope) {
        unsigned dw_tag = bridge_die_tag(child);
        if (listing->stopped || depth == ENTRY_MAX_DEPTH)
            return;
        if (dw_tag == DW_TAG_variable || dw_tag == DW_TAG_formal_parameter)
            report_local(listing, function, child);
        else
            list_scope(listing, dw_tag == DW_TAG_inlined_subroutine ? child : function, child,
                       depth + 1);
    }
}

static bool take_innermost(void *user, const struct debug_frame *frame) {
    *(struct bridge_die *)user = frame->die;
    return false;
}

void locals_list(struct debug_info *info, struct bridge_address address,
                 llscope_binary_local_callback callback, void *user) {
    struct bridge_die function = {0};
    debug_info_frames(info, address, take_innermost, &function);
    list_scope(&(struct listing){info, callback, user}, function, function, 0);
}
