// How reuse distances are grouped, by the reader and in a profile.
#pragma once

// Bin 0 is distance 0, and bin b holds the distances from 2^(b-1) to 2^b - 1.
enum { BIN_COLD = 63 };

// The use of lines is known for caches of at least 2 to this power of them.
enum { LEAST_USE_SIZE = 6 };
