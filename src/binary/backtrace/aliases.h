// Linkers and optimisers fold functions whose code is the same, and keep the symbols of all.
#pragma once

#include "binary/backtrace/image.h"

// Appends a note if the code at the address also belongs to other functions than the one shown.
void aliases_describe(struct text *note, struct located located, const char *shown);
