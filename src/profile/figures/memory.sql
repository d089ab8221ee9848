-- Accesses, the cache lines that they touched, and the touches that miss a cache.

-- What the views of this file are asked about, in one row. Misses are those of an LRU cache: one of
-- 2^k lines misses from bin k + 1 on. If there is a function, they cover only its accesses, which
-- is much faster than picking those from the sums of all. With `nested`, a type's figures
-- include the accesses that are charged to a type around it.
CREATE TEMP TABLE IF NOT EXISTS choices (
    id INTEGER PRIMARY KEY, first_missing_bin INTEGER, function INTEGER, nested INTEGER);
INSERT OR IGNORE INTO choices (id) VALUES (1);

CREATE TEMP VIEW IF NOT EXISTS chosen_sites AS
SELECT id FROM sites WHERE function = (SELECT function FROM choices);

CREATE TEMP VIEW IF NOT EXISTS chosen_accesses AS
SELECT site, object, count, bytes FROM accesses
WHERE (SELECT function ISNULL FROM choices) OR site IN chosen_sites;

-- The stored rows, with what each adds to the figures that are summed from them.
CREATE TEMP VIEW IF NOT EXISTS access_rows AS
SELECT site, object, count,
    iif(kind = 'read', count, 0) AS reads, iif(kind = 'write', count, 0) AS writes,
    iif(kind = 'read', a.bytes, 0) AS bytes_read, iif(kind = 'write', a.bytes, 0) AS bytes_written
FROM chosen_accesses a JOIN sites ON id = site;

CREATE TEMP VIEW IF NOT EXISTS touch_rows AS
SELECT site, object, bin, count AS touches,
    iif(bin >= (SELECT first_missing_bin FROM choices), count, 0) AS misses,
    iif(bin = 63, count, 0) AS cold
FROM touches WHERE (SELECT function ISNULL FROM choices) OR site IN chosen_sites;

CREATE TEMP VIEW IF NOT EXISTS access_totals AS
SELECT coalesce(sum(reads), 0) AS reads, coalesce(sum(writes), 0) AS writes,
    coalesce(sum(bytes_read), 0) AS bytes_read, coalesce(sum(bytes_written), 0) AS bytes_written
FROM access_rows;

CREATE TEMP VIEW IF NOT EXISTS touch_totals AS
SELECT coalesce(sum(touches), 0) AS touches, coalesce(sum(misses), 0) AS misses,
    coalesce(sum(cold), 0) AS cold
FROM touch_rows;

-- Each site that made an access.
CREATE TEMP VIEW IF NOT EXISTS site_accesses AS
SELECT site, sum(count) AS count, sum(bytes) AS moved FROM chosen_accesses GROUP BY site;

CREATE TEMP VIEW IF NOT EXISTS site_touches AS
SELECT site, sum(touches) AS touches, sum(misses) AS misses, sum(cold) AS cold
FROM touch_rows GROUP BY site;

-- Both together. When lines are sampled, a site may have accesses and no touches.
CREATE TEMP VIEW IF NOT EXISTS site_memory AS
SELECT site, count, moved, coalesce(touches, 0) AS touches, coalesce(misses, 0) AS misses,
    coalesce(cold, 0) AS cold
FROM site_accesses LEFT JOIN site_touches USING (site);

-- Whether a function's accesses are known, so that none means 0. They are unknown for an external
-- function, and for one without probes.
CREATE TEMP VIEW IF NOT EXISTS access_coverage AS
SELECT id AS function, 'memory' IN collected AND module NOTNULL
    AND id NOT IN (SELECT function FROM missing_probes WHERE collector = 'memory') AS known
FROM functions WHERE id = coalesce((SELECT function FROM choices), id);

CREATE TEMP VIEW IF NOT EXISTS function_accesses AS
SELECT function, iif(known, coalesce(reads, 0), NULL) AS reads,
    iif(known, coalesce(writes, 0), NULL) AS writes,
    iif(known, coalesce(accesses, 0), NULL) AS accesses, known AS exact
FROM access_coverage
LEFT JOIN (SELECT function, sum(count) FILTER (WHERE kind = 'read') AS reads,
               sum(count) FILTER (WHERE kind = 'write') AS writes, sum(count) AS accesses
           FROM site_accesses JOIN sites ON id = site GROUP BY function) USING (function);

CREATE TEMP VIEW IF NOT EXISTS function_touches AS
SELECT function, iif(known, coalesce(touches, 0), NULL) AS touches,
    iif(known, coalesce(misses, 0), NULL) AS misses, known AS exact
FROM access_coverage
LEFT JOIN (SELECT function, sum(touches) AS touches, sum(misses) AS misses
           FROM site_touches JOIN sites ON id = site GROUP BY function) USING (function);

-- Every object's accesses. Object 0, which is unknown memory, is `listed` only if it has any.
CREATE TEMP VIEW IF NOT EXISTS object_accesses AS
SELECT id AS object, coalesce(count, 0) AS count, coalesce(bytes_read, 0) AS bytes_read,
    coalesce(bytes_written, 0) AS bytes_written, id OR count NOTNULL AS listed
FROM objects
LEFT JOIN (SELECT object, sum(count) AS count, sum(bytes_read) AS bytes_read,
               sum(bytes_written) AS bytes_written FROM access_rows GROUP BY object) ON object = id;

CREATE TEMP VIEW IF NOT EXISTS object_touches AS
SELECT id AS object, coalesce(misses, 0) AS misses, coalesce(cold, 0) AS cold
FROM objects
LEFT JOIN (SELECT object, sum(misses) AS misses, sum(cold) AS cold FROM touch_rows
           WHERE misses OR cold GROUP BY object) ON object = id;

-- The objects that are allocated while the program runs. Allocations are seen wherever they are
-- made, so missing probes hide none.
CREATE TEMP VIEW IF NOT EXISTS allocated_objects AS
SELECT id AS object FROM objects WHERE kind IN ('heap', 'mmap', 'pool');

-- What each call allocated. Without contexts that is known only by object. What a library allocated
-- then has no site, but names the user's function that called the library.
CREATE TEMP VIEW IF NOT EXISTS location_allocations AS
SELECT c.function, s.location, sum(allocations) AS allocations, sum(a.bytes) AS bytes
FROM context_allocations a LEFT JOIN contexts c ON c.id = context LEFT JOIN sites s ON s.id = a.site
GROUP BY 1, 2
UNION ALL
SELECT coalesce(s.function, named.function) AS function, s.location,
    sum(allocations) AS allocations, sum(o.bytes) AS bytes
FROM objects o LEFT JOIN sites s ON s.id = o.site
LEFT JOIN (SELECT name, min(id) AS function FROM functions WHERE module NOTNULL
           GROUP BY name HAVING count(*) = 1) named ON named.name = o.function_name
WHERE o.id IN allocated_objects AND NOT EXISTS (SELECT 1 FROM context_allocations) GROUP BY 1, 2;

-- The misses of a cache of 2^k lines, and the touches that it is the smallest to hit. In a cache
-- that is `larger_than_needed`, as in the one before it, only first touches miss.
CREATE TEMP VIEW IF NOT EXISTS miss_curve AS
WITH RECURSIVE
    bins AS MATERIALIZED (SELECT bin, sum(touches) AS touches FROM touch_rows GROUP BY bin),
    sizes (k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM sizes WHERE k < 62)
SELECT k, (SELECT coalesce(sum(touches), 0) FROM bins WHERE bin > k) AS misses,
    (SELECT coalesce(sum(touches), 0) FROM bins WHERE bin = k) AS reused,
    (SELECT sum(touches) FROM bins) AS touches,
    k > (SELECT coalesce(max(bin), 0) FROM bins WHERE bin < 63) AS larger_than_needed
FROM sizes;

-- How often a line that one site touched was next touched by another, and how many touches later.
CREATE TEMP VIEW IF NOT EXISTS next_use_rows AS
SELECT from_site, to_site, count, gap_sum FROM next_uses
WHERE (SELECT function ISNULL FROM choices) OR from_site IN chosen_sites;

CREATE TEMP VIEW IF NOT EXISTS site_next_uses AS
SELECT from_site, to_site, sum(count) AS count, sum(gap_sum) AS gap_sum,
    1.0 * sum(gap_sum) / sum(count) AS mean_gap
FROM next_use_rows GROUP BY from_site, to_site;

-- How many lines several threads wrote, and how many of them the profile keeps. It is unknown for
-- a profile from before they were looked for.
CREATE TEMP VIEW IF NOT EXISTS sharing_totals AS
SELECT kept, iif(found NOTNULL OR kept, max(kept, coalesce(found, 0)), NULL) AS lines
FROM (SELECT count(*) AS kept, (SELECT value FROM facts WHERE key = 'shared_line_count') AS found
      FROM shared_lines);

-- Whether much of the run was in code whose accesses are not recorded. Less than 40 ms is too few
-- samples to tell.
CREATE TEMP VIEW IF NOT EXISTS unrecorded_time AS
SELECT EXISTS (SELECT 1 FROM facts WHERE key = 'unrecorded_cpu_ns' AND value >= 40000000
               AND value >= (SELECT value FROM facts WHERE key = 'cpu_ns') / 5) AS is_much;
