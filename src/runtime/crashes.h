// Records the stack at a fatal signal or a Rust panic.
#pragma once

#include <stdbool.h>

// False, with errno set, on failure.
bool crashes_watch(void);
