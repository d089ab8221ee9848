#include "output/view/view.h"

#include "arch/arch.h"
#include "output/view/memory.h"
#include "profile/memory_query.h"

enum { SCREEN_ROWS = 15, FALLBACK_CACHE_BYTES = 32 << 10 };

static llscope_error *compile_filter(struct view *view) {
    if (!view->options.filter)
        return NULL;
    int code = regcomp(&view->filter, view->options.filter, REG_EXTENDED | REG_NOSUB);
    view->has_filter = code == 0;
    if (code == 0)
        return NULL;
    if (code == REG_ESPACE)
        return error_no_memory();
    char cause[128];
    regerror(code, &view->filter, cause, sizeof cause);
    return error_new(LLSCOPE_ERROR_ARGUMENT, "bad filter '%s': %s", view->options.filter, cause);
}

uint64_t view_number_fact(struct view *view, const char *key) {
    return (uint64_t)DB_NUMBER(view->db, "SELECT value FROM facts WHERE key = ?", TEXT(key));
}

bool view_fact(struct view *view, const char *key) {
    return view_number_fact(view, key) != 0;
}

bool view_has(struct view *view, uint32_t flags) {
    return figures_have(view->db, flags);
}

bool view_has_types(struct view *view) {
    return DB_NUMBER(view->db, "SELECT known FROM type_coverage");
}

bool view_can_run(struct view *view) {
    return view_fact(view, "ran") ||
           !DB_NUMBER(view->db, "SELECT 1 FROM images UNION ALL SELECT 1 FROM processors UNION ALL"
                                " SELECT 1 FROM modules WHERE triple != ''"
                                " AND triple NOT GLOB '" TRIPLE_PROCESSOR "-*linux*'");
}

uint64_t view_rows(const struct view *view) {
    return view->options.top ? view->options.top : view->default_rows;
}

bool view_is_brief(const struct view *view) {
    return view->options.brief && !view->options.filter && !view->options.sort;
}

const char *view_sql(struct view *view, const struct text *sql) {
    db_fail(view->db, text_check(sql));
    return text_string(sql);
}

llscope_error *view_open(struct view *view, llscope_profile *profile,
                         const llscope_view_options *options, FILE *stream) {
    *view = (struct view){profile_figures(profile),
                          profile,
                          .stream = stream,
                          .order = "1",
                          .default_rows = SCREEN_ROWS,
                          .text_failures = text_failures()};
    TRY(options_read(options, &view->options, sizeof view->options));
    uint64_t cache = view->options.cache_bytes;
    view->line_bytes = view_number_fact(view, "line_bytes");
    view->line_bytes += !view->line_bytes;
    if (cache && (cache & (cache - 1) || cache < view->line_bytes))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "the cache size must be a power of two and hold a line, not %lu", cache);
    view->sample_lines = view_number_fact(view, "sample_lines");
    unsigned bin = first_resolved_bin(view->sample_lines);
    uint64_t smallest = view->line_bytes << (bin ? bin - 1 : 0);
    if (cache && cache < smallest)
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "one line in %lu was sampled, so the smallest cache is %lu bytes",
                         view->sample_lines, smallest);
    // Misses are known for powers of two, so a 48 KiB cache is taken as 32 KiB.
    cache = cache ? cache : view_number_fact(view, "cache_bytes");
    cache = MAX_OF(cache ? cache : FALLBACK_CACHE_BYTES, smallest);
    view->options.cache_bytes = 1ULL << (63 - __builtin_clzll(cache));
    figures_choose_cache(view->db, view->options.cache_bytes / view->line_bytes);
    TRY(db_take_error(view->db));
    TRY(compile_filter(view));
    view_add_functions(view, true);
    return NULL;
}

llscope_error *view_close(struct view *view) {
    llscope_error *error = db_take_error(view->db);
    error_keep_first(&error, text_check_since(view->text_failures));
    view_add_functions(view, false);
    if (view->has_filter)
        regfree(&view->filter);
    array_free(&view->links);
    text_free(&view->path_names);
    source_cache_free(&view->sources);
    names_free(&view->numbered);
    for (unsigned set = 0; set < LABEL_SETS; set++)
        labels_free(&view->labels[set]);
    if (view->stream && (fflush(view->stream) != 0 || ferror(view->stream)))
        error_keep_first(&error, error_from_errno("cannot write the output"));
    return error;
}

static void bind_named(sqlite3_stmt *statement, const char *name, uint64_t value) {
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_int64(statement, index, (int64_t)value);
}

static void bind_named_text(sqlite3_stmt *statement, const char *name, const char *text) {
    int index = sqlite3_bind_parameter_index(statement, name);
    if (index)
        sqlite3_bind_text(statement, index, text, -1, SQLITE_STATIC);
}

sqlite3_stmt *view_query(struct view *view, const char *sql) {
    SCOPED_TEXT struct text filled = {0};
    for (const char *mark; (mark = strstr(sql, "{order}")); sql = mark + strlen("{order}")) {
        text_append(&filled, sql, (size_t)(mark - sql));
        text_add(&filled, view->order);
    }
    text_add(&filled, sql);
    sqlite3_stmt *statement = db_prepare(view->db, view_sql(view, &filled));
    bind_named(statement, ":cache_bytes", view->options.cache_bytes);
    bind_named(statement, ":line_bytes", view->line_bytes);
    bind_named(statement, ":filtered", view->has_filter);
    bind_named(statement, ":rows", MIN_OF(view_rows(view), INT64_MAX));
    bind_named(statement, ":function", view->function);
    bind_named(statement, ":type", view->type);
    bind_named(statement, ":caller", view->caller);
    bind_named(statement, ":callee", view->callee);
    bind_named_text(statement, ":caller_name", view->options.callees_of);
    bind_named_text(statement, ":callee_name", view->options.callers_of);
    bind_named(statement, ":sample_bin", first_resolved_bin(view->sample_lines));
    bind_named(statement, ":sample_lines", MAX_OF(view->sample_lines, 1));
    return statement;
}

// Lists the key if it is not the user's.
static bool is_chosen_key(const struct view *view, const char *name, struct text *known) {
    if (!view->options.sort || equal(name, view->options.sort))
        return true;
    text_printf(known, "%s%s", known->length ? ", " : "", name);
    return false;
}

static llscope_error *choose_order(struct view *view, const struct sort_key *keys) {
    SCOPED_TEXT struct text known = {0};
    for (const struct sort_key *key = keys; key && key->order; key++) {
        view->order = key->order;
        if (!key->of_metrics && is_chosen_key(view, key->name, &known))
            return NULL;
        FOR_FUNCTION_METRICS (metric, key->of_metrics ? IN_JSON : 0) {
            if (is_chosen_key(view, metric->key, &known)) {
                view->sort_metric = metric;
                return NULL;
            }
        }
    }
    if (!view->options.sort)
        return NULL;
    return error_new(LLSCOPE_ERROR_ARGUMENT, "cannot sort by '%s'; %s%s", view->options.sort,
                     keys ? "the keys are " : "this view has one order", text_string(&known));
}

static llscope_error *choose_neighbour(struct view *view, const char *name, uint32_t *function) {
    llscope_error *error = view_find_function(view, name, function);
    if (llscope_error_get_code(error) != LLSCOPE_ERROR_NOT_FOUND || !sampled_calls_have(view, name))
        return error;
    llscope_error_destroy(error);
    *function = ONLY_SAMPLED;
    return NULL;
}

static llscope_error *choose_functions(struct view *view, const struct view_kind *kind) {
    const llscope_view_options *options = &view->options;
    if (kind == &function_view && !options->function)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "this view needs a function");
    if (kind == &function_view || kind == &trace_view)
        TRY(view_find_function(view, options->function, &view->function));
    if (kind == &call_tree_view || kind == &contexts_view || kind == &trace_view)
        TRY(view_find_function(view, options->from, &view->from));
    if (kind != &calls_view)
        return NULL;
    TRY(choose_neighbour(view, options->callers_of, &view->callee));
    return choose_neighbour(view, options->callees_of, &view->caller);
}

static llscope_error *print(struct view *view, const struct view_kind *kind) {
    TRY(choose_order(view, kind->keys));
    TRY(choose_functions(view, kind));
    TRY(kind == &layout_view ? view_find_type(view, view->options.type, &view->type) : NULL);
    figures_choose_function(view->db, view->function);
    TRY(kind->check ? kind->check(view) : NULL);
    if (!view->options.json) {
        kind->text(view);
        return NULL;
    }
    if (!kind->json)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "this view has no JSON form");
    fputs(kind->json_lines ? "" : "{", view->stream);
    kind->json(view);
    fputs(kind->json_lines ? "" : "\n}\n", view->stream);
    return NULL;
}

llscope_error *view_print(llscope_profile *profile, const struct view_kind *kind,
                          const llscope_view_options *options, FILE *stream) {
    struct view view;
    llscope_error *error = view_open(&view, profile, options, stream);
    if (!error)
        error = print(&view, kind);
    error_keep_first(&error, view_close(&view));
    return error;
}

llscope_error *llscope_profile_print(llscope_profile *profile, llscope_view which,
                                     const llscope_view_options *options, FILE *stream) {
    static const struct view_kind *const kinds[] = {
        [LLSCOPE_VIEW_SUMMARY] = &summary_view,
        [LLSCOPE_VIEW_STACK] = &stack_view,
        [LLSCOPE_VIEW_CALLS] = &calls_view,
        [LLSCOPE_VIEW_MEMORY] = &memory_view,
        [LLSCOPE_VIEW_BACKTRACE] = &backtrace_view,
        [LLSCOPE_VIEW_PASSES] = &passes_view,
        [LLSCOPE_VIEW_FRAMES] = &frames_view,
        [LLSCOPE_VIEW_STACK_USAGE] = &stack_usage_view,
        [LLSCOPE_VIEW_ASSUMPTIONS] = &assumptions_view,
        [LLSCOPE_VIEW_CALL_TREE] = &call_tree_view,
        [LLSCOPE_VIEW_FUNCTION] = &function_view,
        [LLSCOPE_VIEW_TRACE] = &trace_view,
        [LLSCOPE_VIEW_FOLDED] = &folded_view,
        [LLSCOPE_VIEW_REPORT] = &report_view,
        [LLSCOPE_VIEW_CONTEXTS] = &contexts_view,
        [LLSCOPE_VIEW_LAYOUT] = &layout_view,
        [LLSCOPE_VIEW_REMARKS] = &remarks_view,
        [LLSCOPE_VIEW_CHANGES] = &changes_view,
    };
    REQUIRE(profile && stream && (size_t)which < LENGTH(kinds));
    return view_print(profile, kinds[which], options, stream);
}
