// Views read only the profile. Each is a few SQL queries, which these helpers print.
//
// A query may use :cache_bytes, :line_bytes and :miss_bin (the first reuse bin that misses),
// matches(TEXT...) for the user's filter, and {order} for the user's sort key.
#pragma once

#include "base/array.h"
#include "profile/profile.h"

#include <regex.h>

struct sort_key {
    const char *name, *order;
};

struct path_step {
    uint32_t next;
    size_t name, key; // offsets in view.path_names
};

struct view {
    struct db *db;
    llscope_view_options options;
    FILE *stream;
    const char *order;
    regex_t filter;
    bool has_filter;
    uint64_t line_bytes;
    uint64_t default_rows;
    bool printed;                  // something came before
    bool json_open;                // the outer object has a key already
    ARRAY(struct path_step) steps; // by function, loaded at the first use
    struct text path_names;
};

struct view_kind {
    void (*text)(struct view *view);
    void (*json)(struct view *view);
    const struct sort_key *keys; // the first is the default; ends with a null name
};

extern const struct view_kind summary_view, stack_view, calls_view, memory_view, backtrace_view,
    passes_view, frames_view, stack_usage_view, assumptions_view;

llscope_error *view_open(struct view *view, llscope_profile *profile,
                         const llscope_view_options *options, FILE *stream);
// Returns the first error since opening.
llscope_error *view_close(struct view *view);
// The caller finalizes the statement, which is NULL after an error.
sqlite3_stmt *view_query(struct view *view, const char *sql);
bool view_fact(struct view *view, const char *key);

// In brief.c. A long C++ name loses its result type, template arguments, parameters and outer
// namespaces. SQL has this as brief(NAME).
void append_brief_name(struct text *text, const char *name);

// In functions.c.
void view_add_functions(struct view *view, bool add);
void format_count(struct text *text, int64_t count);
void format_size(struct text *text, uint64_t bytes);
void format_time(struct text *text, uint64_t nanoseconds);

// In text.c. A column's name starts with its kind:
//   # a count   $ a size   @ nanoseconds   % a share   > other right-aligned text
//   < text      ~ text that may be shortened to fit    - dimmed text that may be shortened
//   & a function's name
// An unknown number is shown as "?". Returns whether there were any rows.
bool text_table(struct view *view, const char *title, const char *sql);
// The same, with this many rows at most.
bool text_table_of(struct view *view, const char *title, uint64_t rows, const char *sql);
void text_heading(struct view *view, const char *title);
// Prints the one column of each row as a paragraph.
void text_lines(struct view *view, const char *sql);
void text_paragraph(struct view *view, const char *words);
// The profile's notes on this topic, or on all of them for NULL.
void text_notes(struct view *view, const char *topic);
// Makes control characters and invalid UTF-8 visible and harmless.
void text_append_safe(struct text *text, const char *string);

// In json.c. A column's name is its key, after '?' for a boolean or '*' for JSON text.
void json_fields(struct view *view, const char *sql);
void json_rows(struct view *view, const char *key, const char *sql);
// The same, limited by an explicit --top.
void json_top_rows(struct view *view, const char *key, const char *sql);
void json_notes(struct view *view, const char *topic);

// The parts of the summary.
void stack_summary(struct view *view);
void calls_summary(struct view *view);
void memory_summary(struct view *view);
void passes_summary(struct view *view);
void backtrace_summary(struct view *view);

// A site's place in JSON, for the table alias s.
#define SITE_KEYS                                                                                  \
    " s.file, s.line, s.col AS \"column\", s.inlined AS \"*inlined\","                             \
    " s.inlined_keys AS \"*inlined_ids\", s.block, s.block_name,"                                  \
    " s.instruction, s.ir "
// A site's place in text. Without a source line, the IR says what it is.
#define SITE_PLACE "s.place || coalesce('  ' || iif(s.place GLOB '%*', s.ir, NULL), '')"
