// Chrome's trace events, for Perfetto and speedscope: the passes' timeline and the call trace.
#include "output/export/export.h"

#include "profile/event_reader.h"

// These take about 45 MB, and viewers hold the whole file in memory.
enum { DEFAULT_CALLS = 200000 };
// Lengths are sorted into bins, with this many bits after the leading one.
enum { PRECISION = 4, LENGTH_BINS = 64 << PRECISION };
enum { COMPILER_PID = 1, FIRST_PID = 2, FLUSH_BYTES = 1 << 16 };

struct open_call {
    uint32_t edge;
    uint64_t ticks;
};

struct chrome {
    struct exporter *exporter;
    struct text text;
    bool started;
    uint64_t tick_femtoseconds;
    uint64_t calls_by_length[LENGTH_BINS];
    unsigned shortest_bin; // of the calls to write
    struct names words;
    struct map edges; // to their JSON, in `words`

    // The thread that is being read.
    uint32_t thread, process;
    ARRAY(struct open_call) calls;
    uint32_t calls_begun; // those open calls that have been written
};

static void chrome_free(struct chrome *out) {
    text_free(&out->text);
    names_free(&out->words);
    map_free(&out->edges);
    array_free(&out->calls);
}

static void start_event(struct chrome *out, char phase, uint64_t pid, uint64_t tid,
                        uint64_t nanoseconds) {
    if (out->text.length >= FLUSH_BYTES)
        db_fail(out->exporter->view.db, export_flush(out->exporter, &out->text));
    text_printf(&out->text, "%s\n{\"ph\":\"%c\",\"pid\":%lu,\"tid\":%lu,\"ts\":%lu.%03lu",
                out->started ? "," : "", phase, pid, tid, nanoseconds / 1000, nanoseconds % 1000);
    out->started = true;
}

static void add_field(struct text *text, const char *lead, const char *value) {
    text_add(text, lead);
    text_append_json(text, value);
}

static void add_title(struct chrome *out, const char *kind, uint64_t pid, uint64_t tid,
                      const char *title) {
    start_event(out, 'M', pid, tid, 0);
    add_field(&out->text, ",\"cat\":\"__metadata\",\"name\":", kind);
    add_field(&out->text, ",\"args\":{\"name\":", title);
    text_add(&out->text, "}}");
}

struct open_run {
    uint64_t tid, end_ns;
    name_id words; // its name and category, which some readers need again at its end
};

typedef ARRAY(struct open_run) open_runs;

static void end_runs(struct chrome *out, open_runs *open, uint64_t depth) {
    for (; open->count > depth; open->count--) {
        start_event(out, 'E', COMPILER_PID, LAST(*open).tid, LAST(*open).end_ns);
        text_add(&out->text, names_get(&out->words, LAST(*open).words));
        text_add(&out->text, "}");
    }
}

// A run often starts as the last one ends. Given lengths, readers round those into overlaps.
static llscope_error *add_passes(struct chrome *out) {
    add_title(out, "process_name", COMPILER_PID, 0, "Compiling");
    SCOPED_ARRAY open_runs open = {0};
    uint64_t tid = UINT64_MAX;
    DB_FOR (row, out->exporter->view.db,
            "SELECT tid, start_ns, duration_ns, p.name, phase, m.name, coalesce(f.name, m.name)"
            " FROM pass_spans JOIN passes p ON p.id = pass JOIN modules m ON m.id = p.module"
            " LEFT JOIN pass_functions f ON f.id = pass_function ORDER BY tid, start_ns, depth") {
        uint64_t start_ns = db_column(row, 1);
        uint32_t depth = tid == db_column(row, 0) ? open.count : 0;
        while (depth && open.items[depth - 1].end_ns <= start_ns)
            depth--;
        end_runs(out, &open, depth);
        if (tid != db_column(row, 0))
            add_title(out, "thread_name", COMPILER_PID, tid = db_column(row, 0), "Passes");
        SCOPED_TEXT struct text words = {0};
        add_field(&words, ",\"name\":", db_column_text(row, 3));
        add_field(&words, ",\"cat\":", db_column_text(row, 4));
        TRY(text_check(&words));
        TRY(PUSH(open,
                 {tid, start_ns + db_column(row, 2), names_intern(&out->words, words.bytes)}));
        start_event(out, 'B', COMPILER_PID, tid, start_ns);
        text_add(&out->text, words.bytes);
        add_field(&out->text, ",\"args\":{\"module\":", db_column_text(row, 5));
        add_field(&out->text, ",\"detail\":", db_column_text(row, 6));
        text_add(&out->text, "}}");
    }
    end_runs(out, &open, 0);
    return text_check(&out->words.text);
}

static const char *edge_json(struct chrome *out, uint32_t edge) {
    struct db *db = out->exporter->view.db;
    name_id words = (name_id)map_get(&out->edges, edge + 1UL);
    if (words)
        return names_get(&out->words, words);
    SCOPED_TEXT struct text json = {0};
    DB_FOR (row, db,
            "SELECT coalesce(brief(f.name), '?'), s.place FROM (SELECT 1)"
            " LEFT JOIN event_edges e ON e.id = ? LEFT JOIN functions f ON f.id = e.callee"
            " LEFT JOIN sites s ON s.id = e.site",
            INT(edge)) {
        add_field(&json, ",\"cat\":\"call\",\"name\":", db_column_text(row, 0));
        if (!db_column_is_null(row, 1))
            add_field(&json, ",\"args\":{\"from\":", db_column_text(row, 1));
        text_add(&json, db_column_is_null(row, 1) ? "}" : "}}");
    }
    words = names_intern(&out->words, text_string(&json));
    db_fail(db, text_check(json.failed ? &json : &out->words.text));
    db_fail(db, map_put(&out->edges, edge + 1UL, words));
    return names_get(&out->words, words);
}

static uint64_t nanoseconds(const struct chrome *out, uint64_t ticks) {
    return (uint64_t)((unsigned __int128)ticks * out->tick_femtoseconds / 1000000);
}

static void add_call_event(struct chrome *out, char phase, uint32_t edge, uint64_t ticks) {
    start_event(out, phase, out->process + FIRST_PID, out->thread + 1UL, nanoseconds(out, ticks));
    text_add(&out->text, edge_json(out, edge));
}

static unsigned length_bin(uint64_t ticks) {
    unsigned shift = 63U - (unsigned)__builtin_clzll(ticks | 1 << PRECISION) - PRECISION;
    return (shift << PRECISION) + (unsigned)(ticks >> shift);
}

static void count_call(struct chrome *out, uint64_t end) {
    out->calls_by_length[length_bin(end - LAST(out->calls).ticks)]++;
}

// A call is known to be long enough only at its end, and then so are all that are open around it.
static void write_call(struct chrome *out, uint64_t end) {
    if (length_bin(end - LAST(out->calls).ticks) < out->shortest_bin)
        return;
    for (; out->calls_begun < out->calls.count; out->calls_begun++) {
        const struct open_call *call = &out->calls.items[out->calls_begun];
        add_call_event(out, 'B', call->edge, call->ticks);
    }
    add_call_event(out, 'E', LAST(out->calls).edge, end);
    out->calls_begun--;
}

static llscope_error *read_thread(struct chrome *out, void (*ended)(struct chrome *, uint64_t)) {
    SCOPED(event_reader_free) struct event_reader reader = {out->exporter->view.db, out->thread};
    out->calls.count = out->calls_begun = 0;
    for (const struct event *event; (event = event_reader_next(&reader));) {
        if (event->kind == TRACED_CALL)
            TRY(PUSH(out->calls, {event->edge, event->ticks}));
        if (event->kind == TRACED_RETURN && out->calls.count) {
            ended(out, event->ticks);
            out->calls.count--;
        }
    }
    return NULL;
}

static void choose_calls(struct chrome *out) {
    uint64_t limit = out->exporter->options.top ? out->exporter->options.top : DEFAULT_CALLS;
    uint64_t kept = 0;
    uint64_t all = 0;
    for (unsigned bin = LENGTH_BINS; bin--;) {
        all += out->calls_by_length[bin];
        if (all <= limit) {
            kept = all;
            out->shortest_bin = bin;
        }
    }
    if (kept < all)
        export_note(out->exporter, "Of %lu calls, this has the longest %lu; --top N allows more.",
                    all, kept);
    export_note(out->exporter, "Calls' times include the cost of recording them.");
}

static llscope_error *add_calls(struct chrome *out) {
    struct db *db = out->exporter->view.db;
    export_notes_on(out->exporter, "trace");
    for (int writing = 0; writing < 2; writing++) {
        if (writing)
            choose_calls(out);
        DB_FOR (row, db,
                "SELECT thread, process, 'Process ' || coalesce(process, 0), 'Thread ' || thread"
                " FROM (SELECT DISTINCT thread FROM event_blocks)"
                " LEFT JOIN threads ON id = thread ORDER BY 1") {
            out->thread = (uint32_t)db_column(row, 0);
            out->process = (uint32_t)db_column(row, 1);
            uint64_t pid = out->process + FIRST_PID;
            if (writing) {
                add_title(out, "process_name", pid, 0, db_column_text(row, 2));
                add_title(out, "thread_name", pid, out->thread + 1UL, db_column_text(row, 3));
            }
            TRY(read_thread(out, writing ? write_call : count_call));
        }
    }
    return NULL;
}

llscope_error *export_chrome(struct exporter *exporter) {
    struct view *view = &exporter->view;
    bool has_passes = DB_NUMBER(view->db, "SELECT 1 FROM pass_spans LIMIT 1");
    bool has_calls = view_has(view, COLLECT_CALL_TRACE);
    if (!has_passes && !has_calls)
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "the profile has no events in order: --timeline keeps the passes', and "
                         "--trace=calls the program's");
    SCOPED(chrome_free)
    struct chrome out = {exporter,
                         .tick_femtoseconds = view_number_fact(view, "tick_femtoseconds")};
    text_add(&out.text, "{\"traceEvents\":[");
    if (has_passes) {
        export_notes_on(exporter, "passes");
        TRY(add_passes(&out));
    }
    if (has_calls)
        TRY(add_calls(&out));
    if (has_calls && has_passes)
        export_note(exporter, "Compiling and running each start at time 0.");
    text_add(&out.text, "\n],\n\"displayTimeUnit\":\"ns\",\n\"otherData\":{\"notes\":[");
    const char *lead = "";
    FOR_NAMES (note, exporter->notes) {
        add_field(&out.text, lead, note);
        lead = ",";
    }
    text_add(&out.text, "]}}\n");
    return view->db->error ? NULL : export_flush(exporter, &out.text);
}
