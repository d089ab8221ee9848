-- Accesses and misses by type and field. A type counts each access once. A field counts each of its
-- elements that an access touches, as the source would, so a vector or a copy may count in several.

-- A profile from before types were recorded has none, and nothing is known of them.
CREATE TEMP VIEW IF NOT EXISTS type_coverage AS
SELECT EXISTS (SELECT 1 FROM facts WHERE key = 'modules_without_types') AS known;

-- Types that differ may have one name, and then a number tells them apart.
CREATE TEMP VIEW IF NOT EXISTS type_keys AS
SELECT id AS type, name || coalesce('~' || nullif(row_number() OVER
    (PARTITION BY name ORDER BY file, line, bytes, identity), 1), '') AS key
FROM types;

-- One row of each site and type is its `first`, which is where the whole site counts.
CREATE TEMP VIEW IF NOT EXISTS charge_rows AS
SELECT site, field, type, role, kind, count, misses AS site_misses, NOT share_start AS first,
    iif(per_bytes, moved * uses / per_bytes, count * uses) AS uses,
    misses * share_end / share_total - misses * share_start / share_total AS misses
FROM site_memory CROSS JOIN charges USING (site) CROSS JOIN sites ON id = site;

CREATE TEMP VIEW IF NOT EXISTS chosen_charges AS
SELECT * FROM charge_rows WHERE role = 'own' OR (SELECT nested FROM choices);

-- Every field of every type. All are unknown for code that was not run.
CREATE TEMP VIEW IF NOT EXISTS field_figures AS
SELECT id AS field, coalesce(reads, zero) AS reads, coalesce(writes, zero) AS writes,
    coalesce(misses, zero) AS misses
FROM fields, (SELECT iif('memory' IN collected, 0, NULL) AS zero)
LEFT JOIN (SELECT field, sum(uses) FILTER (WHERE kind = 'read') AS reads,
               sum(uses) FILTER (WHERE kind = 'write') AS writes, sum(misses) AS misses
           FROM chosen_charges GROUP BY field) ON field = id;

-- Each type that had an access. `nested` are those of them that are charged to a type around it.
CREATE TEMP VIEW IF NOT EXISTS type_figures AS
SELECT type, sum(iif(kind = 'read', count, 0)) AS reads, sum(iif(kind = 'write', count, 0)) AS writes,
    sum(site_misses) AS misses, sum(used_parts) / 64.0 / sum(loads) AS used,
    sum(iif(role = 'own', 0, count)) AS nested
FROM chosen_charges LEFT JOIN site_line_use USING (site) WHERE first GROUP BY type;

CREATE TEMP VIEW IF NOT EXISTS untyped_totals AS
SELECT iif(known, coalesce(sum(count), 0), NULL) AS accesses
FROM type_coverage
LEFT JOIN (SELECT count FROM accesses WHERE site NOT IN (SELECT site FROM charges));

-- A site has a `field` if it touches just one.
CREATE TEMP VIEW IF NOT EXISTS site_types AS
SELECT site, c.type, t.name AS type_name, iif(count(*) = 1, f.name, NULL) AS field,
    json_group_array(f.name) AS fields
FROM charges c JOIN types t ON t.id = c.type JOIN fields f ON f.id = c.field WHERE role = 'own'
GROUP BY site;

-- The reads of the objects that a type is in which are not charged to it. Any of them may have been
-- of a field that seems never to be read.
CREATE TEMP VIEW IF NOT EXISTS type_other_reads AS
SELECT type, sum(all_reads - own_reads) AS reads
FROM (SELECT type, all_reads, sum(reads) AS own_reads
      FROM (SELECT site, object, sum(reads) AS reads, sum(sum(reads)) OVER (PARTITION BY object) AS all_reads
            FROM access_rows WHERE object NOTNULL GROUP BY object, site)
      CROSS JOIN charges USING (site) WHERE NOT share_start GROUP BY type, object)
GROUP BY type;

-- The bytes of a type that no field has.
CREATE TEMP VIEW IF NOT EXISTS type_holes AS
SELECT type, reached AS offset, offset - reached AS bytes
FROM (SELECT type, offset, coalesce(max(offset + bytes) OVER (PARTITION BY type ORDER BY offset, bytes
          ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING), 0) AS reached
      FROM (SELECT type, offset, bytes FROM fields UNION ALL SELECT id, bytes, 0 FROM types))
WHERE offset > reached;

CREATE TEMP VIEW IF NOT EXISTS field_simulated_misses AS
SELECT field, level, sum(misses * share_end / share_total - misses * share_start / share_total) AS misses,
    sum(conflicts * share_end / share_total - conflicts * share_start / share_total) AS conflict_misses
FROM (SELECT site, level, sum(misses) AS misses, sum(conflict_misses) AS conflicts
      FROM simulated_misses GROUP BY 1, 2)
CROSS JOIN charges USING (site) WHERE role = 'own' OR (SELECT nested FROM choices) GROUP BY 1, 2;
