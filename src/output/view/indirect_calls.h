// Calls through pointers, for the views that show them. These heed the view's chosen functions.
// Text and the report have one row for sites that are alike, and JSON has one for each.
#pragma once

#include "output/view/view.h"

// Follows the place of a row that stands for several sites.
#define SITE_COUNT_MARK " || iif(sites > 1, ' (' || sites || ' sites)', '') "

void indirect_calls_summary(struct view *view);
void indirect_calls_print_observed(struct view *view);
// Returns whether there were any.
bool indirect_calls_print_possible(struct view *view);
void indirect_calls_json(struct view *view);
void indirect_calls_json_for_report(struct view *view);
