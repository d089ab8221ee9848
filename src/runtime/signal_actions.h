// Keeps the program's signal actions as it has set them, wherever the kernel has one of llscope's.
#pragma once

#include <signal.h>
#include <stdbool.h>

// From now on `on_fatal` stands in for the default action of each fatal signal. It must end the
// process. False, with errno set, on failure.
bool signal_actions_watch(void (*on_fatal)(int, siginfo_t *, void *));
