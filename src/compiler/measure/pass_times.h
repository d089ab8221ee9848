// Between a unit's pass times and the public structs.
#pragma once

#include "compiler/measure/pass_timer.h"

// The caller frees `*times` with llscope_pass_times_destroy.
llscope_error *pass_times_from_unit(const struct unit *unit, llscope_pass_times **times);
llscope_error *pass_times_add(struct pass_timer *timer, const llscope_pass_times *times);
llscope_error *pass_details_check(uint32_t details);
