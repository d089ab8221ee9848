#include "reader/trace/nesting.h"

// A loop of tail calls uses no stack, so its returns are filled in now and then to use none here.
enum { MAX_TAIL_CALLS = 1 << 20 };
// For a call that has switched to another stack. A stack is aligned to 16 bytes at a call, so a
// step's position is odd.
enum { SWITCHED_AWAY = 2 };

static void close_call(call_stack *stack, const struct nesting_sink *sink, bool filled) {
    uint32_t edge = stack->items[--stack->count].edge;
    sink->event(sink->user, TRACED_RETURN, filled ? TRACED_FILLED : 0, edge);
}

static llscope_error *open_call(call_stack *stack, const struct nesting_sink *sink,
                                struct open_call call, uint64_t target) {
    call.edge = sink->edge(sink->user, call.counter, target, call.flags & TRACED_RESUMED);
    TRY(array_reserve(stack, sizeof call, stack->count + 1UL));
    sink->event(sink->user, TRACED_CALL, call.flags, call.edge);
    stack->items[stack->count++] = call;
    return NULL;
}

// How many calls are open while the activation at this position runs, or 0 when it is not known.
static uint32_t depth_of(const call_stack *stack, uint32_t position) {
    uint32_t depth = stack->count;
    while (depth && stack->items[depth - 1].position != position)
        depth--;
    return depth;
}

static void abandon_from(call_stack *stack, const struct nesting_sink *sink, uint32_t depth) {
    while (stack->count > depth)
        close_call(stack, sink, true);
}

static llscope_error *arrive(call_stack *stack, const struct nesting_sink *sink, uint64_t step,
                             uint32_t flags) {
    uint32_t position = (uint32_t)step;
    uint64_t *depth = map_slot(&stack->arrivals, position + 1ULL);
    if (!depth)
        return error_no_memory();
    // A fiber that left its stack for good has given it to this one. Tail calls also share a
    // position.
    if (*depth + 1 + (stack->count ? LAST(*stack).tail_calls : 0U) < stack->count &&
        stack->items[*depth].arrived && stack->items[*depth].position == position)
        abandon_from(stack, sink, (uint32_t)*depth);
    *depth = stack->count;
    struct open_call call = {position, step_counter(step), .flags = flags, .arrived = true};
    return open_call(stack, sink, call, 0);
}

// The callers of a resumed function are not known until control comes back to them. So whatever
// brings it to an unknown activation has left the innermost resumed function, unless it is a switch
// of stacks.
static void leave_resumed(call_stack *stack, const struct nesting_sink *sink, enum call_step kind) {
    if (kind == STEP_LAND || kind == STEP_JOIN) {
        uint32_t depth = stack->count;
        while (depth && !(stack->items[depth - 1].flags & TRACED_RESUMED))
            depth--;
        // A jump may go to another stack, and an exception cannot.
        if (depth || kind == STEP_LAND)
            abandon_from(stack, sink, depth ? depth - 1 : 0);
        return;
    }
    uint32_t chain = stack->count ? LAST(*stack).tail_calls + 1U : 0;
    bool returned = chain && chain <= stack->count &&
                    (stack->items[stack->count - chain].flags & TRACED_RESUMED);
    while (returned && chain--)
        close_call(stack, sink, chain > 0);
}

// Ends all that the step's activation has called.
static llscope_error *return_to(call_stack *stack, const struct nesting_sink *sink, uint64_t step) {
    uint32_t depth = depth_of(stack, (uint32_t)step);
    enum call_step kind = step_kind(step);
    while (depth && stack->count > depth) {
        bool seen = (kind == STEP_RETURN || kind == STEP_JOIN) &&
                    LAST(*stack).counter == step_counter(step);
        close_call(stack, sink, !seen || stack->count > depth + 1);
    }
    if (depth)
        return NULL;
    // It was running before the trace began, or is on another stack.
    leave_resumed(stack, sink, kind);
    if (!step_counter(step))
        return NULL;
    if (stack->count && !LAST(*stack).position)
        LAST(*stack).position = SWITCHED_AWAY;
    return arrive(stack, sink, step, TRACED_RESUMED);
}

static llscope_error *take_call(call_stack *stack, const struct nesting_sink *sink, uint64_t step,
                                uint64_t target) {
    if (stack->count && !LAST(*stack).position)
        LAST(*stack).position = (uint32_t)step;
    else
        TRY(return_to(stack, sink, step));
    struct open_call call = {.counter = step_counter(step)};
    if (step_kind(step) == STEP_TAIL_CALL && stack->count) {
        if (LAST(*stack).tail_calls == MAX_TAIL_CALLS)
            while (LAST(*stack).tail_calls)
                close_call(stack, sink, true);
        call.flags = TRACED_TAIL;
        call.tail_calls = (LAST(*stack).tail_calls + 1U) & (2 * MAX_TAIL_CALLS - 1);
    }
    return open_call(stack, sink, call, target);
}

llscope_error *nesting_take(call_stack *stack, const struct nesting_sink *sink, uint64_t step,
                            uint64_t target) {
    switch (step_kind(step)) {
    case STEP_CALL:
    case STEP_TAIL_CALL:
        return take_call(stack, sink, step, target);
    case STEP_ENTER:
        return arrive(stack, sink, step, 0);
    case STEP_EXIT:
        TRY(return_to(stack, sink, step));
        if (stack->count)
            close_call(stack, sink, false);
        return NULL;
    default:
        return return_to(stack, sink, step);
    }
}

void nesting_end(call_stack *stack, const struct nesting_sink *sink) {
    abandon_from(stack, sink, 0);
}

void call_stack_free(call_stack *stack) {
    array_free(stack);
    map_free(&stack->arrivals);
}
