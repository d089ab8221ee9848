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
    char kind;        // of its numbers, as in a text table's column
    const char *fact; // that a profile has it
    // A query for id, symbol, name, file, line, value, exact and spread. A value that is not exact
    // is a lower bound.
    const char *sql;
};

// Both end with a null name. Each of the totals is one row of the section 'totals'.
extern const struct section diff_sections[], diff_totals[];

// In unknowns.c. The store's notes on a collector's fact say why its figures are not exact.
extern const char diff_unknown_tables[];
// Notes what one side did not measure.
void diff_read_unknowns(struct db *db, struct view *view, int side);
// Takes from `changes` what is not known.
void diff_apply_unknowns(struct db *db);

// For a row of `changes`: its figures in words.
#define FIGURE_TEXT(side)                                                                          \
    "CASE WHEN " side " NOTNULL THEN iif(" side "_exact, '', '≥ ') || show(kind, " side ")"        \
    " WHEN status = iif('" side "' = 'old', 'added', 'removed') THEN '' ELSE '?' END"
#define OLD_TEXT FIGURE_TEXT("old")
#define NEW_TEXT FIGURE_TEXT("new")
#define CHANGE_TEXT                                                                                \
    "coalesce(substr('-+', 1 + (change > 0), change != 0) || show(kind, abs(change)), '?')"
#define PERCENT_TEXT "iif(percent ISNULL OR NOT change, '', printf('%+.1f%%', percent))"
