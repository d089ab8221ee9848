#include "plugin/choice.h"

#include "bridge/dwarf.h"
#include "format/plugin_request.h"

#include <regex.h>

// A pattern may match a function's symbol, name or file.
static llscope_error *leave_out(struct unit *unit, const char *pattern, bool those_that_match) {
    regex_t expression;
    if (!pattern)
        return NULL;
    if (regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "'%s' is not a regular expression", pattern);
    FOR_ROWS (function, unit->functions) {
        if (!(function->flags & FUNCTION_DEFINED))
            continue;
        const char *symbol = unit_name(unit, function->symbol);
        SCOPED_FREE char *name = bridge_demangle(symbol);
        unit->failed |= !name;
        const char *texts[] = {
            symbol, name ? name : "",
            unit_name(unit, function->file ? function->file : unit->header.name)};
        bool matches = false;
        for (size_t i = 0; i < LENGTH(texts); i++)
            matches = matches || regexec(&expression, texts[i], 0, NULL, 0) == 0;
        if (matches == those_that_match) {
            function->flags |= FUNCTION_SKIPPED;
            unit->header.flags |= UNIT_HAS_SKIPPED;
        }
    }
    regfree(&expression);
    return unit_check(unit);
}

llscope_error *choose_functions(struct unit *unit) {
    if (!unit->header.probe_bits)
        return NULL;
    const char *allocators = getenv(PLUGIN_ALLOCATORS_VARIABLE);
    unit->header.allocators = names_intern(&unit->names, allocators ? allocators : "");
    TRY(leave_out(unit, getenv(PLUGIN_ONLY_VARIABLE), false));
    return leave_out(unit, getenv(PLUGIN_SKIP_VARIABLE), true);
}
