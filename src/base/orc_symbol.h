#pragma once

// The symbol that a local had before ORC's lazy layer made it visible to other modules. The caller
// frees it. NULL for any other symbol.
char *orc_symbol_original(const char *symbol);
