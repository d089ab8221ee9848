// The optimiser's decisions in words, for the views that show them.
#pragma once

#include "output/view/view.h"

// Each decision with its outcome, its counts, and the columns of its first remark.
#define DECISIONS " (SELECT decision FROM decision_outcomes)" JOIN_DECISIONS
#define JOIN_DECISIONS                                                                             \
    " CROSS JOIN decision_outcomes USING (decision) CROSS JOIN decision_counts USING (decision)"   \
    " CROSS JOIN remarks d ON d.id = decision "

// The next three are for a row of DECISIONS. Unless asked, views show only what a programmer can
// often do something about. The SLP vectoriser tries nearly every line.
#define IS_MAIN_DECISION                                                                           \
    " (outcome = 'passed' AND pass_name IN ('inline', 'loop-vectorize', 'slp-vectorizer',"         \
    " 'loop-unroll', 'licm') OR outcome = 'missed' AND calls IS NOT 0"                             \
    " AND pass_name IN ('inline', 'loop-vectorize', 'loop-unroll', 'licm')) "

#define DECISION_WHAT                                                                              \
    " (CASE WHEN outcome = 'analysis' THEN d.pass_name || ': ' || d.name"                          \
    " WHEN d.pass_name = 'inline' THEN coalesce(label(d.callee_name), 'call') ||"                  \
    "  iif(outcome = 'missed', ' not inlined', ' inlined')"                                        \
    " WHEN d.pass_name = 'loop-vectorize'"                                                         \
    "  THEN iif(outcome = 'missed', 'loop not vectorised', 'loop vectorised')"                     \
    " WHEN d.pass_name = 'slp-vectorizer' THEN iif(outcome = 'missed', 'not vectorised',"          \
    "  'vectorised')"                                                                              \
    " WHEN d.pass_name = 'loop-unroll'"                                                            \
    "  THEN iif(outcome = 'missed', 'loop not unrolled', 'loop unrolled')"                         \
    " WHEN d.pass_name = 'licm' THEN iif(outcome = 'missed', 'not moved out of its loop',"         \
    "  'moved out of its loop')"                                                                   \
    " ELSE d.pass_name || iif(outcome = 'missed', ' missed ', ' did ') || d.name END) "

// LLVM's own words, less those that DECISION_WHAT has said. Without the plus sign, SQLite would
// not use the index.
#define DECISION_WHY                                                                               \
    " (SELECT iif(d.pass_name = 'inline', min(why), group_concat(why, '; ')) ||"                   \
    "  iif(calls ISNULL, '', '; ' || counted(calls, 'call')) FROM"                                 \
    " (SELECT words || coalesce(' (line ' || min(other) || iif(count(DISTINCT other) > 1, ' and "  \
    "' ||"                                                                                         \
    "   (count(DISTINCT other) - 1) || ' more', '') || ')', '') AS why"                            \
    "  FROM (SELECT r.id, reason(r.pass_name, r.message) AS words,"                                \
    "   iif(r.file IS d.user_file AND r.line != d.user_line, r.line, NULL) AS other"               \
    "   FROM decision_remarks m JOIN remarks r ON r.id = m.remark WHERE m.decision = +d.id)"       \
    "  WHERE words != '' GROUP BY words ORDER BY min(id))) "

#define DECISION_PLACE " coalesce(d.user_file || ':' || d.user_line, 'no line') "

// A row of DECISIONS as the report has it.
#define DECISION_KEYS                                                                              \
    DECISION_WHAT "AS what," DECISION_WHY "AS why, outcome = 'missed' AS \"?missed\","             \
                  " user_file AS file, user_line AS line, executed"

// Of remarks that ran as much, those about vectorising come first, and then those about inlining.
#define BY_PASS " pass_name != 'loop-vectorize', pass_name != 'inline' "

// Whether the profile has remarks. If so, it keeps the figures of decisions.
bool remarks_keep_decisions(struct view *view);
// For the chosen function.
void remarks_print_of_function(struct view *view);
void remarks_json(struct view *view);
// The hottest missed decisions.
void remarks_json_for_report(struct view *view);
// What SQL has as reason(PASS, MESSAGE).
void remarks_append_reason(struct text *text, const char *pass, const char *message);

// The chosen function's decisions in a line each, by their source lines.
struct line_remarks {
    struct names texts;
    struct map first_by_line; // to 1 + an index
    ARRAY(struct line_remark {
        name_id text;
        uint32_t next;
    })
    all;
};

llscope_error *line_remarks_load(struct line_remarks *remarks, struct view *view);
void line_remarks_free(struct line_remarks *remarks);
// Gives each one once, and NULL when the line has no more.
const char *line_remarks_take(struct line_remarks *remarks, const char *file, uint32_t line);
