#include "base/orc_symbol.h"

#include "base/text.h"

// It is __orc_lcl.SYMBOL.NUMBER.
char *orc_symbol_original(const char *symbol) {
    static const char prefix[] = "__orc_lcl.";
    if (!starts_with(symbol, prefix))
        return NULL;
    const char *start = symbol + strlen(prefix);
    const char *end = strrchr(start, '.');
    return end && end > start ? strndup(start, (size_t)(end - start)) : NULL;
}
