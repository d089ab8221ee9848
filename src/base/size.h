#pragma once

#include <stdbool.h>
#include <stdint.h>

// A whole number, decimal or after 0x, and then perhaps B, K, KB or KiB, or the same for M and G,
// in either case. Each unit is 1,024 of the last. False for any other text, or from 2^63 up.
bool size_from_text(const char *text, uint64_t *size);
