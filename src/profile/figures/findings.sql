-- What could be changed for fewer misses. docs/layout.md gives each kind's conditions in words.
--
-- SQLite copies the whole text of a view to each place that names it, so steps that name each other
-- several times take long to prepare. A reader therefore keeps those, in this order, before it reads
-- `findings`. With none kept, that names thousands of tables. SQLite 3.54 refuses a WITH table in so
-- large a statement, so every step is a view.

CREATE TEMP VIEW IF NOT EXISTS line_size AS SELECT value AS size FROM facts WHERE key = 'line_bytes';

CREATE TEMP VIEW IF NOT EXISTS finding_sites AS
SELECT site, function, place, kind, count, touches, misses, loads, used_parts
FROM site_memory CROSS JOIN sites ON id = site LEFT JOIN site_line_use USING (site);

-- Nothing that is smaller is worth a change.
CREATE TEMP VIEW IF NOT EXISTS finding_floors AS
SELECT max(1000, sum(touches) / 500) AS few, max(1000, sum(touches) / 500, sum(misses) / 20) AS least
FROM finding_sites;

-- A struct within another is laid out with that one, unless it is an element of an array.
CREATE TEMP VIEW IF NOT EXISTS costly_types AS
SELECT type, bytes, sum(misses) AS misses, sum(used_parts) / 64.0 / sum(loads) AS used,
    max(misses), site
FROM finding_sites CROSS JOIN charges USING (site) CROSS JOIN types ON id = type
WHERE NOT share_start AND role != 'member' AND NOT standard
GROUP BY type HAVING sum(misses) >= (SELECT least FROM finding_floors);

CREATE TEMP VIEW IF NOT EXISTS costly_charges AS
SELECT type, field, site, function, kind, role != 'member' AS counts,
    count * (uses > 0) AS uses,
    misses * (share_end - share_start) / share_total AS misses
FROM finding_sites CROSS JOIN charges USING (site) WHERE type IN (SELECT type FROM costly_types);

-- A long field's uses are for each word of it, or filling an array once would make it hot.
CREATE TEMP VIEW IF NOT EXISTS rated_fields AS
SELECT *, uses * 4 >= max(uses) OVER (PARTITION BY type) OR misses * 4 >= max(misses) OVER (PARTITION BY type) AS hot
FROM (SELECT id AS field, f.type, name, offset, bytes, coalesce(bits / 8.0, bytes) AS room,
          total(uses * counts) / max(bytes / 8, 1) AS uses, total(misses * counts) AS misses,
          total(uses * (kind = 'read')) AS reads, total(uses * (kind = 'write')) AS writes
      FROM fields f LEFT JOIN costly_charges ON field = id WHERE f.type IN (SELECT type FROM costly_types)
      GROUP BY id);

CREATE TEMP VIEW IF NOT EXISTS wasteful_types AS
SELECT c.*, total(room) AS hot_bytes, count(DISTINCT offset / size) AS hot_lines
FROM costly_types c JOIN rated_fields USING (type), line_size WHERE hot AND used <= 0.5
GROUP BY type HAVING max(rated_fields.bytes) BETWEEN 1 AND size AND min(rated_fields.bytes);

CREATE TEMP VIEW IF NOT EXISTS missing_fields AS
SELECT type, function, offset, bytes, misses, site FROM
(SELECT *, max(misses) OVER (PARTITION BY type, function) AS most
 FROM (SELECT type, function, field, sum(misses) AS misses, max(misses), site FROM costly_charges
       WHERE counts GROUP BY 1, 2, 3))
JOIN (SELECT field, offset, bytes FROM rated_fields) USING (field) WHERE misses * 2 >= most;

CREATE TEMP VIEW IF NOT EXISTS split_types AS
SELECT type, max(misses) AS misses, site, used, amount FROM
(SELECT type, sum(m.misses) AS misses, used,
     count(DISTINCT offset / size) AS amount,
     (SELECT site FROM missing_fields o WHERE o.type = m.type AND o.function = m.function
      ORDER BY misses DESC, site) AS site
 FROM missing_fields m JOIN wasteful_types USING (type), line_size GROUP BY type, function
 HAVING max(offset + m.bytes) - min(offset) > size AND hot_bytes <= size * (amount - 1))
WHERE misses >= (SELECT least FROM finding_floors) GROUP BY type;

CREATE TEMP VIEW IF NOT EXISTS cold_types AS
SELECT * FROM wasteful_types WHERE type NOT IN (SELECT type FROM split_types) AND hot_bytes * 2 <= bytes
AND EXISTS (SELECT 1 FROM rated_fields r WHERE r.type = wasteful_types.type AND NOT hot)
-- The reads of no type or of another must be too few to make any field hot.
AND 4 * (SELECT reads FROM type_other_reads o WHERE o.type = wasteful_types.type) <
    (SELECT max(uses) FROM rated_fields r WHERE r.type = wasteful_types.type);

-- Code that is not recorded may have read anything.
CREATE TEMP VIEW IF NOT EXISTS read_coverage AS
SELECT NOT EXISTS (SELECT 1 FROM partial_collectors WHERE collector = 'memory')
    AND NOT is_much AS sees_reads FROM unrecorded_time;

CREATE TEMP VIEW IF NOT EXISTS hot_fields AS
SELECT type, json_group_array(name) AS names
FROM (SELECT type, name FROM rated_fields WHERE hot ORDER BY type, field) GROUP BY type;

CREATE TEMP VIEW IF NOT EXISTS unread_fields AS
SELECT type, CAST(c.misses * total(room) / c.bytes AS INTEGER) AS misses, site,
    json_group_array(name) AS fields, CAST(total(room) AS INTEGER) AS amount
FROM costly_types c JOIN rated_fields USING (type)
WHERE writes AND NOT reads AND (SELECT sees_reads FROM read_coverage)
AND type NOT IN (SELECT type FROM split_types UNION ALL SELECT type FROM cold_types)
AND type IN (SELECT type FROM rated_fields WHERE reads)
GROUP BY type HAVING total(room) * 4 >= c.bytes
AND NOT (SELECT reads FROM type_other_reads o WHERE o.type = c.type);

-- A line whose waste a finding about its type explains has none of its own.
CREATE TEMP VIEW IF NOT EXISTS sparse_places AS
SELECT place, sum(misses) AS misses, sum(used_parts) / 64.0 / sum(loads) AS used, max(misses), site
FROM finding_sites WHERE misses AND site NOT IN (SELECT site FROM costly_charges WHERE type IN
    (SELECT type FROM split_types UNION ALL SELECT type FROM cold_types))
GROUP BY place HAVING sum(misses) >= (SELECT least FROM finding_floors) AND used < 0.4;

CREATE TEMP VIEW IF NOT EXISTS strided_places AS
SELECT place, bytes, object, max(count) FROM
(SELECT place, abs(s.bytes) AS bytes, sum(count) AS count, max(count), object,
     sum(sum(count)) OVER (PARTITION BY place) AS all_count
 FROM strides s CROSS JOIN sites ON id = site
 WHERE place IN (SELECT place FROM sparse_places) OR EXISTS (SELECT 1 FROM caches) GROUP BY 1, 2)
WHERE bytes AND count * 2 >= all_count GROUP BY place;

CREATE TEMP VIEW IF NOT EXISTS conflicting_places AS
SELECT place, level, max(misses) AS misses, site, object FROM
(SELECT place, level, sum(conflict_misses) AS misses, sum(misses) AS all_misses,
     max(conflict_misses), site, object
 FROM simulated_misses CROSS JOIN sites ON id = site GROUP BY 1, 2) m
WHERE misses * 2 >= all_misses AND misses >= (SELECT few FROM finding_floors)
AND misses * 10 >= (SELECT misses FROM cache_levels l WHERE l.level = m.level) GROUP BY place;

-- Each write of a thread but the busiest may take the line from another's cache.
CREATE TEMP VIEW IF NOT EXISTS contended_lines AS
SELECT id, contended_writes, min(site) AS site, object
FROM shared_lines JOIN shared_sites ON shared_line = id WHERE NOT overlapping AND site GROUP BY id;

CREATE TEMP VIEW IF NOT EXISTS falsely_shared_objects AS
SELECT object, sum(contended_writes) AS misses, max(contended_writes), site, id, count(*) AS amount
FROM contended_lines GROUP BY object HAVING misses >= (SELECT few FROM finding_floors);

CREATE TEMP VIEW IF NOT EXISTS unread_objects AS
SELECT object, sum(misses) AS misses, max(misses), site, bytes_written
FROM (SELECT object, site, bytes_written, sum(misses) AS misses
      FROM touch_rows JOIN object_accesses USING (object) WHERE object AND NOT bytes_read
      GROUP BY 1, 2)
-- A mapping may be a file's, or another process's too.
WHERE (SELECT sees_reads FROM read_coverage)
AND (SELECT kind != 'mmap' AND unread_bytes IS NOT 0 FROM objects WHERE id = object)
GROUP BY object HAVING sum(misses) >= (SELECT least FROM finding_floors);

-- `misses` are those that the finding is about, and `site` is where most of them are. `fields` and
-- `other_fields` are JSON arrays of names, `used` is the use of the lines that were loaded, and
-- `amount` is the figure that the kind rests on.
CREATE TEMP VIEW IF NOT EXISTS findings AS
SELECT 'split_fields' AS kind, misses, site, type, NULL AS object,
    (SELECT names FROM hot_fields h WHERE h.type = split_types.type) AS fields,
    NULL AS other_fields, used, amount, NULL AS level
FROM split_types
UNION ALL
SELECT 'cold_fields', misses, site, type, NULL,
    (SELECT names FROM hot_fields h WHERE h.type = cold_types.type),
    (SELECT json_group_array(name) FROM (SELECT name FROM rated_fields r WHERE r.type = cold_types.type AND NOT hot
                                         ORDER BY room DESC, field)),
    used, CAST(hot_bytes + 0.875 AS INTEGER), NULL
FROM cold_types
UNION ALL
SELECT 'unread_fields', misses, site, type, NULL, fields, NULL, NULL, amount, NULL FROM unread_fields
WHERE misses >= (SELECT least FROM finding_floors)
UNION ALL
SELECT 'stride', misses, site, NULL, object, NULL, NULL, used, bytes, NULL
FROM sparse_places JOIN strided_places USING (place)
UNION ALL
SELECT 'conflict', misses, site, NULL, c.object, NULL, NULL, NULL, bytes, level
FROM conflicting_places c LEFT JOIN strided_places USING (place)
UNION ALL
SELECT 'false_sharing', misses, site,
    (SELECT type FROM charges c WHERE c.site = s.site AND role = 'own'), object,
    (SELECT json_group_array(name) FROM fields WHERE id IN (SELECT field FROM shared_sites x
         CROSS JOIN charges USING (site) WHERE shared_line = s.id AND role = 'own')),
    NULL, NULL, amount, NULL
FROM falsely_shared_objects s
UNION ALL
SELECT 'unread_object', misses, site, NULL, object, NULL, NULL, NULL, bytes_written, NULL
FROM unread_objects;
