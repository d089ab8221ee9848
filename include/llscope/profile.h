/* Profiles: the results of a session, and views of them. One thread uses a profile at a time. */
#ifndef LLSCOPE_PROFILE_H
#define LLSCOPE_PROFILE_H

#include "llscope/session.h"

#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct llscope_profile llscope_profile;

/* The session's results so far. The caller owns `*profile`, which does not need the session
 * afterwards. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_profile(llscope_session *session,
                                                   llscope_profile **profile);

/* The caller owns `*profile`. The file is only read. Thread-safe. */
LLSCOPE_API llscope_error *llscope_profile_open(const char *path, llscope_profile **profile);

/* Accepts NULL. */
LLSCOPE_API void llscope_profile_close(llscope_profile *profile);

/* Writes the profile whole or not at all. A profile already at `path` is kept as PATH.old; any
 * other file there is an error. */
LLSCOPE_API llscope_error *llscope_profile_save(llscope_profile *profile, const char *path);

/* Says now whether llscope_profile_save would refuse `path`. Thread-safe. */
LLSCOPE_API llscope_error *llscope_profile_check_path(const char *path);

typedef enum llscope_view {
    LLSCOPE_VIEW_SUMMARY = 0, /* text only */
    LLSCOPE_VIEW_STACK = 1,
    LLSCOPE_VIEW_CALLS = 2,
    LLSCOPE_VIEW_MEMORY = 3,
    LLSCOPE_VIEW_BACKTRACE = 4,
    LLSCOPE_VIEW_PASSES = 5,
    LLSCOPE_VIEW_FRAMES = 6,      /* what each frame holds; text only */
    LLSCOPE_VIEW_STACK_USAGE = 7, /* as GCC's .su files; text only */
    LLSCOPE_VIEW_ASSUMPTIONS = 8, /* an assumptions file with a line for each gap; text only */
    LLSCOPE_VIEW_CALL_TREE = 9,   /* the whole call graph, unfolded */
    LLSCOPE_VIEW_FUNCTION = 10,   /* the IR and source of `function`, with every answer about it */
    LLSCOPE_VIEW_TRACE = 11,      /* the events in order; its JSON is one object a line */
    LLSCOPE_VIEW_FOLDED = 12,     /* sampled stacks, for a flame graph; text only */
    LLSCOPE_VIEW_REPORT = 13,     /* one HTML page that needs no other file; text only */
    LLSCOPE_VIEW_CONTEXTS = 14,   /* each path of call sites; its JSON adds to that of calls */
    LLSCOPE_VIEW_LAYOUT = 15,  /* the fields, holes and cache lines of `type`, with their counts */
    LLSCOPE_VIEW_REMARKS = 16, /* what the optimiser did and missed, by the heat of its code */
    LLSCOPE_VIEW_CHANGES = 17  /* a function's IR pass by pass; its JSON adds to that of passes */
} llscope_view;

typedef struct llscope_view_options {
    size_t size;
    const char *filter;   /* an extended regular expression for names and files */
    const char *sort;     /* one of the view's sort keys */
    uint64_t top;         /* rows in each table; 0: a screenful in text, and all in JSON */
    uint64_t cache_bytes; /* the cache whose misses rank memory; 0: the recording machine's L1 */
    uint32_t json;        /* nonzero: JSON */
    uint32_t color;       /* nonzero: terminal colours */
    uint32_t width;       /* columns that text must fit; 0: any width */
    uint32_t reserved;    /* zero */

    /* A function is given by its id, its symbol or its name, with or without the parameters. */
    const char *function;   /* the function view's subject; in a trace, only its events */
    const char *callers_of; /* calls: only those of this function */
    const char *callees_of; /* calls: only those that this function makes */
    const char *from;       /* tree, contexts and trace: only inside calls of this function */
    uint32_t depth;         /* tree, contexts and trace: this many levels; 0: all */

    /* The rest are for a trace. */
    uint32_t bodies;     /* nonzero: each function's IR, when it is first entered */
    uint32_t one_thread; /* nonzero: only `thread` */
    uint32_t thread;
    const char *object; /* only memory events of this object: NAME or FILE:LINE */
    uint64_t range_start,
        range_end;  /* only those with a byte from start to before end; 0, 0: any */
    FILE *warnings; /* for the notes that JSON has no key for, such as a cut */

    /* passes: only the table of each "pass", "function", "pair", "file", "header" or "template" */
    const char *by;

    uint64_t omit_sources; /* nonzero: a report has no source text */

    const char *type; /* the layout view's subject: its id, or its name with or without scopes */
    uint64_t optimal; /* nonzero, for memory with a trace: add the fewest possible misses */

    /* Nonzero: JSON has each list of possible targets once, and not with each indirect call. */
    uint64_t target_lists;

    /* Nonzero, without a filter or a sort key: the text of calls, memory and a function stops
     * when it has given the main answer. */
    uint64_t brief;
} llscope_view_options;

/* Writes the view to `stream`. A trace of memory also needs a temporary file. */
LLSCOPE_API llscope_error *llscope_profile_print(llscope_profile *profile, llscope_view view,
                                                 const llscope_view_options *options, FILE *stream);

/* Writes LLSCOPE_VIEW_REPORT to a file, whole or not at all. A profile at `path` is an error. */
LLSCOPE_API llscope_error *llscope_profile_save_report(llscope_profile *profile,
                                                       const llscope_view_options *options,
                                                       const char *path);

typedef enum llscope_value_type {
    LLSCOPE_VALUE_NULL = 0, /* not known */
    LLSCOPE_VALUE_INTEGER = 1,
    LLSCOPE_VALUE_REAL = 2,
    LLSCOPE_VALUE_TEXT = 3, /* which may not be valid UTF-8 */
    LLSCOPE_VALUE_BLOB = 4
} llscope_value_type;

/* This struct will not grow, so that it can come in arrays. */
typedef struct llscope_value {
    uint64_t type; /* an llscope_value_type */
    int64_t integer;
    double real;
    const void *bytes; /* of a text or a blob; in a row, a NUL follows them */
    uint64_t length;
} llscope_value;

typedef struct llscope_query_options {
    size_t size;
    const llscope_value *parameters; /* one for each ? in the query */
    size_t parameter_count;
    uint64_t cache_bytes; /* the cache whose misses count; 0: the recording machine's L1 */
} llscope_query_options;

/* Only llscope makes these, and later versions may extend the struct. */
typedef struct llscope_rows {
    size_t size;
    size_t row_count, column_count;
    const char *const *columns;
    const llscope_value *values; /* row by row */
} llscope_rows;

/* Runs one SELECT statement of SQLite's, over the profile's tables and the views of its figures. A
 * profile of an older format has today's tables. A query that is at fault is
 * LLSCOPE_ERROR_ARGUMENT. The caller owns `*rows`, which does not need the profile afterwards. */
LLSCOPE_API llscope_error *llscope_profile_query(llscope_profile *profile, const char *sql,
                                                 const llscope_query_options *options,
                                                 llscope_rows **rows);

/* Accepts NULL. Thread-safe. */
LLSCOPE_API void llscope_rows_destroy(llscope_rows *rows);

#ifdef __cplusplus
}
#endif
#endif
