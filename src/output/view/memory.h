// SQL that the views of memory share.
#pragma once

#include "output/view/view.h"

#define COLD "63"
#define MISSES "sum(iif(bin >= :miss_bin, count, 0))"

#define SAMPLE "coalesce(" FACT("sample_lines") ", 1)"
#define ABOUT "iif(" SAMPLE " > 1, 'about ', '')"
#define ESTIMATE_KEYS " " SAMPLE " > 1 AS \"?estimated\", " SAMPLE " AS sample_lines"

#define TOUCH_SUMS                                                                                 \
    " sum(count) AS touches, " MISSES " AS misses, sum(iif(bin = " COLD ", count, 0)) AS cold,"    \
    " histogram(bin, count) AS reuse FROM touches "

#define IN_FUNCTION "(:function = 0 OR site IN (SELECT id FROM sites WHERE function = :function))"

// The chosen function's sites, or all. Under sampling a site may have accesses and no touches.
#define SITE_SUMS                                                                                  \
    "(SELECT site, count, moved, coalesce(touches, 0) AS touches, coalesce(misses, 0) AS misses,"  \
    "  coalesce(cold, 0) AS cold, coalesce(reuse, '[]') AS reuse"                                  \
    " FROM (SELECT site, sum(count) AS count, sum(bytes) AS moved FROM accesses"                   \
    "  WHERE " IN_FUNCTION " GROUP BY site)"                                                       \
    " LEFT JOIN (SELECT site," TOUCH_SUMS "WHERE " IN_FUNCTION " GROUP BY site) USING (site))"
