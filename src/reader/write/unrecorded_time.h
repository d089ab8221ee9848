// How much of a run's CPU time went to code whose accesses were not recorded.
#pragma once

#include "reader/write/writer.h"

// Writes its facts from the samples, if the run has both those and memory accesses.
llscope_error *write_unrecorded_time(struct writer *writer);
