#pragma once

#define EXPORTED __attribute__((visibility("default")))

// Finds the functions that the runtime stands in for, unless a call of one has done so.
void exports_resolve(void);
// From now on, the calls of malloc and its family go through their hooks.
void exports_hook_heap(void);
