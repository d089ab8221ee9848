#include "compiler/measure/frontend.h"

#include "base/file.h"
#include "base/function_name.h"
#include "bridge/time_trace.h"

// A header being read or a template being instantiated. These nest.
struct event {
    uint64_t start_ns, duration_ns, self_ns;
    name_id name;
    enum frontend_kind kind;
    uint32_t parent; // 1 + its index
};

struct trace {
    struct unit *unit;
    ARRAY(struct event) events; // each comes after those inside it
    index_array orphans;        // whose parents have not come yet
    struct map paths;           // by their spellings
    struct text given, name;
};

static void trace_free(struct trace *trace) {
    array_free(&trace->events);
    array_free(&trace->orphans);
    map_free(&trace->paths);
    text_free(&trace->given);
    text_free(&trace->name);
}

static name_id intern_as(struct trace *trace, void (*append)(struct text *, const char *)) {
    text_clear(&trace->name);
    append(&trace->name, text_string(&trace->given));
    trace->unit->failed |= trace->given.failed || trace->name.failed;
    return names_intern(&trace->unit->names, text_string(&trace->name));
}

static void set_given(struct trace *trace, struct slice given) {
    text_clear(&trace->given);
    text_append(&trace->given, given.bytes, given.length);
}

static name_id add_file(struct trace *trace, struct slice given) {
    set_given(trace, given);
    name_id spelling = intern_as(trace, path_append_tidy);
    name_id path = (name_id)map_get(&trace->paths, spelling + 1UL);
    if (path)
        return path;
    path = intern_as(trace, path_append_absolute);
    (void)UNIT_ADD(trace->unit, files, {path, spelling});
    trace->unit->failed |= !!map_put(&trace->paths, spelling + 1UL, path);
    return path;
}

// The clock counts microseconds, so an event that ended as this one began may seem to lie inside.
static llscope_error *add_event(struct trace *trace, struct event event) {
    event.self_ns = event.duration_ns;
    while (trace->orphans.count) {
        struct event *inner = &trace->events.items[LAST(trace->orphans)];
        if (inner->start_ns < event.start_ns ||
            inner->start_ns + inner->duration_ns <= event.start_ns)
            break;
        inner->parent = trace->events.count + 1;
        event.self_ns -= MIN_OF(event.self_ns, inner->duration_ns);
        trace->orphans.count--;
    }
    TRY(PUSH(trace->orphans, trace->events.count));
    return PUSH(trace->events, event);
}

enum { WHOLE, SOURCE, CLASS, FUNCTION };

static const char *const event_names[] = {[WHOLE] = "Total Frontend",
                                          [SOURCE] = "Source",
                                          [CLASS] = "InstantiateClass",
                                          [FUNCTION] = "InstantiateFunction"};

static void take_event(void *user, const struct bridge_trace_event *given) {
    struct trace *trace = user;
    struct event event = {given->start_ns, given->duration_ns};
    if (given->name == WHOLE) {
        trace->unit->header.frontend_ns = MAX_OF(given->duration_ns, 1);
        return;
    }
    if (given->name == SOURCE) {
        event.name = add_file(trace, given->detail);
    } else {
        set_given(trace, given->detail);
        event.name = intern_as(trace, append_bare_name);
        event.kind = FRONTEND_TEMPLATE;
    }
    trace->unit->failed |= !!add_event(trace, event);
}

static uint64_t key_of(const struct event *event) {
    return PAIR_KEY(event->kind + 1, event->name);
}

// Goes backwards, which meets each event before those inside it.
static llscope_error *sum_events(struct trace *trace, name_id source) {
    struct unit *unit = trace->unit;
    SCOPED_ARRAY index_array open = {0};
    SCOPED_MAP struct map open_by_name = {0};
    SCOPED_MAP struct map rows = {0};
    for (uint32_t i = trace->events.count; i--;) {
        const struct event *event = &trace->events.items[i];
        for (; open.count && LAST(open) + 1 != event->parent; open.count--)
            TRY(map_add(&open_by_name, key_of(&trace->events.items[LAST(open)]), (uint64_t)-1));
        const struct event *parent = open.count ? &trace->events.items[LAST(open)] : NULL;
        name_id includer = event->kind != FRONTEND_HEADER              ? 0
                           : parent && parent->kind == FRONTEND_HEADER ? parent->name
                                                                       : source;
        uint64_t *row = map_slot(&rows, PAIR_KEY(includer + 1UL, event->name));
        if (!row)
            return error_no_memory();
        if (!*row)
            *row = UNIT_ADD(unit, frontend_parts,
                            {.kind = event->kind, .name = event->name, .includer = includer});
        struct unit_frontend_part *part = &unit->frontend_parts.items[*row];
        part->count++;
        part->self_ns += event->self_ns;
        part->total_ns += map_get(&open_by_name, key_of(event)) ? 0 : event->duration_ns;
        TRY(PUSH(open, i));
        TRY(map_add(&open_by_name, key_of(event), 1));
    }
    return unit_check(unit);
}

llscope_error *frontend_measure(LLVMModuleRef module, bool is_users_trace, struct unit **times) {
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    SCOPED(trace_free) struct trace trace = {unit};
    bridge_read_time_trace(
        (struct bridge_trace_reader){event_names, LENGTH(event_names), take_event, &trace},
        !is_users_trace);
    if (!unit->header.frontend_ns)
        return NULL;
    struct slice source = {0};
    source.bytes = LLVMGetSourceFileName(module, &source.length);
    TRY(sum_events(&trace, add_file(&trace, source)));
    *times = unit;
    unit = NULL;
    return NULL;
}

llscope_error *frontend_pack(LLVMModuleRef module, enum destination destination,
                             const struct unit *times) {
    SCOPED_TEXT struct text bytes = {0};
    TRY(unit_serialize(times, &bytes));
    return baggage_add(module, BAGGAGE_OF_FRONTEND, destination,
                       &(struct baggage){{bytes.bytes, bytes.length}});
}

static llscope_error *add_piece(void *unit, const struct baggage *piece) {
    SCOPED_UNIT struct unit *times = NULL;
    size_t used = 0;
    TRY(unit_deserialize(piece->bytes.bytes, piece->bytes.length, &used, &times));
    return unit_add_frontend(unit, times);
}

llscope_error *frontend_take(LLVMModuleRef module, struct unit *unit) {
    return baggage_take(module, BAGGAGE_OF_FRONTEND, add_piece, unit);
}
