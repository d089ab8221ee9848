// Reads the table's options from a command line, for the launcher and the command alike.
#pragma once

#include "cli/options/option_table.h"

#include <stdint.h>

// The option of these groups that the argument is, or OPTION_COUNT.
enum option_id option_find(const char *argument, unsigned groups);

// Takes the value of the option that was found in `argument`: from that word, or else from the one
// after `**cursor`, which it then moves to. The value of a switch is "".
llscope_error *option_take_value(enum option_id id, const char *argument, char ***cursor,
                                 const char **value);
llscope_error *take_next_word(char ***cursor, const char **value);

// The value of --collect or --trace, whichever `id` is, as flags of format/collectors.h.
llscope_error *parse_collectors(enum option_id id, const char *list, uint32_t *flags);
