// Stands in for mlockall, which would count the whole arena against the limit, or make it resident.
#pragma once

#include <stdbool.h>

int memory_lock_all(int flags);
// Whether pages may be resident without having been touched.
extern _Atomic bool memory_was_locked;
