// The debug info names what each call called. When the next frame is in another function, the
// callee left by tail calls, and if only one chain of them leads there, that chain is the truth.
#include "backtrace/tail_calls.h"

enum { MAX_FUNCTIONS = 256 };

struct jump {
    uint64_t address;  // of the tail call
    uint32_t from, to; // indexes of functions, or one of these:
};

enum { TO_GOAL = MAX_FUNCTIONS, TO_ANYWHERE, TO_ELSEWHERE };

struct search {
    struct images *images;
    struct located goal, functions[MAX_FUNCTIONS];
    uint32_t function_count, current;
    ARRAY(struct jump) jumps;
    bool incomplete;
};

static uint32_t destination(struct search *search, const char *callee) {
    if (!callee)
        return TO_ANYWHERE;
    struct located found =
        images_find_function(search->images, search->functions[search->current].image, callee);
    bool goal_in_jit = search->goal.image && !search->goal.image->path;
    // A library's function may go on to another of the library's, under any name.
    if (!found.image)
        return goal_in_jit ? TO_ELSEWHERE : TO_GOAL;
    if (goal_in_jit && found.symbol->address == search->goal.symbol->address)
        return TO_GOAL;
    for (uint32_t i = 0; i < search->function_count; i++)
        if (search->functions[i].symbol->address == found.symbol->address)
            return i;
    if (search->function_count == MAX_FUNCTIONS)
        return TO_ANYWHERE;
    search->functions[search->function_count] = found;
    return search->function_count++;
}

static void take_jump(void *user, const struct bridge_call_site *site) {
    struct search *search = user;
    const struct located *from = &search->functions[search->current];
    uint64_t address =
        from->symbol->address + site->address - from->in_file.value - site->address_is_return;
    if (site->tail)
        search->incomplete |=
            !!PUSH(search->jumps, {address, search->current, destination(search, site->callee)});
}

// Drops the jumps that cannot lead to the goal.
static void prune(struct search *search) {
    bool leads[TO_ELSEWHERE + 1] = {[TO_GOAL] = true, [TO_ANYWHERE] = true};
    for (uint32_t round = 0; round < search->function_count; round++)
        FOR_EACH (jump, search->jumps)
            leads[jump->from] |= leads[jump->to];
    uint32_t kept = 0;
    FOR_EACH (jump, search->jumps)
        if (leads[jump->to])
            search->jumps.items[kept++] = *jump;
    search->jumps.count = kept;
}

// Appends the frames from function `index` inwards, for as long as they are certain.
static void add_chain(struct trace *trace, struct search *search, uint32_t index) {
    const struct jump *only = NULL;
    uint32_t count = 0;
    bool one_callee = true;
    FOR_EACH (jump, search->jumps) {
        if (jump->from != index)
            continue;
        one_callee &= !only || only->to == jump->to;
        only = jump;
        count++;
    }
    bool known = count && one_callee && !search->incomplete && only->to != TO_ANYWHERE;
    if (!known)
        trace_add_gap(trace, "tail calls were made here, by a path that cannot be told");
    else if (only->to != TO_GOAL)
        add_chain(trace, search, only->to);
    if (count == 1 && !search->incomplete) {
        trace_add_address(trace, search->images, only->address, FRAME_TAIL);
        return;
    }
    struct located function = search->functions[index];
    trace->failed |=
        !!PUSH(trace->frames, {FRAME_TAIL, names_intern(&trace->names, located_name(function)),
                               .unit = function.image->unit});
}

struct wanted_call {
    uint64_t returns_to;
    const char *callee;
};

static void take_call(void *user, const struct bridge_call_site *site) {
    struct wanted_call *call = user;
    if (!site->tail && site->address_is_return && site->address == call->returns_to)
        call->callee = site->callee;
}

void tail_calls_recover(struct trace *trace, struct images *images, uint64_t inner,
                        uint64_t return_address) {
    struct located caller = images_locate(images, return_address - 1);
    if (!caller.image || caller.image->path || !caller.image->object)
        return;
    struct wanted_call call = {caller.in_file.value + 1, NULL};
    bridge_object_calls(caller.image->object, caller.in_file, take_call, &call);
    struct search search = {images, images_locate(images, inner)};
    if (!call.callee)
        return;
    search.functions[0] = caller;
    if (destination(&search, call.callee) != 0)
        return;
    for (; search.current < search.function_count; search.current++) {
        struct located function = search.functions[search.current];
        search.incomplete |=
            !function.image->object ||
            !bridge_object_calls(function.image->object, function.in_file, take_jump, &search);
    }
    prune(&search);
    add_chain(trace, &search, 0);
    array_free(&search.jumps);
}
