-- What a profile measured, and what it missed. The other figures take their rules for unknown from
-- these views.

-- The collectors whose results the profile has. `'calls' IN collected` tests for one.
CREATE TEMP VIEW IF NOT EXISTS collected AS
SELECT key AS collector FROM facts
WHERE key IN ('frames', 'passes', 'calls', 'blocks', 'memory', 'samples', 'contexts') AND value;

-- Functions whose code was seen, but lacks the probes of a collector that was on. A JIT's
-- module has either all of them or none.
CREATE TEMP VIEW IF NOT EXISTS missing_probes AS
SELECT 'calls' AS collector, id AS function FROM functions f
WHERE 'calls' IN collected AND module NOTNULL AND NOT recorded
    AND (EXISTS (SELECT 1 FROM blocks WHERE function = f.id) OR jit AND lacks_blocks)
UNION ALL
SELECT 'blocks', id FROM functions WHERE 'blocks' IN collected AND module NOTNULL AND lacks_blocks
UNION ALL
SELECT 'memory', id FROM functions
WHERE 'memory' IN collected AND module NOTNULL AND lacks_accesses
UNION ALL
SELECT 'contexts', id FROM functions
WHERE 'contexts' IN collected AND module NOTNULL AND lacks_contexts;

-- Collectors that lost a part of the run. The user chose a pause, so it is no loss: what was
-- counted is exact for the part that was wanted. The cause is LOST_BY_PAUSE of losses.h.
CREATE TEMP VIEW IF NOT EXISTS lossy_collectors AS
SELECT DISTINCT collector FROM losses WHERE cause != 'recording was paused for part of the run';

-- Collectors whose sums over the whole program are only lower bounds.
CREATE TEMP VIEW IF NOT EXISTS partial_collectors AS
SELECT collector FROM lossy_collectors WHERE collector IN collected
UNION ALL
SELECT collector FROM missing_probes
UNION ALL
SELECT 'passes' FROM compile_totals WHERE partial;
