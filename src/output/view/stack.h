// SQL that the stack views share.
#pragma once

#include "output/view/view.h"

// Each function that has a frame, as f, with its frame and bounds.
#define STACK_ROWS                                                                                 \
    " FROM function_frames r JOIN functions f ON f.id = r.function"                                \
    " JOIN function_depths b ON b.function = f.id "
// The same for every function, whether or not it has them.
#define FUNCTIONS_WITH_STACK                                                                       \
    " FROM functions f LEFT JOIN function_frames r ON r.function = f.id"                           \
    " LEFT JOIN function_depths b ON b.function = f.id "
#define STACK_FILTER " matches(f.name, f.symbol, f.file) "
// The functions that match the filter, and without one the user's own.
#define CHOSEN " iif(:filtered," STACK_FILTER "," IS_OWN("f") ") "

// A prebuilt function's file, without its folders.
#define PREBUILT_IN(row) "last_part(" row ".prebuilt_in)"
#define FUNCTION_PLACE                                                                             \
    "coalesce(f.file || coalesce(':' || f.line, ''), " PREBUILT_IN("f") ")" REMOVAL_MARK(          \
        "f.removed")

// What goes before b's depth in a sentence: nothing, if its path may be impossible.
#define DEPTH_LEAD "iif(worst_bytes NOTNULL, 'at most ', iif(direct, 'at least ', ''))"

// Each gap, as g, with the function it is about (a), its caller (c), site (s) and location (l).
#define GAP_JOINS                                                                                  \
    " JOIN functions a ON a.id = g.function LEFT JOIN functions c ON c.id = g.caller"              \
    " LEFT JOIN sites s ON s.id = g.site LEFT JOIN locations l ON l.id = g.location "

#define GAP_ADDRESS "iif(g.address ISNULL, NULL, printf('0x%x', g.address))"

#define GAP_PLACE                                                                                  \
    "(coalesce(iif(s.line, s.place, NULL), l.file || ':' || l.line,"                               \
    " label(c.name) || ' ' || s.place, c.file || coalesce(':' || c.line, ''),"                     \
    " " PREBUILT_IN("c") ", '') ||"                                                                \
                         " coalesce(iif(g.kind = 'asm' OR c.prebuilt_in NOTNULL, ' at ', NULL) "   \
                         "|| " GAP_ADDRESS ", ''))"

#define GAP_WORDS                                                                                  \
    "label(a.name) || CASE g.kind WHEN 'recursion' THEN ' is recursive'"                           \
    " WHEN 'dynamic' THEN ' has a frame of unbounded size'"                                        \
    " WHEN 'indirect' THEN ' makes an indirect call with unknown targets'"                         \
    " WHEN 'external' THEN coalesce(' has many gaps in ' || " PREBUILT_IN(                         \
        "a") ", ' is external')"                                                                   \
             " ELSE ' ' || coalesce(g.words, 'has assembly that may move the stack pointer') END"

// The nearest reason that b's bound is not proven, in words.
#define FIRST_REASON                                                                               \
    "(SELECT " GAP_WORDS " || iif(" GAP_PLACE " = '', '', ' (' || " GAP_PLACE " || ')')"           \
    " FROM gaps g" GAP_JOINS "WHERE g.id = (SELECT gap FROM reasons n JOIN gaps ON id = gap"       \
    "  WHERE n.cycle = b.cycle AND assumption ISNULL ORDER BY kind = 'external', position LIMIT "  \
    "1))"

// The function to name as the deepest.
#define DEEPEST                                                                                    \
    " FROM functions f JOIN function_depths b ON b.function = f.id WHERE f.id ="                   \
    " (SELECT f.id" STACK_ROWS "WHERE frame_bytes NOTNULL AND" CHOSEN                              \
    "ORDER BY known_bytes DESC, called, f.symbol = 'main' DESC, f.key LIMIT 1)"

// In stack_reached.c.
void stack_print_reached(struct view *view);
void stack_json_reached(struct view *view);

// In stack_gaps.c.
void stack_print_gaps(struct view *view);
void stack_print_assumptions(struct view *view);
void stack_print_cycles(struct view *view);
void stack_json_cycles(struct view *view);

// In stack_tasks.c.
void stack_print_tasks(struct view *view);
void stack_json_tasks(struct view *view);
