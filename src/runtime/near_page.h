// Room for code that a short jump can reach.
#pragma once

#include <stdint.h>

// Maps a writable page, all of which lies less than `reach` from the address. NULL if none is free.
uint8_t *map_page_near(uintptr_t address, uintptr_t reach);
