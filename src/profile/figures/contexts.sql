-- What each path of calls cost. A call of a function that is already on the path is charged to that
-- earlier context, so each function is on a path once, and totals can be summed.

-- Where a stored array has the misses of the chosen cache, and the length of the shortest text that
-- can have that element. Most arrays are shorter, and need no parsing.
CREATE TEMP VIEW IF NOT EXISTS chosen_element AS
SELECT '$[' || (first_missing_bin - 1) || ']' AS element, 2 * first_missing_bin + 1 AS shortest
FROM choices;

CREATE TEMP VIEW IF NOT EXISTS context_costs AS
SELECT id AS context, parent, site, function, calls, instructions, total_instructions, reads, writes,
    iif(length(misses) < (SELECT shortest FROM chosen_element), cold,
        coalesce(json_extract(misses, (SELECT element FROM chosen_element)), cold)) AS misses,
    iif(length(total_misses) < (SELECT shortest FROM chosen_element), total_cold,
        coalesce(json_extract(total_misses, (SELECT element FROM chosen_element)), total_cold))
        AS total_misses,
    deeper_calls, in_cycle
FROM contexts;

-- Whether there are totals, so that a function or a call without a context has 0.
CREATE TEMP VIEW IF NOT EXISTS total_coverage AS
SELECT known, known AND 'blocks' IN collected AS has_instructions,
    known AND 'memory' IN collected AS has_misses,
    NOT EXISTS (SELECT 1 FROM partial_collectors WHERE collector IN ('contexts', 'blocks', 'memory'))
        AS whole
FROM (SELECT 'contexts' IN collected AND (EXISTS (SELECT 1 FROM contexts)
          OR 'contexts' NOT IN lossy_collectors) AS known);

-- The cost of the calls from each site to each callee, with all that they called. Without a site,
-- they came from code without recording. Recursive calls add nothing, and a site that made only
-- those has no row.
CREATE TEMP VIEW IF NOT EXISTS call_totals AS
SELECT site, function AS callee, sum(total_instructions) AS total_instructions,
    sum(total_misses) AS total_misses, max(in_cycle) AS in_cycle
FROM context_costs GROUP BY site, function;

-- The cost of each function with all that it called. A function is `in_cycle` if it has led to a
-- call of one of its own callers, whose cost is then that caller's alone.
CREATE TEMP VIEW IF NOT EXISTS function_totals AS
SELECT id AS function,
    iif(has_instructions AND NOT lacks, coalesce(instructions, 0), NULL) AS total_instructions,
    iif(has_misses AND NOT lacks, coalesce(misses, 0), NULL) AS total_misses,
    coalesce(in_cycle, 0) AS in_cycle, whole AS exact
FROM (SELECT id, module NOTNULL AND lacks_contexts IS 1 AS lacks FROM functions), total_coverage
LEFT JOIN (SELECT callee AS entered, sum(total_instructions) AS instructions,
               sum(total_misses) AS misses, max(in_cycle) AS in_cycle
           FROM call_totals GROUP BY callee) ON entered = id;

-- The calls that went back to a function that was on the path already.
CREATE TEMP VIEW IF NOT EXISTS recursive_calls AS
SELECT t.site, function AS callee, sum(t.calls) AS count
FROM context_turns t JOIN contexts ON id = target GROUP BY t.site, function;

-- What each path of calls allocated of each object. The lifetime is the mean, in touches.
CREATE TEMP VIEW IF NOT EXISTS path_allocations AS
SELECT object, path_frame, sum(allocations) AS allocations, sum(bytes) AS bytes,
    max(peak_bytes) AS peak_bytes, sum(unfreed_allocations) AS unfreed_allocations,
    sum(unfreed_bytes) AS unfreed_bytes,
    iif(count(unread_bytes) = count(*), sum(unread_allocations), NULL) AS unread_allocations,
    iif(count(unread_bytes) = count(*), sum(unread_bytes), NULL) AS unread_bytes,
    iif(count(lifetime) = count(*),
        CAST(total(1.0 * lifetime * allocations) / sum(allocations) AS INTEGER), NULL) AS lifetime,
    sum(coalesce(json_extract(misses, (SELECT element FROM chosen_element)), cold)) AS misses
FROM allocation_paths GROUP BY object, path_frame;

-- The deepest stack that any run reached. It is a lower bound where a frame grows at run time, or
-- where calls had no context. Frames of code without recording are not in it.
CREATE TEMP VIEW IF NOT EXISTS reached_stack AS
SELECT thread, sum(bytes * repeats) AS bytes, count(r.function) = count(*) AS has_path,
    NOT EXISTS (SELECT 1 FROM partial_collectors WHERE collector = 'contexts')
        AND NOT EXISTS (SELECT 1 FROM frames WHERE dynamic
                        AND function IN (SELECT function FROM contexts)) AS exact
FROM reached_frames r GROUP BY thread ORDER BY 2 DESC, thread LIMIT 1;

-- No more calls of a function were nested in any run. It is unknown for one that never ran, and if
-- the recursion of some call was not followed.
CREATE TEMP VIEW IF NOT EXISTS seen_recursion AS
SELECT id AS function,
    coalesce((SELECT max(calls) FROM recursion_depths WHERE function = id), 1) AS calls
FROM functions
WHERE id IN (SELECT function FROM contexts) AND module NOTNULL AND lacks_contexts IS 0
    AND 'contexts' NOT IN lossy_collectors
    AND NOT (SELECT value FROM facts WHERE key = 'recursion_lost');
