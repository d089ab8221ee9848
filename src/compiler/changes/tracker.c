#include "compiler/changes/tracker.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/function_name.h"
#include "bridge/demangle.h"
#include "bridge/ir.h"
#include "compiler/changes/function_text.h"

#include <errno.h>
#include <fcntl.h>

void tracker_free(struct tracker *tracker) {
    array_free(&tracker->open);
    map_free(&tracker->runs);
    LLVMDisposeMessage(tracker->input);
}

bool tracker_parse_run(const char *run, struct slice *pass, uint32_t *number) {
    const char *colon = strrchr(run, ':');
    bool has_number = colon && (colon == run || colon[-1] != ':');
    char *end = NULL;
    unsigned long given = has_number ? strtoul(colon + 1, &end, 10) : 0;
    *pass = (struct slice){run, has_number ? (size_t)(colon - run) : strlen(run)};
    *number = (uint32_t)given;
    return pass->length && (!has_number || (given && given <= UINT32_MAX && !*end));
}

static enum match match_function(LLVMValueRef function, const char *typed) {
    if (LLVMIsDeclaration(function))
        return MATCH_NONE;
    if (equal(ir_name(function), typed))
        return MATCH_ID;
    SCOPED_FREE char *name = bridge_demangle(ir_name(function));
    return name ? match_name(name, typed) : MATCH_NONE;
}

static LLVMValueRef tracked_function(const struct tracker *tracker) {
    LLVMValueRef function =
        tracker->symbol ? LLVMGetNamedFunction(tracker->module,
                                               unit_name(tracker->timer->unit, tracker->symbol))
                        : NULL;
    return function && !LLVMIsDeclaration(function) ? function : NULL;
}

// False if it is as it was.
static bool read_text(struct tracker *tracker) {
    LLVMValueRef function = tracked_function(tracker);
    SCOPED_TEXT struct text text = {0};
    if (function)
        function_text_append(&text, function);
    tracker->timer->unit->failed |= text.failed;
    name_id before = tracker->text;
    tracker->text = names_intern(&tracker->timer->unit->names, text_string(&text));
    tracker->fingerprint = function ? function_fingerprint(function) : 0;
    return tracker->text != before;
}

// Each of the best matches gets a row, so that the user can be asked to choose.
static void choose_function(struct tracker *tracker) {
    struct unit *unit = tracker->timer->unit;
    enum match best = MATCH_NONE;
    FOR_FUNCTIONS (function, tracker->module) {
        enum match match = match_function(function, tracker->request.function);
        if (match > best || match == MATCH_NONE)
            continue;
        unit->changes.count = match < best ? 1 : unit->changes.count;
        best = match;
        (void)UNIT_ADD(unit, changes, {.function = names_intern(&unit->names, ir_name(function))});
    }
    if (unit->changes.count != 2)
        return;
    tracker->symbol = LAST(unit->changes).function;
    read_text(tracker);
    LAST(unit->changes).text = tracker->text;
}

static bool write_input(const struct tracker *tracker, int file) {
    static const char title[] = REPRODUCER_TITLE "\n";
    return file >= 0 && file_write_all(file, title, sizeof title - 1) &&
           file_write_all(file, tracker->input, strlen(tracker->input));
}

static void keep_input(struct tracker *tracker, const struct tracked_run *run) {
    struct slice pass = {0};
    uint32_t number = 0;
    const char *name = unit_name(tracker->timer->unit, run->pass);
    if (!tracker->request.run || tracker->input ||
        !tracker_parse_run(tracker->request.run, &pass, &number) || strlen(name) != pass.length ||
        !starts_with(pass.bytes, name) || (number && number != run->number))
        return;
    tracker->input = bridge_print_exactly(tracker->module);
    tracker->input_depth = tracker->open.count;
    tracker->candidate =
        (struct unit_reproducer){run->pass, tracker->last_pass, .run = run->number};
}

static void weigh_input(struct tracker *tracker, uint64_t ns) {
    struct unit *unit = tracker->timer->unit;
    if (ns >= tracker->slowest_ns) {
        tracker->slowest_ns = ns;
        tracker->candidate.result = tracker->text;
        SCOPED_DESCRIPTOR int file =
            open(tracker->request.file, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
        tracker->candidate.write_error = write_input(tracker, file) ? 0 : (uint32_t)errno;
        unit->reproducers.count = 1;
        (void)UNIT_ADD(unit, reproducers, tracker->candidate);
    }
    LLVMDisposeMessage(tracker->input);
    tracker->input = NULL;
}

static bool runs_on(const struct bridge_pass_input *input, LLVMValueRef function) {
    for (size_t i = 0; i < input->function_count; i++)
        if (input->functions[i] == function)
            return true;
    return function && !input->function_count;
}

static void begin_pass(void *user, struct bridge_pass *pass, struct bridge_pass_input *input,
                       uint64_t now) {
    struct tracker *tracker = user;
    struct pass_timer *timer = tracker->timer;
    pass_timer_observer(timer).begin(timer, pass, input, now);
    uint64_t start = clock_ns();
    if (!tracker->module && (tracker->module = input->module))
        choose_function(tracker);
    struct tracked_run run = {0};
    if (pass->kind == BRIDGE_TRANSFORM) {
        run.pass = names_add(&timer->unit->names, pass->name.bytes, pass->name.length);
        run.is_on_module = !input->function_count;
        run.reaches_callers = input->replaceable || run.is_on_module;
        run.is_on_loop = input->is_loop;
    }
    if (run.pass && runs_on(input, tracked_function(tracker))) {
        timer->unit->failed |= !!map_add(&tracker->runs, run.pass, 1);
        run.number = (uint32_t)map_get(&tracker->runs, run.pass);
        keep_input(tracker, &run);
    }
    pass_timer_discount(timer, start);
    run.start_ns = clock_ns();
    run.paused_before = timer->paused_ns;
    timer->unit->failed |= !!PUSH(tracker->open, run);
}

static bool only_runs_others(const struct tracker *tracker, const struct tracked_run *run) {
    const char *name = unit_name(tracker->timer->unit, run->pass);
    return pass_is_scaffolding((struct slice){name, strlen(name)});
}

// A pass may change a function and say that it has kept every analysis, and one that runs on a
// callee may change its calls. Printing a large function for each of its loops would take minutes.
static bool may_have_changed(const struct tracker *tracker, const struct tracked_run *run,
                             bool says_so) {
    if (run->number && !only_runs_others(tracker, run) && (says_so || !run->is_on_loop))
        return true;
    if (!run->number && !(says_so && run->reaches_callers))
        return false;
    LLVMValueRef function = tracked_function(tracker);
    return tracker->fingerprint != (function ? function_fingerprint(function) : 0);
}

static void end_run(struct tracker *tracker, const struct tracked_run *run, bool changed,
                    uint64_t end) {
    struct unit *unit = tracker->timer->unit;
    uint64_t ns = end - run->start_ns - (tracker->timer->paused_ns - run->paused_before);
    // Passes make functions too, as when they specialise one.
    if (run->is_on_module && unit->changes.count == 1 &&
        LLVMGetNamedFunction(tracker->module, tracker->request.function) &&
        !LLVMIsDeclaration(LLVMGetNamedFunction(tracker->module, tracker->request.function))) {
        tracker->symbol = names_intern(&unit->names, tracker->request.function);
        (void)UNIT_ADD(unit, changes, {.function = tracker->symbol});
    }
    if (may_have_changed(tracker, run, changed) && read_text(tracker))
        (void)UNIT_ADD(unit, changes, {ns, tracker->symbol, run->pass, tracker->text, run->number});
    if (tracker->input && tracker->input_depth == tracker->open.count)
        weigh_input(tracker, ns);
    if (run->number && !only_runs_others(tracker, run))
        tracker->last_pass = run->pass;
}

static void end_pass(void *user, bool changed, uint64_t now) {
    struct tracker *tracker = user;
    uint64_t end = clock_ns();
    if (tracker->open.count && tracker->open.items[--tracker->open.count].pass)
        end_run(tracker, &tracker->open.items[tracker->open.count], changed, end);
    pass_timer_discount(tracker->timer, end);
    pass_timer_observer(tracker->timer).end(tracker->timer, changed, now);
}

struct bridge_pass_observer tracker_observer(struct tracker *tracker) {
    return (struct bridge_pass_observer){tracker, begin_pass, end_pass};
}
