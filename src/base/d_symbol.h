#pragma once

// What a symbol of the D language stands for, much as `c++filt -s dlang` gives it. Free it
// with free(). NULL for any other symbol, and when out of memory.
char *d_symbol_demangle(const char *symbol);
