// A function's calls. The machine code says which there are and how deep the frame is at each. The
// IR says where each is in the source, and where a call through a register can go.
#include "reader/write/follower.h"

#define LAZY_BINDING                                                                               \
    "the loader does not bind a library's function during a call (link with -z now, or set "       \
    "LD_BIND_NOW=1)"

struct matching {
    const struct caller *caller;
    struct map sites;        // by site_key
    struct map next_named;   // from a function to the next of the generator's calls of it
    index_array same_callee; // for each of those calls, the next of the same function
    index_array unnamed;     // its calls through a register
    struct map surplus;      // by callee: the generator's calls of it by name, less the IR's
    index_array same_spot;   // for each indirect site, the next at its spot
    struct map matched_spots;
    bool calls_outlined;
};

static void matching_free(struct matching *matching) {
    map_free(&matching->sites);
    map_free(&matching->next_named);
    array_free(&matching->same_callee);
    array_free(&matching->unnamed);
    array_free(&matching->same_spot);
    map_free(&matching->matched_spots);
    map_free(&matching->surplus);
}

static void callees_free(struct callees *callees) {
    array_free(&callees->functions);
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

// Hardened code makes its calls through a register by way of a thunk that the generator adds.
static bool calls_thunk(const struct caller *caller, uint32_t row) {
    const struct unit_function *callee =
        &caller->unit->functions.items[caller->unit->machine_calls.items[row].callee];
    const char *symbol = unit_name(caller->unit, callee->symbol);
    return !callee->signature && starts_with(symbol, "__llvm_");
}

static llscope_error *index_ir(struct matching *matching) {
    const struct caller *caller = matching->caller;
    const struct program *program = &caller->follower->writer->program;
    const struct unit *unit = caller->unit;
    TRY(EXTEND(matching->same_spot, caller->end_site - caller->first_site));
    for (uint32_t row = caller->end_site; row-- > caller->first_site;) {
        const struct unit_site *site = &unit->sites.items[row];
        uint32_t callee = site->callee ? program_callee_of(program, unit, site->callee) : 0;
        if (site->kind > SITE_INDIRECT_CALL)
            continue;
        uint64_t key = site_key(callee, site_spot(unit, row));
        matching->same_spot.items[row - caller->first_site] =
            (uint32_t)map_get(&matching->sites, key);
        TRY(callee ? map_put(&matching->sites, site_key(callee, 0), row) : NULL);
        TRY(map_put(&matching->sites, key, row));
    }
    TRY(EXTEND(matching->same_callee, caller->end_call - caller->first_call));
    for (uint32_t row = caller->end_call; row-- > caller->first_call;) {
        uint32_t named = unit->machine_calls.items[row].callee;
        uint32_t callee = named ? program_callee_of(program, unit, named) : 0;
        if (!callee || unit->machine_calls.items[row].kind > MACHINE_TAIL_CALL)
            continue;
        matching->calls_outlined |=
            starts_with(program_symbol(program, callee), "OUTLINED_FUNCTION_");
        matching->same_callee.items[row - caller->first_call] =
            (uint32_t)map_get(&matching->next_named, callee);
        TRY(map_put(&matching->next_named, callee, row));
        TRY(map_add(&matching->surplus, callee, 1));
    }
    for (uint32_t row = caller->first_site; row < caller->end_site; row++)
        if (unit->sites.items[row].kind == SITE_CALL)
            TRY(map_add(&matching->surplus,
                        program_callee_of(program, unit, unit->sites.items[row].callee),
                        UINT64_MAX));
    for (uint32_t row = caller->first_call; row < caller->end_call; row++)
        if (unit->machine_calls.items[row].kind <= MACHINE_TAIL_CALL &&
            (!unit->machine_calls.items[row].callee || calls_thunk(caller, row)))
            TRY(PUSH(matching->unnamed, row));
    return NULL;
}

static llscope_error *write_named(struct matching *matching, const struct procedure_call *call,
                                  uint32_t callee, uint32_t location) {
    const struct caller *caller = matching->caller;
    if (!caller->unit)
        return write_call(caller, call, callee, 0, 0);
    uint32_t row = (uint32_t)map_get(&matching->next_named, callee);
    uint32_t next = row && matching->same_callee.items
                        ? matching->same_callee.items[row - caller->first_call]
                        : 0;
    TRY(next ? map_put(&matching->next_named, callee, next) : NULL);
    location = location ? location : caller->unit->machine_calls.items[row].location;
    uint64_t site = map_get(&matching->sites, site_key(callee, spot_of(caller->unit, location)));
    return write_call(caller, call, callee, (uint32_t)site, location);
}

// Where several functions lie at the target, the generator's name for it says which is meant.
static llscope_error *write_resolved(struct matching *matching, const struct procedure_call *call,
                                     uint32_t location) {
    const struct caller *caller = matching->caller;
    SCOPED(callees_free) struct callees callees = {0};
    TRY(follower_callees_at(caller->follower, caller->input, call->target, &callees));
    bool any_named = false;
    FOR_EACH (callee, callees.functions)
        any_named |= callees.are_folded && call->direct && map_get(&matching->next_named, *callee);
    FOR_EACH (callee, callees.functions)
        if (!any_named || map_get(&matching->next_named, *callee))
            TRY(write_named(matching, call, *callee, location));
    return callees.lazy ? write_premise(caller->follower, caller->function, LAZY_BINDING) : NULL;
}

// The indirect sites at a spot, from the first on.
static llscope_error *write_sites_from(struct matching *matching, const struct procedure_call *call,
                                       uint32_t first) {
    const struct caller *caller = matching->caller;
    for (uint32_t row = first; row; row = matching->same_spot.items[row - caller->first_site])
        TRY(write_call(caller, call, 0, row, 0));
    return map_put(&matching->matched_spots, site_spot(caller->unit, first), true);
}

// With `all`, every indirect site, and otherwise those that no call was matched with, such as one
// that the generator has merged with another. `*any` says whether there was one.
static llscope_error *write_sites(const struct matching *matching,
                                  const struct procedure_call *call, bool all, bool *any) {
    const struct caller *caller = matching->caller;
    for (uint32_t row = caller->first_site; row < caller->end_site; row++) {
        uint64_t spot = site_spot(caller->unit, row);
        if (caller->unit->sites.items[row].kind != SITE_INDIRECT_CALL ||
            (!all && spot && map_get(&matching->matched_spots, spot)))
            continue;
        TRY(write_call(caller, call, 0, row, 0));
        *any = true;
    }
    return NULL;
}

// Whether an address that the code forms may be that of a helper. The generator does not tell of
// those that it keeps among a function's constants.
static bool may_be_helper(const struct caller *caller, uint64_t address) {
    const struct unit *unit = caller->unit;
    const struct code_file *file = caller->input->procedures.file;
    const struct code_import *import = code_import_at(file, address);
    const struct code_symbol *symbol = code_function_at(file, address);
    if (!import && (!symbol || (symbol->local && file->relocatable)))
        return code_is_in_plt(file, without_mode(file, address));
    if (import && starts_with(import->name, "__stack_chk_guard"))
        return false;
    name_id name = names_find(&unit->names, import ? import->name : symbol->name);
    uint64_t row = name ? map_get(&unit->function_by_symbol, name + 1UL) : 0;
    FOR_ROWS (variable, unit->variables)
        if (name && variable->symbol == name)
            return false;
    const struct unit_function *function = &unit->functions.items[row];
    // A program may define a helper itself, and then its name is a reserved one.
    return !function->signature ||
           (!(function->flags & FUNCTION_LOCAL) && has_prefix_in(unit_name(unit, name), "__ mem"));
}

// A direct call goes through a register when its target is far, or to save bytes, and so does a
// call of a helper that the generator chose.
static llscope_error *write_far_calls(struct matching *matching, const struct procedure_call *call,
                                      bool *any) {
    const struct caller *caller = matching->caller;
    const struct program *program = &caller->follower->writer->program;
    SCOPED(callees_free) struct callees callees = {0};
    for (uint32_t at = 0; caller->procedure && at < caller->procedure->mentioned.count; at++)
        if (may_be_helper(caller, caller->procedure->mentioned.items[at]))
            TRY(follower_callees_at(caller->follower, caller->input,
                                    caller->procedure->mentioned.items[at], &callees));
    for (uint32_t row = caller->first_site; row < caller->end_site; row++) {
        const struct unit_site *site = &caller->unit->sites.items[row];
        if (site->kind == SITE_CALL &&
            (int64_t)map_get(&matching->surplus,
                             program_callee_of(program, caller->unit, site->callee)) < 0)
            TRY(follower_callees_of_row(caller->follower, caller->unit, site->callee, &callees));
    }
    // One that the IR did not have is called by something that the generator added to it.
    for (uint32_t row = caller->first_call; row < caller->end_call; row++) {
        const struct unit_machine_call *formed = &caller->unit->machine_calls.items[row];
        if (formed->callee &&
            (formed->kind == MACHINE_HELPER_ADDRESS ||
             (formed->kind == MACHINE_FUNCTION_ADDRESS &&
              !caller->unit->functions.items[formed->callee].signature &&
              !(caller->unit->functions.items[formed->callee].flags & FUNCTION_ADDRESS_TAKEN))))
            TRY(follower_callees_of_row(caller->follower, caller->unit, formed->callee, &callees));
    }
    FOR_EACH (callee, callees.functions)
        TRY(write_named(matching, call, *callee, 0));
    *any |= callees.functions.count > 0;
    return NULL;
}

// For calls that cannot be told apart, each of which is charged as the deepest is.
static llscope_error *write_any_call(struct matching *matching, const struct procedure_call *call) {
    const struct caller *caller = matching->caller;
    bool any = false;
    TRY(write_sites(matching, call, true, &any));
    TRY(write_far_calls(matching, call, &any));
    bool may_be_switch = call->tail && caller->layout->jumps_to_labels && !matching->unnamed.count;
    return any || may_be_switch ? NULL : write_call(caller, call, 0, 0, 0);
}

struct deepest {
    struct procedure_call call;
    bool is_set;
};

static void keep_deepest(struct deepest *deepest, const struct procedure_call *call) {
    bool tail = call->tail && (deepest->call.tail || !deepest->is_set);
    if (!deepest->is_set || call->depth > deepest->call.depth)
        *deepest = (struct deepest){*call, true};
    deepest->call.tail = tail;
}

static bool starts_register_call(const struct procedure *procedure,
                                 const struct procedure_call *call) {
    return !call->direct &&
           (call == procedure->calls.items || call[-1].address != call->address || call[-1].direct);
}

struct pairing {
    uint32_t count;  // of the machine code's calls through a register
    bool is_paired;  // they are the generator's, in order
    bool is_the_irs; // none can be of assembly, of which the IR says nothing
};

static struct pairing pair_calls(const struct matching *matching) {
    const struct caller *caller = matching->caller;
    const struct procedure *procedure = caller->procedure;
    const index_array *unnamed = &matching->unnamed;
    struct pairing pairing = {.is_paired = true};
    uint32_t unresolved = 0;
    FOR_EACH (call, procedure->calls) {
        unresolved += !call->resolved;
        if (!starts_register_call(procedure, call))
            continue;
        pairing.is_paired &=
            range_holds(procedure->range, call->address) && pairing.count < unnamed->count &&
            (!call->tail || caller->unit->machine_calls.items[unnamed->items[pairing.count]].kind ==
                                MACHINE_TAIL_CALL);
        pairing.count++;
    }
    pairing.is_paired &= pairing.count == unnamed->count;
    pairing.is_the_irs =
        caller->unit->functions.items[caller->layout->function].flags & FUNCTION_HAS_ASSEMBLY
            ? pairing.count == unnamed->count
            : unresolved <= unnamed->count || matching->calls_outlined ||
                  caller->layout->jumps_to_labels;
    return pairing;
}

// So many places further among the indirect sites of its spot, or 0.
static uint32_t site_after(const struct matching *matching, uint32_t site, uint32_t places) {
    for (; site && places; places--)
        site = matching->same_spot.items[site - matching->caller->first_site];
    return site;
}

static llscope_error *write_decoded(struct matching *matching) {
    const struct caller *caller = matching->caller;
    const struct unit *unit = caller->unit;
    struct pairing pairing = unit ? pair_calls(matching) : (struct pairing){0};
    struct deepest of_all = {0}, unresolved = {0}, unmatched = {0};
    uint32_t seen = 0;
    SCOPED_MAP struct map calls_at = {0};
    bool is_crowded = false; // some spot has more calls than indirect sites
    FOR_EACH (call, caller->procedure->calls) {
        seen += starts_register_call(caller->procedure, call);
        uint32_t location =
            unit && pairing.is_paired && !call->direct
                ? unit->machine_calls.items[matching->unnamed.items[seen - 1]].location
                : 0;
        uint64_t spot = location ? spot_of(unit, location) : 0;
        uint32_t site = spot ? (uint32_t)map_get(&matching->sites, site_key(0, spot)) : 0;
        keep_deepest(&of_all, call);
        if (site && starts_register_call(caller->procedure, call)) {
            is_crowded |= !site_after(matching, site, (uint32_t)map_get(&calls_at, spot));
            TRY(map_add(&calls_at, spot, 1));
        }
        if (call->resolved) {
            TRY(write_resolved(matching, call, location));
            continue;
        }
        keep_deepest(&unresolved, call);
        if (site)
            TRY(write_sites_from(matching, call, site));
        else
            keep_deepest(&unmatched, call);
        if (!pairing.is_the_irs)
            TRY(write_call(caller, call, 0, 0, 0));
    }
    if (!unit || !of_all.is_set)
        return NULL;
    if (unmatched.is_set)
        TRY(write_any_call(matching, &unmatched.call));
    // A far call may be at the same spot as an indirect one, as when it copies an argument.
    if (unresolved.is_set && (unmatched.is_set || is_crowded))
        TRY(write_far_calls(matching, &unresolved.call, &(bool){false}));
    if (unresolved.is_set)
        return write_sites(matching, &unresolved.call, false, &(bool){false});
    // Its indirect calls may go through a thunk that is in another file.
    of_all.call.depth += caller->input->procedures.file->word_bytes;
    return pairing.count ? NULL : write_sites(matching, &of_all.call, true, &(bool){false});
}

// Without machine code, each call is charged the whole frame.
static llscope_error *write_generated(struct matching *matching) {
    const struct caller *caller = matching->caller;
    const struct program *program = &caller->follower->writer->program;
    for (uint32_t row = caller->first_call; row < caller->end_call; row++) {
        const struct unit_machine_call *call = &caller->unit->machine_calls.items[row];
        bool tail = call->kind == MACHINE_TAIL_CALL;
        if (call->callee && call->kind <= MACHINE_TAIL_CALL)
            TRY(write_named(
                matching,
                &(struct procedure_call){.depth = tail ? 0 : caller->frame_bytes, .tail = tail},
                program_callee_of(program, caller->unit, call->callee), call->location));
    }
    return matching->unnamed.count
               ? write_any_call(matching, &(struct procedure_call){.depth = caller->frame_bytes})
               : NULL;
}

llscope_error *write_calls(const struct caller *caller) {
    SCOPED(matching_free) struct matching matching = {caller};
    if (caller->unit)
        TRY(index_ir(&matching));
    return caller->procedure ? write_decoded(&matching)
           : caller->unit    ? write_generated(&matching)
                             : NULL;
}
