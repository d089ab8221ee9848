#include "compile/pass_timer.h"

#include "base/clock.h"

void pass_timer_free(struct pass_timer *timer) {
    if (timer->tracing)
        bridge_trace_stop();
    timer->tracing = false;
    map_free(&timer->rows);
    map_free(&timer->static_names);
    array_free(&timer->open);
    array_free(&timer->functions);
    array_free(&timer->spans);
    array_free(&timer->unclaimed);
}

static uint32_t find_row(struct pass_timer *timer, uint64_t key, struct unit_pass fresh) {
    uint64_t *row = map_slot(&timer->rows, key);
    timer->unit->failed |= !row;
    if (row && !*row)
        *row = UNIT_ADD(timer->unit, passes, fresh);
    return row ? (uint32_t)*row : 0;
}

static uint32_t pass_row(struct pass_timer *timer, struct bridge_string name,
                         enum pass_phase phase) {
    name_id id = names_add(&timer->unit->names, name.bytes, name.length);
    return find_row(timer, PAIR_KEY(UINT32_MAX - phase, id),
                    (struct unit_pass){.name = id, .phase = phase});
}

static void charge(struct pass_timer *timer, uint32_t row, uint64_t self_ns, uint64_t total_ns,
                   bool changed) {
    struct unit_pass *pass = &timer->unit->passes.items[row];
    pass->self_ns += self_ns;
    pass->total_ns += total_ns;
    pass->runs++;
    pass->changed_runs += changed;
}

static void charge_function(struct pass_timer *timer, uint32_t row, name_id function,
                            uint64_t self_ns, uint64_t total_ns, bool changed) {
    struct unit_pass pass = timer->unit->passes.items[row];
    struct unit_pass fresh = {.name = pass.name, .function = function, .phase = pass.phase};
    if (function)
        charge(timer, find_row(timer, PAIR_KEY(row, function), fresh), self_ns, total_ns, changed);
}

static bool contains(struct bridge_string name, const char *part) {
    return memmem(name.bytes, name.length, part, strlen(part));
}

// These only run other passes, and -time-passes leaves them out too.
static bool is_scaffolding(struct bridge_string name) {
    const char *parameters = memchr(name.bytes, '<', name.length);
    name.length = parameters ? (size_t)(parameters - name.bytes) : name.length;
    return contains(name, "PassManager") || contains(name, "PassAdaptor") ||
           contains(name, "ModuleInlinerWrapperPass") || contains(name, "DevirtSCCRepeatedPass");
}

static void begin_pass(void *user, struct bridge_string name, bool analysis,
                       const struct bridge_string *functions, size_t function_count) {
    struct pass_timer *timer = user;
    struct unit *unit = timer->unit;
    uint64_t start = clock_ns();
    uint64_t *known = map_slot(&timer->static_names, KEY(name.bytes) << 8 ^ name.length);
    if (known && !*known)
        *known = 1 + (is_scaffolding(name)
                          ? 0
                          : pass_row(timer, name, analysis ? PHASE_ANALYSIS : PHASE_OPTIMIZE));
    struct open_pass pass = {start, 0, known ? (uint32_t)*known - 1 : 0, timer->functions.count};
    // The names are copied now, because the pass may delete its functions.
    for (size_t i = 0; pass.row && i < function_count; i++)
        unit->failed |= !!PUSH(timer->functions,
                               names_add(&unit->names, functions[i].bytes, functions[i].length));
    unit->failed |= !known || PUSH(timer->open, pass);
}

static void end_pass(void *user, bool changed) {
    struct pass_timer *timer = user;
    if (!timer->open.count)
        return;
    struct open_pass pass = timer->open.items[--timer->open.count];
    uint64_t total = pass.row ? clock_ns() - pass.start : pass.child_ns;
    if (timer->open.count)
        LAST(timer->open).child_ns += total;
    if (!pass.row)
        return;
    uint64_t self = total - pass.child_ns;
    charge(timer, pass.row, self, total, changed);
    // A group of mutually recursive functions shares its time evenly.
    uint32_t count = timer->functions.count - pass.first_function;
    for (uint32_t i = pass.first_function; i < timer->functions.count; i++)
        charge_function(timer, pass.row, timer->functions.items[i], self / count, total / count,
                        changed);
    timer->functions.count = pass.first_function;
}

struct bridge_pass_observer pass_timer_start_optimizer(struct pass_timer *timer) {
    timer->phase_start = clock_ns();
    return (struct bridge_pass_observer){timer, begin_pass, end_pass};
}

void pass_timer_end_optimizer(struct pass_timer *timer) {
    timer->unit->header.optimize_ns += clock_ns() - timer->phase_start;
}

static bool is(struct bridge_string name, const char *text) {
    return name.length == strlen(text) && memcmp(name.bytes, text, name.length) == 0;
}

// A span arrives after the spans inside it: "RunPass" for a pass, "OptFunction" around a
// function's passes, and others that are only part of some pass's own time.
static void take_span(void *user, struct bridge_string name, struct bridge_string detail,
                      uint64_t start, uint64_t end) {
    struct pass_timer *timer = user;
    struct unit *unit = timer->unit;
    if (is(name, "OptFunction")) {
        name_id function = names_add(&unit->names, detail.bytes, detail.length);
        for (; timer->unclaimed.count && LAST(timer->unclaimed).start >= start;
             timer->unclaimed.count--) {
            struct ended_span self = LAST(timer->unclaimed);
            charge_function(timer, self.row, function, self.duration, self.duration, false);
        }
    }
    if (!is(name, "RunPass") || contains(detail, "Pass Manager"))
        return;
    uint64_t self = end - start;
    for (; timer->spans.count && LAST(timer->spans).start >= start; timer->spans.count--)
        self -= MIN_OF(self, LAST(timer->spans).duration);
    uint32_t row = pass_row(timer, detail, PHASE_CODEGEN);
    charge(timer, row, self, end - start, false);
    unit->failed |=
        PUSH(timer->spans, {start, end - start, row}) || PUSH(timer->unclaimed, {start, self, row});
}

void pass_timer_start_codegen(struct pass_timer *timer) {
    timer->tracing = bridge_trace_start();
    if (!timer->tracing)
        timer->unit->header.flags |= UNIT_CODEGEN_UNTIMED;
    timer->phase_start = clock_ns();
}

void pass_timer_collect(struct pass_timer *timer) {
    if (timer->tracing)
        bridge_trace_take(take_span, timer);
}

void pass_timer_stop_tracing(struct pass_timer *timer) {
    if (!timer->tracing)
        return;
    bridge_trace_end_open();
    bridge_trace_take(take_span, timer);
    bridge_trace_stop();
    timer->tracing = false;
}

void pass_timer_end_codegen(struct pass_timer *timer) {
    pass_timer_stop_tracing(timer);
    timer->unit->header.codegen_ns += clock_ns() - timer->phase_start;
}
