// Counts the programs that a process starts, so that the profile can name those that did not join.
#pragma once

#include "format/arena/layout.h"

// For a program that has found the arena.
void programs_check_in(struct arena *arena);
// Stands in for execve.
int programs_execute(const char *path, char *const *arguments, char *const *environment);
