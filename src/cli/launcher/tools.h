// Running the tools that the launcher stands in front of.
#pragma once

#include "base/array.h"
#include "base/text.h"

typedef ARRAY(const char *) word_list;

// Appends words up to a NULL.
llscope_error *add_words(word_list *list, const char *const *words);
#define ADD(list, ...) add_words(list, (const char *[]){__VA_ARGS__, NULL})

// NULL removes the variable.
llscope_error *set_variable(const char *name, const char *value);

// Returns only with an error.
llscope_error *tool_become(word_list *command);
// Runs the tool with all that this process has, and returns only if it succeeds or cannot start.
// Otherwise this process ends as the tool did.
llscope_error *tool_run(word_list *command);
// Appends all that the tool prints. It takes nothing from the pipes that this process was given.
llscope_error *tool_ask(word_list *command, struct text *answer);

// Tells the user, on standard error or else in the file at `path`.
__attribute__((format(printf, 2, 3))) void warn_at(const char *path, const char *format, ...);
