#pragma once

// The path that a symbol in Rust's legacy mangling stands for, without its hash. Free it with
// free(). NULL for any other symbol, and when out of memory.
char *rust_symbol_demangle(const char *symbol);
