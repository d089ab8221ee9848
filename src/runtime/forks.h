// Gives every child a recording of its own, however it is made.
#pragma once

// Follows `fork`, and whatever calls it. The hooks follow the rest. Returns 0 or an errno value.
int forks_watch(void);

// Optional. Turns off all the probes of this process.
extern void (*forks_close_gates)(void);
