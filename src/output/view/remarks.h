// The optimiser's decisions in words, for the views that show them.
#pragma once

#include "output/view/view.h"

#define MAIN_PASSES "('inline', 'loop-vectorize', 'slp-vectorizer', 'loop-unroll', 'licm')"

// Each decision with its outcome, its instructions, and the columns of its first remark.
#define DECISIONS                                                                                  \
    " decision_outcomes CROSS JOIN decision_instructions USING (decision)"                         \
    " CROSS JOIN remarks d ON d.id = decision "

// These two are for a row of DECISIONS.
#define DECISION_WHAT                                                                              \
    " (CASE WHEN outcome = 'analysis' THEN d.pass_name || ': ' || d.name"                          \
    " WHEN d.pass_name = 'inline' THEN coalesce(brief(d.callee_name), 'call') ||"                  \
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

// LLVM's own words, less those that DECISION_WHAT has said.
#define DECISION_WHY                                                                               \
    " (SELECT iif(d.pass_name = 'inline', min(why), group_concat(why, '; ')) FROM"                 \
    " (SELECT DISTINCT reason(r.pass_name, r.message) || iif(r.line AND r.file IS d.user_file AND" \
    "   r.line != d.user_line, ' (line ' || r.line || ')', '') AS why FROM decision_remarks m"     \
    "  JOIN remarks r ON r.id = m.remark WHERE m.decision = d.id AND reason(r.pass_name,"          \
    "  r.message) != '' ORDER BY r.id)) "

#define DECISION_PLACE " coalesce(d.user_file || ':' || d.user_line, 'no line') "

// Of remarks that ran as much, those about vectorising come first, and then those about inlining.
#define BY_PASS " pass_name != 'loop-vectorize', pass_name != 'inline' "

// Whether the profile has remarks. If so, it keeps the figures of decisions.
bool remarks_keep_decisions(struct view *view);
// For the chosen function.
void remarks_print_of_function(struct view *view);
void remarks_json(struct view *view);
// What SQL has as reason(PASS, MESSAGE).
void remarks_append_reason(struct text *text, const char *pass, const char *message);

// The chosen function's decisions in a line each, by their source lines.
struct line_remarks {
    struct names texts;
    struct map first_by_line; // to 1 + an index
    ARRAY(struct line_remark {
        name_id text;
        uint32_t next;
    }) all;
};

llscope_error *line_remarks_load(struct line_remarks *remarks, struct view *view);
void line_remarks_free(struct line_remarks *remarks);
// Gives each one once, and NULL when the line has no more.
const char *line_remarks_take(struct line_remarks *remarks, const char *file, uint32_t line);
