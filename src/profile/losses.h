// Why counts may be too low: the causes in the table `losses`. Profiles store these words.
#pragma once

#define LOST_THREADS "some threads were not recorded"
#define LOST_PROCESSES "some processes were not recorded"
#define LOST_OBJECTS "some objects were not recorded"
#define LOST_RECORDS "some records were dropped or damaged"
#define LOST_CONTEXTS "there were too many contexts"
#define LOST_EVERYTHING "recording was paused for the whole run"
// The user chose this, so what was counted is exact for the part that was wanted.
#define LOST_BY_PAUSE "recording was paused for part of the run"
