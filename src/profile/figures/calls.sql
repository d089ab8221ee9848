-- How often functions were called.

-- The calls that were counted from each site to each callee, over all threads. Without a site, they
-- came from code without recording.
CREATE TEMP VIEW IF NOT EXISTS counted_calls AS
SELECT site, callee, sum(count) AS count FROM call_counts GROUP BY site, callee;

-- Functions whose own calls of others were not counted.
CREATE TEMP VIEW IF NOT EXISTS uncounted_callers AS
SELECT id AS function FROM functions
WHERE 'calls' NOT IN collected
    OR id IN (SELECT function FROM missing_probes WHERE collector = 'calls');

-- The calls of each function. A function without probes does not count its entries, so only the
-- calls that other functions counted are known: they are a lower bound, and none means unknown.
-- So it is for a JIT's function whose IR was not seen.
-- An external function's calls are a lower bound when any caller may have gone uncounted.
CREATE TEMP VIEW IF NOT EXISTS function_calls AS
SELECT id AS function, recorded,
    iif(id IN uncounted_callers OR jit AND module ISNULL, counted, coalesce(counted, 0)) AS calls,
    iif(module, id NOT IN uncounted_callers,
        jit IS NOT 1
            AND NOT EXISTS (SELECT 1 FROM partial_collectors WHERE collector = 'calls')) AS exact
FROM functions
LEFT JOIN (SELECT callee, sum(count) AS counted FROM call_counts GROUP BY callee) ON callee = id;

-- The counted calls, and each direct call that was not counted, with an unknown count.
CREATE TEMP VIEW IF NOT EXISTS site_calls AS
SELECT site, callee, count FROM counted_calls
UNION ALL
SELECT id, callee, NULL FROM sites WHERE kind = 'call' AND function IN uncounted_callers;

-- The calls from each function to each other. A direct call that never ran has 0.
CREATE TEMP VIEW IF NOT EXISTS call_edges AS
SELECT s.function AS caller, e.callee,
    iif(s.function IN uncounted_callers, NULL, sum(count)) AS count,
    max(kind IS 'indirect') AS indirect
FROM (SELECT site, callee, count FROM counted_calls
      UNION ALL SELECT id, callee, 0 FROM sites WHERE kind = 'call') e
LEFT JOIN sites s ON s.id = site
GROUP BY s.function, e.callee;

-- The counted calls of the indirect sites alone, which are few.
CREATE TEMP VIEW IF NOT EXISTS observed_targets AS
SELECT site, c.callee, sum(count) AS count FROM sites s CROSS JOIN call_counts c ON site = s.id
WHERE kind = 'indirect' GROUP BY site, c.callee;

-- Each indirect site: its calls, how many targets they went to, and how many they could have.
CREATE TEMP VIEW IF NOT EXISTS indirect_calls AS
SELECT s.id AS site,
    iif(s.function IN uncounted_callers, NULL,
        (SELECT coalesce(sum(count), 0) FROM call_counts WHERE site = s.id)) AS count,
    (SELECT count(DISTINCT callee) FROM call_counts WHERE site = s.id) AS seen,
    coalesce(listed, 0) AS possible
FROM sites s LEFT JOIN target_sets t ON t.site = s.id
LEFT JOIN (SELECT target_list, count(*) AS listed FROM target_lists GROUP BY 1) USING (target_list)
WHERE kind = 'indirect';

-- Inlining and unrolling copy a call. Indirect sites of one function and source line are alike if
-- they went to the same targets and may go to the same. The first of them stands for all.
CREATE TEMP VIEW IF NOT EXISTS alike_indirect_sites AS
SELECT id AS site,
    CAST(min(id) OVER (PARTITION BY function, place, target_list, open, reached,
        id IN (SELECT site FROM premises WHERE site)) AS INTEGER) AS first
FROM sites LEFT JOIN target_sets t ON t.site = id
LEFT JOIN (SELECT site, group_concat(callee) AS reached
           FROM (SELECT site, callee FROM observed_targets ORDER BY 1, 2) GROUP BY site) o
    ON o.site = id
WHERE kind = 'indirect';

-- Functions that neither name nor place tells apart, such as a C++ class's destructors, or the
-- instances of a generic function in Rust. Each has its number among all those of its name.
CREATE TEMP VIEW IF NOT EXISTS twin_functions AS
SELECT twin, number FROM (
    SELECT id AS twin, row_number() OVER (PARTITION BY name ORDER BY key) AS number,
        count(*) OVER (PARTITION BY name, file, line, prebuilt_in) AS alike
    FROM functions WHERE (prebuilt_in ISNULL OR id IN (SELECT callee FROM sites))
        AND (removed IS NOT 1 OR symbol NOT IN (SELECT symbol FROM functions WHERE removed IS 0)))
WHERE alike > 1;
