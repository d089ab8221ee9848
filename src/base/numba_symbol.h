#pragma once

// The Python name of a function that Numba compiled, with its argument types as Numba writes them.
// The caller frees it. NULL for any other symbol.
char *numba_symbol_demangle(const char *symbol);
