-- How well the lines in a cache are used, and the misses of the caches that were simulated.

-- It is unknown for a cache of under 64 lines, and in a profile from before it was measured.
CREATE TEMP VIEW IF NOT EXISTS line_use_rows AS
SELECT site, object, loads, used FROM line_uses
WHERE bin >= (SELECT first_missing_bin FROM choices WHERE first_missing_bin > 6);

-- Of the lines that a site loaded, `used` is the share that was used before they left the cache.
CREATE TEMP VIEW IF NOT EXISTS site_line_use AS
SELECT site, sum(loads) AS loads, sum(used) AS used_parts, sum(used) / 64.0 / sum(loads) AS used
FROM line_use_rows GROUP BY site;

CREATE TEMP VIEW IF NOT EXISTS object_line_use AS
SELECT object, sum(used) / 64.0 / sum(loads) AS used FROM line_use_rows GROUP BY object;

-- Each level sees the misses of the one before it.
CREATE TEMP VIEW IF NOT EXISTS cache_levels AS
SELECT *, coalesce(lag(misses) OVER (ORDER BY level), (SELECT sum(count) FROM touches), 0) AS touches
FROM (SELECT level, bytes, ways, coalesce(sum(misses), 0) AS misses,
          coalesce(sum(conflict_misses), 0) AS conflict_misses
      FROM caches LEFT JOIN simulated_misses USING (level) GROUP BY level);
