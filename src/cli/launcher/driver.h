// What clang's driver makes of a command line. Only it knows: options hide in response files,
// configuration files and the environment. Asking takes as long as starting clang, so the commonest
// commands, whose meaning is plain, are answered without it.
#pragma once

#include "cli/launcher/tools.h"

struct plan {
    bool about_profiles, has_time_trace;
    bool lacks_variables; // its own options are sure to put none in the debug info
    word_list link;       // the linker's command; empty when there is none
    struct text answer;
};

void plan_free(struct plan *plan);
llscope_error *driver_plan(const char *clang, const word_list *arguments, struct plan *plan);
// Whether the word after these would be the value of an option.
llscope_error *driver_awaits_value(const word_list *words, bool *awaits);

// A pipe can be read only once, so each response file that is one is replaced by a copy. The new
// arguments are in `names`.
typedef ARRAY(char *) name_list;
void name_list_free(name_list *names);
llscope_error *driver_copy_pipes(char **arguments, name_list *names);
