// SQL that the views of memory share.
#pragma once

#include "output/view/view.h"

#define ABOUT "iif(:sample_lines > 1, 'about ', '')"
#define ESTIMATE_KEYS " :sample_lines > 1 AS \"?estimated\", :sample_lines AS sample_lines"
