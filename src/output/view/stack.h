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

#define FUNCTION_PLACE "f.file || coalesce(':' || f.line, '')"

// Each gap, as g, with the function it is about (a), its caller (c), site (s) and location (l).
#define GAP_JOINS                                                                                  \
    " JOIN functions a ON a.id = g.function LEFT JOIN functions c ON c.id = g.caller"              \
    " LEFT JOIN sites s ON s.id = g.site LEFT JOIN locations l ON l.id = g.location "

#define GAP_PLACE                                                                                  \
    "coalesce(iif(s.line, s.place, NULL), l.file || ':' || l.line,"                                \
    " brief(c.name) || ' ' || s.place,"                                                            \
    " c.file || coalesce(':' || c.line, ''), '')"

#define GAP_WORDS                                                                                  \
    "CASE g.kind WHEN 'recursion' THEN brief(a.name) || ' is recursive'"                           \
    " WHEN 'dynamic' THEN brief(a.name) || ' has a frame of unbounded size'"                       \
    " WHEN 'indirect' THEN brief(a.name) || ' makes an indirect call with unknown targets'"        \
    " WHEN 'external' THEN brief(a.name) || ' is external'"                                        \
    " ELSE brief(a.name) || ' has assembly that may move the stack pointer' END"

// The nearest reason that b's bound is not proven, in words.
#define FIRST_REASON                                                                               \
    "(SELECT " GAP_WORDS " || iif(" GAP_PLACE " = '', '', ' (' || " GAP_PLACE " || ')')"           \
    " FROM reasons n JOIN gaps g ON g.id = n.gap" GAP_JOINS                                        \
    " WHERE n.cycle = b.cycle AND g.assumption ISNULL"                                             \
    " ORDER BY g.kind = 'external', position LIMIT 1)"

// The function to name as the deepest.
#define DEEPEST                                                                                    \
    STACK_ROWS "WHERE frame_bytes NOTNULL AND" STACK_FILTER                                        \
               "ORDER BY known_bytes DESC, called, f.symbol = 'main' DESC, f.key LIMIT 1"
