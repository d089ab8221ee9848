-- The optimiser's remarks, and how much the code that they are about has run. The views group the
-- stored rows, whose texts are mostly ids, since that is several times as fast.

-- Whether there are remarks to show, and how many modules with code lack them.
CREATE TEMP VIEW IF NOT EXISTS remark_coverage AS
SELECT coalesce(max(has_remarks), 0) AS known,
    count(*) FILTER (WHERE has_remarks IS NOT 1 AND id IN (SELECT module FROM functions))
        AS modules_without
FROM modules;

-- The instructions that each region executed. It is unknown if some of its blocks were not counted.
CREATE TEMP VIEW IF NOT EXISTS region_instructions AS
SELECT region,
    iif(min(function IN block_counters), sum(instructions * coalesce(count, 0)), NULL) AS executed
FROM region_blocks LEFT JOIN counted_blocks USING (function, block) GROUP BY region;

-- The direct calls that were made in each region, by their line and callee.
CREATE TEMP VIEW IF NOT EXISTS region_calls AS
WITH calls AS MATERIALIZED (
    SELECT function, block, s.line, symbol, coalesce(count, 0) AS count
    FROM sites s JOIN functions f ON f.id = callee LEFT JOIN counted_blocks USING (function, block)
    WHERE kind = 'call' AND function IN block_counters)
SELECT region, line, symbol, sum(count) AS calls
FROM region_blocks CROSS JOIN calls USING (function, block) GROUP BY region, line, symbol;

-- The instructions of each remark. A region without blocks, like an outdated remark, has no code.
CREATE TEMP VIEW IF NOT EXISTS remark_instructions AS
SELECT r.*, CASE WHEN 'blocks' NOT IN collected THEN NULL WHEN outdated THEN 0
    WHEN r.region ISNULL THEN NULL WHEN i.region ISNULL THEN 0 ELSE executed END AS executed
FROM stored_remarks r LEFT JOIN region_instructions i ON i.region = r.region;

-- Each remark once, however many modules and copies of its code it was made in. `id` is the first
-- of them. Without a place, only its key tells a static function from another.
CREATE TEMP VIEW IF NOT EXISTS merged_remarks AS
SELECT min(id) AS id, sum(count) AS count, min(outdated) AS outdated,
    iif(count(executed) = count(*), sum(executed), NULL) AS executed
FROM (SELECT min(id) AS id, sum(count) AS count, min(outdated) AS outdated, executed,
          kind, pass_name, name, message, iif(line, symbol, key) AS owner,
          file, line, col, user_file, user_line, user_col
      FROM remark_instructions
      GROUP BY message, line, col, owner, kind, pass_name, name, file, user_file, user_line,
          user_col, region)
GROUP BY message, line, col, owner, kind, pass_name, name, file, user_file, user_line, user_col;

-- A decision is all that one pass said of one loop in one function, or else all of one kind that it
-- said of one line and callee. Outdated remarks belong to none. It has its first remark's id.
CREATE TEMP VIEW IF NOT EXISTS decision_remarks AS
SELECT min(id) OVER (PARTITION BY user_line, iif(user_line, symbol, key), pass_name, user_file,
        callee_symbol, of_loop, iif(of_loop, iif(user_line, user_col, region), kind)) AS decision,
    id AS remark, function, line, col, region, executed,
    iif(callee_symbol ISNULL, NULL, (SELECT calls FROM region_calls c
        WHERE c.region = r.region AND c.line = r.line AND c.symbol = (
            SELECT callee_symbol FROM remarks WHERE id = r.id AND kind = 'missed'))) AS calls
FROM remark_instructions r WHERE NOT outdated;

-- The vectoriser counts a loop that it has only interleaved as a success.
CREATE TEMP VIEW IF NOT EXISTS decision_outcomes AS
SELECT decision,
    CASE WHEN max(kind = 'missed' OR name = 'Interleaved') THEN 'missed'
        WHEN max(kind = 'passed') THEN 'passed' ELSE 'analysis' END AS outcome
FROM decision_remarks JOIN remarks ON id = remark GROUP BY decision;

-- Remarks at different columns share their line's counts, and those at one place do not. Only a call
-- that was not inlined has `calls`.
CREATE TEMP VIEW IF NOT EXISTS decision_counts AS
SELECT decision, iif(min(is_known), max(executed), NULL) AS executed, max(calls) AS calls
FROM (SELECT decision, count(executed) = count(*) AS is_known, sum(executed) AS executed,
          sum(calls) AS calls
      FROM (SELECT DISTINCT decision, line, col, region, executed, calls FROM decision_remarks)
      GROUP BY decision, line, col)
GROUP BY decision;

-- The decisions that were made in each function, and those about code that was inlined into it.
CREATE TEMP VIEW IF NOT EXISTS function_decisions AS
SELECT function, decision FROM decision_remarks WHERE function NOTNULL
UNION
SELECT b.function, decision FROM (SELECT DISTINCT region, function FROM region_blocks) b
JOIN (SELECT DISTINCT region, decision FROM decision_remarks) USING (region);
