#include "events/nesting.h"

// A loop of tail calls uses no stack, so its returns are filled in now and then to use none here.
enum { MAX_TAIL_CALLS = 1 << 20 };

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

// Ends all that the step's activation has called.
static llscope_error *return_to(call_stack *stack, const struct nesting_sink *sink, uint64_t step) {
    uint32_t depth = depth_of(stack, (uint32_t)step);
    enum call_step kind = step_kind(step);
    while (depth && stack->count > depth) {
        bool seen = kind == STEP_JOIN ||
                    (kind == STEP_RETURN && LAST(*stack).counter == step_counter(step));
        close_call(stack, sink, !seen || stack->count > depth + 1);
    }
    if (depth)
        return NULL;
    // It was running before the trace began, or is on another stack. So was any resumed function
    // that has no call open, which can only have returned to it.
    uint32_t chain = stack->count ? LAST(*stack).tail_calls + 1U : 0;
    bool returned = chain && chain <= stack->count &&
                    (stack->items[stack->count - chain].flags & TRACED_RESUMED);
    while (returned && chain--)
        close_call(stack, sink, chain > 0);
    if (!step_counter(step))
        return NULL;
    return open_call(
        stack, sink,
        (struct open_call){(uint32_t)step, step_counter(step), .flags = TRACED_RESUMED}, 0);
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
        return open_call(stack, sink, (struct open_call){(uint32_t)step, step_counter(step)}, 0);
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
    while (stack->count)
        close_call(stack, sink, true);
}
