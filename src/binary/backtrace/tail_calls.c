// A call went to one function, and the next frame is in another, the goal: so the callee left by a
// tail call. The jumps that can lead from it to the goal form a graph. A frame is certain where
// every path through that graph has it, counting from either end.
#include "binary/backtrace/tail_calls.h"

#include "binary/backtrace/binding.h"
#include "binary/backtrace/routines.h"

#define DOUBT(why) "tail calls may have removed frames here: " why
#define NOT_DESCRIBED DOUBT("the code lacks call-site debug info")
#define NOT_BOUND DOUBT("the target of a call is not known")
#define SEVERAL_PATHS DOUBT("more than one path fits")
#define NO_PATH DOUBT("no known path leads to the next frame")

enum { GOAL, MAX_FUNCTIONS = 256, ANYWHERE = MAX_FUNCTIONS, NOWHERE, NULL_PAGE = 4096 };

struct jump {
    uint32_t from, to;
    const struct transfer *transfer; // NULL for one that may hide in unread code
};

struct search {
    struct trace *trace;
    struct images *images;
    struct located goal;
    const struct routine *functions[MAX_FUNCTIONS]; // the goal's is NULL after a jump through null
    uint32_t function_count;
    ARRAY(struct jump) jumps;
};

static const struct routine *routine_of(struct trace *trace, struct located located) {
    const struct routine *routine = NULL;
    llscope_error *error = routine_at(located, &routine);
    trace->failed |= error != NULL;
    llscope_error_destroy(error);
    return routine;
}

static const char *symbol_of(const struct routine *routine) {
    return names_get(&routine->image->names, routine->symbol);
}

// Its ifuncs are string and maths functions, which call nothing of the program's.
static bool is_glibc(const struct image *image) {
    return image->path && is_one_of(basename(image->path), "libc.so.6 libm.so.6");
}

static uint32_t destination(struct search *search, const struct routine *from, struct link link) {
    struct binding bound = binding_of(search->images, from->image, link, search->goal);
    if (bound.ifunc)
        return bound.ifunc != search->goal.image && is_glibc(bound.ifunc) ? NOWHERE : ANYWHERE;
    const struct routine *routine = routine_of(search->trace, bound.located);
    if (!routine || is_jump_thunk(symbol_of(routine)))
        return ANYWHERE;
    for (uint32_t i = 0; i < search->function_count; i++)
        if (search->functions[i] == routine)
            return i;
    if (search->function_count == MAX_FUNCTIONS)
        return ANYWHERE;
    search->functions[search->function_count] = routine;
    return search->function_count++;
}

// Keeps only the jumps that can lead to the goal. The goal's own are among them if they lead back.
static void explore(struct search *search) {
    for (uint32_t from = 0; from < search->function_count; from++) {
        const struct routine *routine = search->functions[from];
        if (!routine)
            continue;
        FOR_EACH (jump, routine->jumps)
            search->trace->failed |=
                !!PUSH(search->jumps, {from, destination(search, routine, jump->link), jump});
        if (routine->opaque)
            search->trace->failed |= !!PUSH(search->jumps, {from, ANYWHERE});
    }
    bool leads[NOWHERE + 1] = {[GOAL] = true, [ANYWHERE] = true};
    for (bool changed = true; changed;) {
        changed = false;
        FOR_EACH (jump, search->jumps) {
            changed |= leads[jump->to] && !leads[jump->from];
            leads[jump->from] |= leads[jump->to];
        }
    }
    uint32_t kept = 0;
    FOR_EACH (jump, search->jumps)
        if (leads[jump->to])
            search->jumps.items[kept++] = *jump;
    search->jumps.count = kept;
}

// The jumps that match, where NOWHERE matches any function.
struct choice {
    uint32_t count;
    bool agree; // there are some, and all join the same two functions
    struct jump last;
};

static struct choice choose(const struct search *search, uint32_t from, uint32_t to) {
    struct choice choice = {0};
    FOR_EACH (jump, search->jumps) {
        if ((from != NOWHERE && jump->from != from) || (to != NOWHERE && jump->to != to))
            continue;
        choice.agree = !choice.count++ || (choice.agree && jump->from == choice.last.from &&
                                           jump->to == choice.last.to);
        choice.last = *jump;
    }
    return choice;
}

// The frame of a function that left by one of these jumps.
static void add_frame(struct search *search, struct choice left_by) {
    struct trace *trace = search->trace;
    const struct routine *routine = search->functions[left_by.last.from];
    const struct image *image = routine->image;
    uint64_t address = 0;
    if (left_by.count == 1 && left_by.last.transfer &&
        image_address_of(image, left_by.last.transfer->start, &address)) {
        trace_add_address(trace, search->images, address, FRAME_TAIL);
    } else if (!image->own) {
        const char *name = entry_best_name(entry_names(routine->die), symbol_of(routine));
        trace->failed |= !!PUSH(
            trace->frames, {FRAME_TAIL, names_intern(&trace->names, name),
                            .library = routine->unit ? 0 : names_intern(&trace->names, image->path),
                            .unit = routine->unit});
    }
}

// Adds what lies between the goal and a function that has jumps to several others.
static const char *add_after_fork(struct search *search, uint32_t fork) {
    uint32_t next = GOAL;
    // A jump through a pointer could skip any of the functions before the goal.
    for (bool closed = !choose(search, NOWHERE, ANYWHERE).count; closed;) {
        struct choice in = choose(search, NOWHERE, next);
        if (!in.agree || in.last.from == fork || !search->functions[in.last.from]->described)
            break;
        add_frame(search, in);
        next = in.last.from;
    }
    if (choose(search, fork, ANYWHERE).count)
        return NOT_BOUND;
    if (choose(search, fork, next).count)
        return SEVERAL_PATHS;
    trace_add_gap(search->trace, "tail calls were made here, by a path that cannot be told");
    return NULL;
}

// Adds the frames from the goal out to this function.
static const char *add_path(struct search *search, uint32_t function) {
    struct choice out = choose(search, function, NOWHERE);
    if (!out.count)
        return function == GOAL ? NULL : NO_PATH;
    const char *doubt = NULL;
    if (!search->functions[function]->described)
        doubt = NOT_DESCRIBED;
    else if (function == GOAL)
        doubt = DOUBT("the callee may have jumped back to itself");
    else if (out.agree && out.last.to != ANYWHERE)
        doubt = add_path(search, out.last.to);
    else
        doubt = add_after_fork(search, function);
    if (function != GOAL)
        add_frame(search, out);
    return doubt;
}

// Whether the goal may be a stage on the way into the callee, or a part of it.
static bool may_belong_to(const struct routine *goal, const struct routine *callee) {
    if (!goal || goal == callee)
        return false;
    const char *name = symbol_of(goal);
    const char *whole = symbol_of(callee);
    return starts_with(name, "_dl_runtime_") || (!goal->die.entry && starts_with(name, whole) &&
                                                 starts_with(name + strlen(whole), ".cold"));
}

const char *tail_calls_recover(struct trace *trace, struct images *images, uint64_t inner,
                               uint64_t return_address) {
    struct located located = images_locate(images, return_address - 1);
    if (!located.image || located.image->own)
        return NULL;
    struct search search = {trace, images, images_locate(images, inner), .function_count = 1};
    const struct routine *caller = routine_of(trace, located);
    const struct routine *goal = search.functions[GOAL] = routine_of(trace, search.goal);
    const struct transfer *call = caller ? routine_call_ending(caller, located.in_file) : NULL;
    // Code outside every function may be a stub that has yet to reach the callee.
    bool known = call && (goal || inner < NULL_PAGE);
    uint32_t callee = known ? destination(&search, caller, call->link) : ANYWHERE;
    if (callee >= ANYWHERE) {
        if (goal ? goal->image->exact_frames : located.image->exact_frames)
            return NULL;
        return known || (caller && !call) ? NOT_BOUND : NOT_DESCRIBED;
    }
    if (may_belong_to(goal, search.functions[callee]) ||
        (callee != GOAL && !caller->described && !search.functions[callee]->described))
        return NOT_DESCRIBED;
    explore(&search);
    const char *doubt = trace->failed ? NULL : add_path(&search, callee);
    array_free(&search.jumps);
    return doubt;
}

const char *tail_calls_from_start(struct trace *trace, struct images *images, uint64_t inner,
                                  uint64_t start) {
    struct search search = {trace, images, images_locate(images, inner), .function_count = 2};
    struct located entered = images_locate(images, start);
    if (!entered.symbol || entered.symbol == search.goal.symbol)
        return NULL;
    const struct routine *goal = search.functions[GOAL] = routine_of(trace, search.goal);
    const struct routine *first = search.functions[1] = routine_of(trace, entered);
    if (!goal || !first || goal == first || may_belong_to(goal, first))
        return NULL;
    explore(&search);
    const char *doubt = trace->failed ? NULL : add_path(&search, 1);
    array_free(&search.jumps);
    return doubt;
}

const char *tail_calls_after_pointer(struct images *images, uint64_t inner) {
    const struct image *image = images_find(images, inner);
    return image && (image->exact_frames || image->own) ? NULL : NOT_BOUND;
}
