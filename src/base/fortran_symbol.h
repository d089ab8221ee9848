#pragma once

// What a symbol from flang stands for, as `module::procedure::variable`. The main program is
// `MAIN`. Free it with free(). NULL for any other symbol, and when out of memory.
char *fortran_symbol_demangle(const char *symbol);
