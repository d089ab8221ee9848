// Turns on the probes that count, by writing to the code of the files that hold them.
#pragma once

#include "format/arena/probes.h"

#include <stdbool.h>

// Arms those of every unit in this one's file that the reader wants counted, unless that has been
// done. Only a file's constructors may call it. False if the system does not allow it.
bool arming_arm_file(struct built_unit *unit);
// Puts every bypass back. It is signal-safe.
void arming_undo(void);
