// Why counts may be too low, as SQL that the library, the views and the comparison share.
#pragma once

// The causes in the table `losses`.
#define LOST_THREADS "some threads were not recorded"
#define LOST_PROCESSES "some processes were not recorded"
#define LOST_OBJECTS "some objects were not recorded"
#define LOST_RECORDS "some records were dropped or damaged"
#define LOST_EVERYTHING "recording was paused for the whole run"
// The user chose this, so what was counted is exact for the part that was wanted.
#define LOST_BY_PAUSE "recording was paused for part of the run"

#define HAS_LOSSES(collector)                                                                      \
    "EXISTS (SELECT 1 FROM losses WHERE collector = '" collector "'"                               \
    " AND cause != '" LOST_BY_PAUSE "')"

// For a row f of functions: its code was seen, but was built without a collector's probes.
#define LACKS_CALLS                                                                                \
    "(f.module NOTNULL AND NOT f.recorded AND EXISTS (SELECT 1 FROM blocks WHERE function = "      \
    "f.id))"
#define LACKS_BLOCKS "(f.module NOTNULL AND f.lacks_blocks IS 1)"
#define LACKS_ACCESSES "(f.module NOTNULL AND f.lacks_accesses IS 1)"

// Whether a sum over the whole run is only a lower bound.
#define IS_PARTIAL(collector, lacks)                                                               \
    "((SELECT value FROM facts WHERE key = '" collector                                            \
    "') AND (" HAS_LOSSES(collector) " OR EXISTS (SELECT 1 FROM functions f WHERE " lacks ")))"
#define CALLS_PARTIAL IS_PARTIAL("calls", LACKS_CALLS)
#define BLOCKS_PARTIAL IS_PARTIAL("blocks", LACKS_BLOCKS)
#define MEMORY_PARTIAL IS_PARTIAL("memory", LACKS_ACCESSES)
#define SAMPLES_PARTIAL HAS_LOSSES("samples")
