// What `run` and `record` do with a program that they have recorded.
#pragma once

#include "cli/child.h"

const char *results_path(const struct options *options);
// Writes the session's profile, and prints the summary.
llscope_error *results_write(llscope_session *session, struct options *options);
// Frees the child, prints the error, and returns the command's exit status.
int results_finish(struct child *child, llscope_error *error, bool failed);
