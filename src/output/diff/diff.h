// The difference of two profiles, kept as the table `changes` of an otherwise empty profile so that
// the views' helpers can print it.
#pragma once

#include "llscope/exchange.h"
#include "output/view/view.h"

struct llscope_diff {
    llscope_profile *store;
};

// A kind of figure that is compared.
struct section {
    const char *name; // of its rows in `changes`, and its key in JSON
    const char *title, *subject;
    char kind;           // of its numbers, as in a text table's column
    uint32_t collectors; // that it needs
    // A query for id, symbol, name, file, line, value, exact and spread. A value that is not exact
    // is a lower bound, unless a ninth column says that even that is doubtful.
    const char *sql;
    const struct function_metric *metric; // instead of a query
    bool of_cache;                        // so lines of different sizes cannot be compared
    bool of_types;
};

typedef ARRAY(struct section) section_list;

// In the order that they are printed.
llscope_error *diff_list_sections(section_list *sections);
// Ends with a null name. Each is one row of the section 'totals'.
extern const struct section diff_totals[];
void diff_append_query(struct text *sql, const struct section *section);

// In unknowns.c. The table `shortfalls` says why a collector's figures are not exact.
void diff_create_unknowns(struct db *db);
// Notes what one side did not measure.
void diff_read_unknowns(struct db *db, struct view *view, int side);
// Takes from `changes` what is not known.
void diff_apply_unknowns(struct db *db);

// For a row of `shortfalls`.
#define SHORTFALL_TEXT "'In the ' || iif(side, 'new', 'old') || ' profile, ' || cause"

// For a row of `changes`: its figures in words.
#define FIGURE_TEXT(side)                                                                          \
    "CASE WHEN " side " NOTNULL THEN iif(" side "_exact OR " side "_doubtful, '', '≥ ') ||"        \
    " show(kind, " side ") || iif(" side "_doubtful, '?', '')"                                     \
    " WHEN status = iif('" side "' = 'old', 'added', 'removed') THEN '' ELSE '?' END"
#define OLD_TEXT FIGURE_TEXT("old")
#define NEW_TEXT FIGURE_TEXT("new")
#define CHANGE_TEXT                                                                                \
    "coalesce(substr('-+', 1 + (change > 0), change != 0) || show(kind, abs(change)), '?')"
#define PERCENT_TEXT "iif(percent ISNULL OR NOT change, '', printf('%+.1f%%', percent))"

// In decisions.c. The table `changed_decisions` has the loops and calls that the optimiser treats
// otherwise. Both sides must have remarks.
void diff_read_decisions(struct db *db, struct view *view, int side);
void diff_pair_decisions(struct db *db);
void diff_print_decisions(struct view *view);
void diff_json_decisions(struct view *view);
