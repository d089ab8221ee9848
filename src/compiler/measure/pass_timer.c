#include "compiler/measure/pass_timer.h"

#include "base/clock.h"
#include "compiler/describe/ir.h"

#include <unistd.h>

// Room for a whole pipeline at once spares a small module the growing.
enum { USUAL_PASSES = 192, MOST_KEPT_ROWS = 2048, MOST_KEPT_TEXT = 24 << 10 };

static void forget_functions(struct pass_timer *timer) {
    FOR_EACH (function, timer->functions)
        array_free(&function->pair_rows);
    array_free(&timer->functions);
    map_free(&timer->function_by_name);
    timer->last_function = 0;
}

void pass_timer_free(struct pass_timer *timer) {
    if (timer->markers)
        bridge_markers_destroy(timer->markers);
    forget_functions(timer);
    array_free(&timer->passes);
    map_free(&timer->pass_by_name);
    map_free(&timer->pass_by_address);
    array_free(&timer->open);
    array_free(&timer->targets);
    *timer = (struct pass_timer){timer->unit, timer->details, timer->off};
}

bool pass_timer_clear(struct pass_timer *timer) {
    struct unit *unit = timer->unit;
    if (unit->passes.count + (uint64_t)unit->spans.count > MOST_KEPT_ROWS ||
        unit->names.text.length > MOST_KEPT_TEXT || unit_check(unit))
        return false;
    forget_functions(timer);
    FOR_EACH (pass, timer->passes)
        pass->row = 0;
    unit->passes.count = unit->spans.count = 1;
    unit->header = (struct unit_header){0};
    return true;
}

static bool succeeds(struct pass_timer *timer, llscope_error *error) {
    timer->unit->failed |= error != NULL;
    return !error;
}

static llscope_error *make_room(struct pass_timer *timer) {
    struct names *names = &timer->unit->names;
    TRY(map_reserve(&timer->pass_by_name, USUAL_PASSES));
    TRY(map_reserve(&names->by_hash, names->by_hash.count + USUAL_PASSES));
    text_reserve(&names->text, 32UL * USUAL_PASSES);
    TRY(array_reserve(&timer->passes, sizeof *timer->passes.items, USUAL_PASSES));
    TRY(array_reserve(&timer->unit->passes, sizeof(struct unit_pass), 2UL * USUAL_PASSES));
    return EXTEND(timer->passes, 1);
}

// These four yield 0 when out of memory.
static uint32_t find_pass(struct pass_timer *timer, struct slice name, enum pass_phase phase) {
    struct unit *unit = timer->unit;
    if (!timer->passes.count && !succeeds(timer, make_room(timer)))
        return 0;
    name = name.length ? name : (struct slice){"(unnamed)", strlen("(unnamed)")};
    name_id id = names_add(&unit->names, name.bytes, name.length);
    uint64_t *pass = map_slot(&timer->pass_by_name, PAIR_KEY(phase + 1, id));
    unit->failed |= !pass;
    if (pass && !*pass && succeeds(timer, PUSH(timer->passes, {id, phase})))
        *pass = timer->passes.count - 1;
    return pass ? (uint32_t)*pass : 0;
}

static uint32_t row_of(struct pass_timer *timer, uint32_t pass) {
    struct timed_pass *known = pass ? &timer->passes.items[pass] : NULL;
    if (known && !known->row)
        known->row = UNIT_ADD(timer->unit, passes, {.name = known->name, .phase = known->phase});
    return known ? known->row : 0;
}

static uint32_t find_function(struct pass_timer *timer, const char *symbol, size_t length) {
    struct unit *unit = timer->unit;
    // A leading \1 tells LLVM not to mangle the name, and is no part of it.
    size_t marker = length && symbol[0] == '\1';
    symbol = length > marker ? symbol + marker : "(unnamed)";
    length = length > marker ? length - marker : strlen(symbol);
    if (timer->last_function) {
        const struct timed_function *last = &timer->functions.items[timer->last_function];
        if (last->length == length && memcmp(unit_name(unit, last->symbol), symbol, length) == 0)
            return timer->last_function;
    }
    name_id id = names_add(&unit->names, symbol, length);
    uint64_t *function = id ? map_slot(&timer->function_by_name, id) : NULL;
    unit->failed |= !function;
    if (function && !*function && succeeds(timer, EXTEND(timer->functions, 1)) &&
        succeeds(timer, PUSH(timer->functions, {id, (uint32_t)strlen(unit_name(unit, id))})))
        *function = timer->functions.count - 1;
    return timer->last_function = function ? (uint32_t)*function : 0;
}

static uint32_t find_pair(struct pass_timer *timer, uint32_t pass, uint32_t function) {
    struct unit *unit = timer->unit;
    // A pass's row comes before those of its functions.
    if (!function || !row_of(timer, pass))
        return 0;
    index_array *rows = &timer->functions.items[function].pair_rows;
    if (pass >= rows->count && !succeeds(timer, EXTEND(*rows, timer->passes.capacity)))
        return 0;
    if (!rows->items[pass]) {
        const struct timed_pass *whole = &timer->passes.items[pass];
        rows->items[pass] = UNIT_ADD(unit, passes,
                                     {.name = whole->name,
                                      .function = timer->functions.items[function].symbol,
                                      .phase = whole->phase});
    }
    return rows->items[pass];
}

uint32_t pass_timer_row(struct pass_timer *timer, const char *name, enum pass_phase phase,
                        const char *symbol) {
    uint32_t pass = find_pass(timer, (struct slice){name, strlen(name)}, phase);
    if (symbol)
        return find_pair(timer, pass, find_function(timer, symbol, strlen(symbol)));
    return row_of(timer, pass);
}

void pass_timer_discount(struct pass_timer *timer, uint64_t start) {
    timer->paused_ns += clock_ns() - start;
}

static int64_t count_module(const struct bridge_pass_input *input) {
    uint64_t count = 0;
    FOR_FUNCTIONS (function, input->module)
        count += bridge_count_instructions(function, input->machine_code);
    return (int64_t)count;
}

// NULL when the function is gone. Not every function can be found by its symbol.
static LLVMValueRef find_again(const struct pass_timer *timer, LLVMModuleRef module,
                               const struct pass_target *target) {
    name_id symbol = timer->functions.items[target->function].symbol;
    LLVMValueRef function = LLVMGetNamedFunction(module, unit_name(timer->unit, symbol));
    if (function)
        return function;
    function = LLVMGetFirstFunction(module);
    while (function && function != target->value)
        function = LLVMGetNextFunction(function);
    return function;
}

// Turns each count into the change since the last call, which at first is the count itself.
static void count_instructions(struct pass_timer *timer, struct open_pass *open) {
    uint64_t start = clock_ns();
    bool whole = open->first_target == timer->targets.count && !open->input.replaceable;
    open->instructions = whole ? count_module(&open->input) - open->instructions : 0;
    for (uint32_t i = open->first_target; i < timer->targets.count; i++) {
        struct pass_target *target = &timer->targets.items[i];
        LLVMValueRef value =
            open->input.replaceable ? find_again(timer, open->input.module, target) : target->value;
        uint64_t count = value ? bridge_count_instructions(value, open->input.machine_code) : 0;
        target->instructions = (int64_t)count - target->instructions;
        open->instructions += target->instructions;
    }
    pass_timer_discount(timer, start);
}

// NULL when out of memory.
static struct open_pass *open_pass(struct pass_timer *timer, uint32_t pass, enum pass_phase phase,
                                   uint64_t now) {
    struct unit_header *header = &timer->unit->header;
    uint64_t *phase_ns = phase == PHASE_CODEGEN ? &header->codegen_ns
                         : phase == PHASE_HOST  ? &header->host_ns
                                                : &header->optimize_ns;
    bool starts_phase = !timer->open.count || LAST(timer->open).phase_ns != phase_ns;
    if (!timer->open.count && (timer->details & LLSCOPE_PASSES_TIMELINE))
        timer->thread = (uint32_t)gettid();
    // This clock is a system call, so it is too dear for each pass.
    if (!timer->open.count)
        timer->cpu_at_start = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!now && (pass || starts_phase))
        now = clock_ns();
    if (!succeeds(timer, PUSH(timer->open, {now, timer->paused_ns, 0, phase_ns, .pass = pass,
                                            .first_target = timer->targets.count,
                                            .starts_phase = starts_phase})))
        return NULL;
    if (pass)
        timer->passes.items[pass].open++;
    return &LAST(timer->open);
}

static void add_target(struct pass_timer *timer, uint32_t function, LLVMValueRef value) {
    uint32_t row = find_pair(timer, LAST(timer->open).pass, function);
    // The row is seldom in the cache, and can arrive while the pass runs.
    __builtin_prefetch(&timer->unit->passes.items[row].self_ns, 1);
    __builtin_prefetch(&timer->unit->passes.items[row].flags, 1);
    if (function)
        succeeds(timer, PUSH(timer->targets, {function, row, value}));
}

static inline void charge(struct pass_timer *timer, uint32_t row, const struct unit_pass *run) {
    unit_pass_add(&timer->unit->passes.items[row], run);
}

// Whether a run of this pass on this function is still open.
static bool is_inside(const struct pass_timer *timer, uint32_t pass, uint32_t function) {
    for (uint32_t i = 0; i < timer->open.count; i++) {
        const struct open_pass *outer = &timer->open.items[i];
        for (uint32_t t = outer->first_target; outer->pass == pass && t < outer[1].first_target;
             t++)
            if (timer->targets.items[t].function == function)
                return true;
    }
    return false;
}

// A pass inside itself adds no inclusive time. Mutually recursive functions share theirs evenly.
static void charge_run(struct pass_timer *timer, const struct open_pass *open,
                       struct unit_pass run) {
    uint32_t count = timer->targets.count - open->first_target;
    bool nested = --timer->passes.items[open->pass].open;
    struct unit_pass share = run;
    if (count > 1) {
        share.self_ns /= count;
        share.total_ns /= count;
        share.unchanged_ns /= count;
    }
    uint64_t total = share.total_ns;
    for (uint32_t i = open->first_target; i < timer->targets.count; i++) {
        const struct pass_target *target = &timer->targets.items[i];
        share.total_ns = nested && is_inside(timer, open->pass, target->function) ? 0 : total;
        share.instructions = count > 1 ? target->instructions : run.instructions;
        charge(timer, target->pair_row, &share);
    }
    run.total_ns = nested ? 0 : run.total_ns;
    charge(timer, row_of(timer, open->pass), &run);
}

static void add_to_timeline(struct pass_timer *timer, const struct open_pass *open, uint64_t now) {
    struct unit_span span = {open->start, now - open->start, row_of(timer, open->pass),
                             .thread = timer->thread};
    if (open->first_target < timer->targets.count)
        span.function =
            timer->functions.items[timer->targets.items[open->first_target].function].symbol;
    FOR_EACH (outer, timer->open)
        span.depth += outer->pass != 0;
    (void)UNIT_ADD(timer->unit, spans, span);
}

// `run` has the counts and flags, and gets the times here.
static void close_pass(struct pass_timer *timer, struct unit_pass run, uint64_t now) {
    struct open_pass *open = &timer->open.items[--timer->open.count];
    uint64_t total = open->child_ns;
    if (open->pass || open->starts_phase) {
        now = now ? now : clock_ns();
        // The clock may have been read before a pause that is known by now.
        uint64_t paused = timer->paused_ns - open->paused_before;
        total = MAX_OF(now - open->start, paused + open->child_ns) - paused;
    }
    if (!timer->open.count) {
        uint64_t ran = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - timer->cpu_at_start;
        timer->unit->header.waited_ns += MIN_OF(MAX_OF(now - open->start, ran) - ran, total);
    }
    if (open->input.module)
        count_instructions(timer, open);
    if (open->starts_phase)
        *open->phase_ns += total;
    if (timer->open.count) {
        struct open_pass *outer = open - 1;
        outer->child_ns += total;
        outer->child_instructions +=
            open->input.module ? open->instructions : open->child_instructions;
        *outer->phase_ns -= open->starts_phase ? total : 0;
    }
    if (open->pass) {
        run.total_ns = total;
        run.self_ns = total - open->child_ns;
        run.unchanged_ns = open->tells_changes && !run.changed_runs ? run.self_ns : 0;
        run.instructions = open->input.module ? open->instructions - open->child_instructions : 0;
        run.flags = (open->tells_changes || !run.runs ? 0U : PASS_CHANGES_UNKNOWN) |
                    (open->input.module || !run.runs ? 0U : PASS_UNCOUNTED);
        charge_run(timer, open, run);
        if (timer->details & LLSCOPE_PASSES_TIMELINE)
            add_to_timeline(timer, open, now);
    }
    timer->targets.count = open->first_target;
}

void pass_timer_begin_span(struct pass_timer *timer, const char *name, const char *function) {
    uint32_t pass = find_pass(timer, (struct slice){name, strlen(name)}, PHASE_HOST);
    if (open_pass(timer, pass, PHASE_HOST, 0) && function)
        add_target(timer, find_function(timer, function, strlen(function)), NULL);
}

bool pass_timer_end_span(struct pass_timer *timer) {
    if (!timer->open.count || LAST(timer->open).phase_ns != &timer->unit->header.host_ns)
        return false;
    close_pass(timer, (struct unit_pass){.runs = 1}, 0);
    return true;
}

static bool ends_with(struct slice name, const char *end) {
    size_t length = strlen(end);
    return name.length >= length && memcmp(name.bytes + name.length - length, end, length) == 0;
}

bool pass_is_scaffolding(struct slice name) {
    const char *parameters = name.length ? memchr(name.bytes, '<', name.length) : NULL;
    name.length = parameters ? (size_t)(parameters - name.bytes) : name.length;
    return ends_with(name, "PassManager") || ends_with(name, "PassAdaptor") ||
           ends_with(name, "ModuleInlinerWrapperPass") || ends_with(name, "DevirtSCCRepeatedPass");
}

static uint32_t identify(struct pass_timer *timer, struct bridge_pass *pass,
                         enum pass_phase phase) {
    if (pass->kind == BRIDGE_LEGACY)
        return pass->memo ? pass->memo : (pass->memo = find_pass(timer, pass->name, phase));
    uint64_t key = KEY(pass->name.bytes) << 16 ^ pass->name.length << 2 ^ (pass->kind + 1);
    uint64_t known = map_get(&timer->pass_by_address, key);
    if (!known) {
        known = 1 + (pass_is_scaffolding(pass->name) ? 0 : find_pass(timer, pass->name, phase));
        succeeds(timer, map_reserve(&timer->pass_by_address, USUAL_PASSES));
        succeeds(timer, map_put(&timer->pass_by_address, key, known));
    }
    return (uint32_t)known - 1;
}

static void name_unit(struct unit *unit, LLVMModuleRef module) {
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    unit->header.name = names_add(&unit->names, name, length);
}

static void begin_pass(void *user, struct bridge_pass *pass, struct bridge_pass_input *input,
                       uint64_t now) {
    struct pass_timer *timer = user;
    if (timer->off)
        return;
    enum pass_phase phase = pass->kind == BRIDGE_LEGACY     ? timer->legacy_phase
                            : pass->kind == BRIDGE_ANALYSIS ? PHASE_ANALYSIS
                                                            : PHASE_OPTIMIZE;
    bool counts = (timer->details & LLSCOPE_PASSES_INSTRUCTIONS) && phase != PHASE_ANALYSIS;
    // The count that ended the last pass came after `now`.
    struct open_pass *open =
        open_pass(timer, identify(timer, pass, phase), phase, counts ? 0 : now);
    if (!timer->unit->header.name && input->module)
        name_unit(timer->unit, input->module);
    if (!open || !open->pass)
        return;
    open->tells_changes = pass->kind == BRIDGE_TRANSFORM;
    // The names are taken now, because the pass may delete its functions.
    for (size_t i = 0; i < input->function_count; i++) {
        if (!input->memo || input->replaceable) {
            size_t length = 0;
            const char *symbol = LLVMGetValueName2(input->functions[i], &length);
            input->memo = find_function(timer, symbol, length);
        }
        add_target(timer, input->memo, input->functions[i]);
    }
    if (counts && input->module) {
        open->input = *input;
        count_instructions(timer, open);
    }
}

static void end_pass(void *user, bool changed, uint64_t now) {
    struct pass_timer *timer = user;
    // A span that a pass left open ends with the pass.
    while (pass_timer_end_span(timer))
        now = 0;
    if (timer->open.count)
        close_pass(timer, (struct unit_pass){.runs = 1, .changed_runs = changed}, now);
}

static void add_work(void *user, struct bridge_pass *pass, bool run, uint64_t start, uint64_t end) {
    struct pass_timer *timer = user;
    enum pass_phase phase = timer->legacy_phase;
    if (open_pass(timer, identify(timer, pass, phase), phase, start))
        close_pass(timer, (struct unit_pass){.runs = run}, end);
}

// Names lie all over LLVM's memory, and fetching them side by side is quicker than one by one.
static void meet_passes(void *user, struct bridge_pass *passes, size_t count) {
    struct pass_timer *timer = user;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(passes[i].name.bytes);
    for (size_t i = 0; i < count; i++)
        if (passes[i].name.bytes)
            identify(timer, &passes[i], timer->legacy_phase);
}

struct bridge_pass_observer pass_timer_observer(struct pass_timer *timer) {
    return (struct bridge_pass_observer){timer, begin_pass, end_pass, add_work, meet_passes};
}

void pass_timer_begin_phase(struct pass_timer *timer, enum pass_phase phase) {
    open_pass(timer, 0, phase, 0);
}

void pass_timer_end_phase(struct pass_timer *timer) {
    end_pass(timer, false, 0);
}

void pass_timer_begin_legacy(struct pass_timer *timer, enum pass_phase phase,
                             LLVMPassManagerRef manager) {
    timer->legacy_phase = phase;
    timer->markers = bridge_markers_create(pass_timer_observer(timer));
    if (manager)
        bridge_markers_insert(timer->markers, manager);
    pass_timer_begin_phase(timer, phase);
}

void pass_timer_poll(struct pass_timer *timer) {
    if (timer->markers)
        bridge_markers_seek(timer->markers);
}

void pass_timer_end_legacy(struct pass_timer *timer, bool expected) {
    if (!bridge_markers_destroy(timer->markers) && expected)
        timer->unit->header.flags |= UNIT_CODEGEN_UNTIMED;
    timer->markers = NULL;
    pass_timer_end_phase(timer);
}
