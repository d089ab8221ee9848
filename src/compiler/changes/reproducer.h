// Checks what the user asks of the tracker, and completes the reproducer that it has written.
#pragma once

#include "compiler/changes/tracker.h"
#include "llscope/compile.h"

struct tracker_request changes_request(const llscope_compile_options *options);
// Before anything is compiled.
llscope_error *changes_check_options(const llscope_compile_options *options);
// For a unit in which the tracker has found something. It must be just one function. Finds the
// `opt` command that repeats the chosen run, and puts that in the unit and in the file.
llscope_error *changes_finish(const llscope_compile_options *options, struct unit *unit);
