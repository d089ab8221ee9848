-- Blocks that were left before their end. Sums of instructions count those in full.

-- Each frame of a crash that was still running, with the places of the calls that were inlined in
-- it, from the innermost.
CREATE TEMP VIEW IF NOT EXISTS crash_frames AS
SELECT max(iif(kind = 'physical', function, NULL)) AS function, min(position) = 0 AS faulted,
    group_concat(coalesce(line, 0) || ':' || coalesce(col, 0), ' ') AS places
FROM (SELECT trace, position, kind, function, line, col,
          sum(kind != 'inlined') OVER (PARTITION BY trace ORDER BY position DESC) AS frame
      FROM trace_frames WHERE trace IN (SELECT id FROM traces WHERE kind = 'crash')
      ORDER BY trace, position)
GROUP BY trace, frame HAVING max(kind = 'physical' AND function NOTNULL);

-- The instructions at which those frames stood. Of several with the same place, it is the last, so
-- that what follows has surely not run. There is no row if several blocks that ran have that place.
CREATE TEMP VIEW IF NOT EXISTS crash_instructions AS
WITH RECURSIVE
    stopped AS MATERIALIZED (SELECT function, faulted, places, count(*) AS frames FROM crash_frames
                             WHERE places NOT GLOB '0:*' GROUP BY 1, 2, 3),
    outwards (function, block, instruction, places, around) AS (
        SELECT b.function, b.block, i.key, '', i.value
        FROM blocks b, json_each(b.locations) i
        WHERE b.function IN (SELECT function FROM stopped) AND i.value
            AND (b.function, b.block) IN (SELECT function, block FROM block_counts WHERE count)
        UNION ALL
        SELECT function, block, instruction,
            ltrim(places || ' ' || coalesce(line, 0) || ':' || coalesce(col, 0)),
            iif(inlined_at < id, inlined_at, NULL)
        FROM outwards JOIN locations ON id = around)
SELECT function, block, max(instruction) AS instruction, faulted, frames
FROM outwards o JOIN stopped USING (function, places)
WHERE around ISNULL AND (faulted OR (function, block, instruction) IN (
    SELECT function, block, instruction FROM sites WHERE kind IN ('call', 'indirect')))
GROUP BY function, faulted, places HAVING min(block) = max(block);

-- From this instruction to the next row or the block's end, each ran `count` times. What lies
-- between two calls ran as often as the second, and once more for each crash on the way to it.
-- After a block's last call, only a crash shows that control did not come back. If a function
-- is chosen, the rows of others mean nothing.
CREATE TEMP VIEW IF NOT EXISTS block_stretches AS
WITH
    stops AS MATERIALIZED (SELECT * FROM crash_instructions),
    unplaced_faults AS MATERIALIZED (SELECT function FROM crash_frames WHERE faulted
                                     EXCEPT SELECT function FROM stops WHERE faulted),
    calls AS MATERIALIZED (
        SELECT s.function, s.block, instruction, b.count AS entries,
            (SELECT coalesce(sum(count), 0) FROM call_counts WHERE site = s.id) AS count
        FROM sites s JOIN counted_blocks b USING (function, block)
        WHERE kind IN ('call', 'indirect') AND s.function NOT IN uncounted_callers
            AND (SELECT function FROM choices) IN (0, s.function)),
    -- The calls whose count differs from the one before.
    steps AS MATERIALIZED (
        SELECT * FROM (
            SELECT function, block, instruction AS call, count, lag(instruction) OVER run AS previous,
                lag(count, 1, entries) OVER run AS before
            FROM calls WHERE (function, block) IN (SELECT function, block FROM calls
                                                   WHERE count != entries)
            WINDOW run AS (PARTITION BY function, block ORDER BY instruction))
        WHERE count != before),
    starts AS (
        SELECT function, block, call, count,
            iif(function IN unplaced_faults, call, coalesce(previous + 1, call)) AS start
        FROM steps
        UNION
        SELECT function, block, call, count, instruction + 1 FROM steps JOIN stops
            USING (function, block) WHERE instruction BETWEEN coalesce(previous, 0) AND call - 1)
SELECT function, block, start AS instruction,
    count + (SELECT coalesce(sum(frames), 0) FROM stops x WHERE x.function = s.function
             AND x.block = s.block AND x.instruction BETWEEN start AND call - 1) AS count
FROM starts s
UNION ALL
SELECT function, block, instruction + 1,
    max(0, coalesce((SELECT count FROM calls c WHERE c.function = x.function AND c.block = x.block
                     ORDER BY c.instruction DESC LIMIT 1), b.count)
        - sum(frames) OVER (PARTITION BY function, block ORDER BY instruction))
FROM stops x JOIN counted_blocks b USING (function, block)
WHERE NOT EXISTS (SELECT 1 FROM calls c WHERE c.function = x.function AND c.block = x.block
                  AND c.instruction > x.instruction);
