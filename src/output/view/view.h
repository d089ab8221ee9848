// Views read only the profile. Each is a few SQL queries of the figures in profile/figures/, which
// these helpers print.
//
// A query may use :cache_bytes and :line_bytes, :sample_lines (N where one line in N was analysed),
// :sample_bin (the first reuse bin that sampling tells apart from those below),
// :function, :caller and :callee (the ids of the functions that the user chose, or 0),
// :type (the same for a type), :caller_name and :callee_name (as the user gave them),
// :rows (how many a table shows), matches(TEXT...) for the user's filter, :filtered for whether
// there is one, label(NAME) for what to call a function or a type, brief(NAME) for a short name
// that all its instances share, and {order} for the user's sort key.
#pragma once

#include "base/array.h"
#include "base/function_name.h"
#include "base/labels.h"
#include "base/names.h"
#include "format/collectors.h"
#include "output/view/function_metrics.h"
#include "output/view/shorten.h"
#include "profile/figures.h"

#include <regex.h>

struct sort_key {
    const char *name, *order;
    bool of_metrics; // it stands for the keys of all function metrics that are IN_JSON
};

struct path_link {
    uint32_t next;
    size_t name, key; // offsets in view.path_names
};

// The source files that have been asked for.
struct source_cache {
    struct names files;
    struct map by_file; // to the first of its lines, and how many there are
    index_array lines;  // offsets in `text`
    struct text text;
};

// As a chosen function: one that only sampled stacks have.
#define ONLY_SAMPLED UINT32_MAX

enum { LABEL_SETS = 3, BRIEF_ROWS = 5 };

struct view {
    struct db *db;
    llscope_profile *profile;
    llscope_view_options options;
    FILE *stream;
    const char *order;
    const struct function_metric *sort_metric; // that the user chose, or NULL
    regex_t filter;
    bool has_filter;
    uint64_t line_bytes, sample_lines;
    uint64_t default_rows;
    size_t text_failures;          // before it was opened
    bool printed;                  // something came before
    bool json_open;                // the outer object has a key already
    ARRAY(struct path_link) links; // by function, loaded at the first use
    struct text path_names;
    uint32_t function, caller, callee, from, type; // those that the options name, or 0
    struct source_cache sources;
    struct names numbered; // by the SQL function of that name
    struct labels labels[LABEL_SETS];
    unsigned loaded_label_sets;
};

struct view_kind {
    void (*text)(struct view *view);
    void (*json)(struct view *view);
    const struct sort_key *keys; // the first is the default; ends with a null order
    bool json_lines;             // its JSON is not one object
    llscope_error *(*check)(const struct view *view); // optional: of the options, before printing
};

extern const struct view_kind summary_view, stack_view, calls_view, memory_view, backtrace_view,
    passes_view, frames_view, stack_usage_view, assumptions_view, call_tree_view, function_view,
    trace_view, folded_view, report_view, contexts_view, layout_view, remarks_view, changes_view;

llscope_error *view_open(struct view *view, llscope_profile *profile,
                         const llscope_view_options *options, FILE *stream);
// Returns the first error since opening.
llscope_error *view_close(struct view *view);
// Opens, prints and closes.
llscope_error *view_print(llscope_profile *profile, const struct view_kind *kind,
                          const llscope_view_options *options, FILE *stream);
// The caller finalizes the statement, which is NULL after an error.
sqlite3_stmt *view_query(struct view *view, const char *sql);
// The text of a query that was put together in parts. Notes a failure to do so.
const char *view_sql(struct view *view, const struct text *sql);
// Whether the profile has the results of all of these collectors.
bool view_has(struct view *view, uint32_t flags);
// Whether they were collected, and there was room for them.
bool view_has_contexts(struct view *view);
// Whether it has accesses, and is from a release that looks for their types.
bool view_has_types(struct view *view);
// Whether its code is for a system on which llscope records.
bool view_can_run(struct view *view);
// How many rows a list shows.
uint64_t view_rows(const struct view *view);
// Whether text stops when it has answered the view's question. A search shows all.
bool view_is_brief(const struct view *view);
bool view_fact(struct view *view, const char *key);
uint64_t view_number_fact(struct view *view, const char *key);

// In lookup.c. NULL is function 0. The error says what the user could ask for instead.
llscope_error *view_find_function(struct view *view, const char *name, uint32_t *function);
// Appends a short list of the functions into which the one with this name was inlined.
void append_inlined_into(struct view *view, struct text *list, const char *name);

// In labels.c.
void view_append_label(struct view *view, struct text *text, const char *name);

// In sources.c. NULL when the profile lacks it; valid until the next call. SQL has this as
// source_line(FILE, LINE).
const char *view_source_line(struct view *view, const char *file, uint64_t line);
// Says how to get the source of the chosen function, or of any, if it lies in a system header.
void sources_print_hint(struct view *view);
void source_cache_free(struct source_cache *cache);

// In functions.c.
void view_add_functions(struct view *view, bool add);
void format_count(struct text *text, int64_t count);
void format_size(struct text *text, uint64_t bytes);
void format_time(struct text *text, uint64_t nanoseconds);

// In table.c. A column's name starts with its kind:
//   # a count   $ a size   @ nanoseconds   % a share   > other right-aligned text
//   < text      ~ text that may be shortened to fit    - dimmed text that may be shortened
//   & the name of a function or a type    ^ text that may lose its end
//   = text such as source, which comes last, and moves below its row for lack of room
// A column whose name ends in "?" is left out before the others become too narrow to read.
// A query that has its own LIMIT may end in the column "+", for how many rows it has without that.
// An unknown number is shown as "?", and an empty column not at all. Returns whether there were any
// rows.
bool text_table(struct view *view, const char *title, const char *sql);
// The same, with this many rows at most.
bool text_table_of(struct view *view, const char *title, uint64_t rows, const char *sql);

// In text.c.
enum { TEXT_INDENT = 2 };
void text_heading(struct view *view, const char *title);
// Prints the one column of each row as a paragraph.
void text_lines(struct view *view, const char *sql);
void text_paragraph(struct view *view, const char *words);
void text_indented(struct view *view, size_t indent, const char *words);
// A paragraph that stands apart from what came before.
void text_closing(struct view *view, const char *words);
// Says why a profile that was not run has no counts.
void text_not_run(struct view *view);
// Says that a list has this many rows more, if any.
void text_more_rows(struct view *view, uint64_t count);
enum tone { TONE_PLAIN, TONE_DIM, TONE_BOLD, TONE_FIGURE };
// Writes text that has been made safe.
void text_put(const struct view *view, enum tone tone, const char *safe);
// One line, never shortened: `margin` right-aligned in `margin_width` columns, then `body`.
void text_line(struct view *view, const char *margin, size_t margin_width, enum tone tone,
               const char *body);
// The same, shortened to the terminal's width, where there is one. In a pipe, only KEEP_START cuts
// very long lines.
void text_fitted_line(struct view *view, const char *margin, size_t margin_width, enum tone tone,
                      const char *body, enum shortening way);
// A tree's indentation. Past a screen's width, the level is written as a number.
void text_append_indent(struct text *text, uint64_t level);
// The profile's notes on this topic, or on all of them for NULL.
void text_notes(struct view *view, const char *topic);

// In json.c. A column's name is its key, after '?' for a boolean or '*' for JSON text.
void json_append_field(struct text *out, sqlite3_stmt *row, int column);
void json_append_integer(struct text *out, int64_t number);
void json_fields(struct view *view, const char *sql);
void json_rows(struct view *view, const char *key, const char *sql);
// The same, limited by an explicit --top. The query has no limit of its own.
void json_top_rows(struct view *view, const char *key, const char *sql);
void json_notes(struct view *view, const char *topic);
// Writes and clears the text, which is worth doing once it has this many bytes.
enum { JSON_BATCH_BYTES = 1 << 16 };
void json_flush(struct view *view, struct text *out);
// For rows that come from no one query. Set the view, and append each row's fields to `out`.
struct json_writer {
    struct view *view;
    struct text out;
    uint64_t rows;
};
void json_start_rows(struct json_writer *writer, const char *key);
void json_start_row(struct json_writer *writer);
void json_end_rows(struct json_writer *writer);

// The parts of the summary.
void stack_summary(struct view *view);
void calls_summary(struct view *view);
void memory_summary(struct view *view);
void passes_summary(struct view *view);
void backtrace_summary(struct view *view);

// Parts that several views share. They heed the view's chosen functions.
void backtrace_json_crash(struct view *view);
void call_tree_excerpt(struct view *view);
void calls_print_neighbours(struct view *view);
void calls_json_edges(struct view *view, const char *key);
llscope_error *context_print_call_tree(struct view *view, uint64_t default_rows);
void allocation_paths_print(struct view *view);
void allocation_paths_json(struct view *view);
void instructions_print_lines(struct view *view);
void instructions_json_lines(struct view *view);
void memory_print_lines(struct view *view, const char *title);
void memory_print_estimate(struct view *view);
void memory_json_sites(struct view *view);
void samples_print(struct view *view, bool with_lines);
void samples_json(struct view *view);
bool sampled_calls_have(struct view *view, const char *name);
void sampled_calls_print(struct view *view);
void sampled_calls_json(struct view *view);
void append_folded_frame(struct text *line, const char *label, const char *suffix);
void sharing_summary(struct view *view);
void sharing_print(struct view *view);
void sharing_json(struct view *view);

// In listing.c. IR between its source lines: the chosen function's with all that was counted, or
// any function's, plain and indented. False when the profile has no IR for it.
bool listing_print(struct view *view);
// Only its hottest blocks and the accesses that miss most. False unless it is long and has run.
bool listing_print_excerpt(struct view *view);
bool listing_print_plain(struct view *view, uint32_t function, size_t indent);
// Appends the IR alone.
bool listing_append(struct view *view, uint32_t function, struct text *text);

// Without a filter, this does not even read the columns.
#define IS_MATCH(columns) " (NOT :filtered OR matches(" columns ")) "

#define FACT(key) "(SELECT value FROM facts WHERE key = '" key "')"

#define IS_PARTIAL(name) "EXISTS (SELECT 1 FROM partial_collectors WHERE collector = '" name "')"
#define CALLS_PARTIAL IS_PARTIAL("calls")
#define BLOCKS_PARTIAL IS_PARTIAL("blocks")
#define MEMORY_PARTIAL IS_PARTIAL("memory")
#define CONTEXTS_PARTIAL IS_PARTIAL("contexts")
#define SAMPLES_PARTIAL IS_PARTIAL("samples")

// Ends a function's place. There is none where all JIT code is gone, as when a host has shut down.
#define REMOVAL_MARK(removed)                                                                      \
    " || iif(" removed                                                                             \
    " AND EXISTS (SELECT 1 FROM functions WHERE jit AND NOT removed), ' (removed)', '')"

// The label of a row of `functions` that has been joined with its row of twin_functions.
#define NUMBERED_LABEL(name) " label(" name ") || coalesce('#' || number, '') "
#define JOIN_TWINS(id) " LEFT JOIN twin_functions ON twin = " id " "

// Of a row of `functions`.
#define JIT_KEYS " jit AS \"?jit\", removed AS \"?removed\""

// For the table alias o: what --object takes. NULL for unknown memory.
#define OBJECT_LABEL                                                                               \
    "coalesce(o.name, o.file || ':' || o.line, o.function_name, nullif(o.kind, 'unknown'))"

// A site's place in JSON, for the table alias s.
#define SITE_KEYS                                                                                  \
    " s.file, s.line, s.col AS \"column\", s.inlined AS \"*inlined\","                             \
    " s.inlined_keys AS \"*inlined_ids\", s.block, s.block_name,"                                  \
    " s.instruction, s.ir "
// A line of source for a table.
#define SOURCE_TEXT(file, line) " trim(replace(source_line(" file ", " line "), char(9), ' ')) "
// A site's place in text. Without a source line, the IR says what it is.
#define SITE_PLACE "s.place || coalesce('  ' || iif(s.place GLOB '%*', s.ir, NULL), '')"
