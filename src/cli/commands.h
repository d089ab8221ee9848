#pragma once

#include "cli/command_line.h"

// Each returns the exit status.
int command_run(struct options *options);
int command_record(struct options *options);
int command_stack(struct options *options);
int command_calls(struct options *options);
int command_memory(struct options *options);
int command_layout(struct options *options);
int command_report(struct options *options);
int command_show(struct options *options);
int command_trace(struct options *options);
int command_backtrace(struct options *options);
int command_passes(struct options *options);
int command_remarks(struct options *options);
int command_export(struct options *options);
int command_diff(struct options *options);
int command_merge(struct options *options);
// It parses other tools' flags, and is also what the program is when linked to under their names.
int command_symbolize(const char *program, char **arguments);
bool is_symbolizer_name(const char *program);

// Creates a session with the options' entries and allocators. The caller destroys it, also after an
// error.
llscope_error *session_from_options(const struct options *options, uint32_t collect,
                                    llscope_session **session);
// Opens the profile that the inputs name, or makes one from them. NULL after a printed error.
llscope_profile *profile_from_inputs(const struct options *options, uint32_t collect);
llscope_error *print_view(llscope_profile *profile, llscope_view view, struct options *options);

int command_check_link(const char *path);
