#include "cli/options/parse.h"

#include "base/array.h"
#include "cli/options/values.h"
#include "format/collectors.h"

static bool is_long(const struct option *option) {
    return option->name[1] == '-';
}

enum option_id option_find(const char *argument, unsigned groups) {
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        const struct option *option = &option_table[id];
        if (!(option->groups & groups) || !starts_with(argument, option->name))
            continue;
        char next = argument[strlen(option->name)];
        if (!next || (is_long(option) ? next == '=' : option->value != NULL))
            return id;
    }
    return OPTION_COUNT;
}

llscope_error *take_next_word(char ***cursor, const char **value) {
    if (!(*cursor)[1])
        return USAGE("%s needs a value", **cursor);
    *value = *++*cursor;
    return NULL;
}

llscope_error *option_take_value(enum option_id id, const char *argument, char ***cursor,
                                 const char **value) {
    const struct option *option = &option_table[id];
    *value = argument + strlen(option->name);
    if (!**value)
        return option->value ? take_next_word(cursor, value) : NULL;
    *value += is_long(option);
    return option->value ? NULL : USAGE("%s takes no value", option->name);
}

llscope_error *parse_collectors(enum option_id id, const char *list, uint32_t *flags) {
    SCOPED_ARRAY ARRAY(struct flag_name) names = {0};
    FOR_COLLECTORS (collector, ~0U)
        if (collector->option && equal(collector->option, option_table[id].name))
            TRY(PUSH(names, {collector->name, collector->flag}));
    if (id != TRACE)
        TRY(PUSH(names, {"none", 0}));
    TRY(PUSH(names, {0}));
    return parse_flags(list, names.items, flags);
}
