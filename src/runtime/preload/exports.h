#pragma once

#define EXPORTED __attribute__((visibility("default")))

// Finds the functions that the runtime stands in for, unless a call of one has done so.
void exports_resolve(void);
