#pragma once

#include <stddef.h>

// How many edits turn one word into the other; SIZE_MAX when they are not alike.
size_t spelling_distance(const char *typed, const char *known);
