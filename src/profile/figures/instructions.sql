-- How many IR instructions were executed. Entering a block counts all of its instructions.

-- The blocks that were entered, over all threads.
CREATE TEMP VIEW IF NOT EXISTS counted_blocks AS
SELECT function, block, sum(count) AS count FROM block_counts GROUP BY function, block;

-- The functions whose blocks were counted, so that a block without a count was never entered.
CREATE TEMP VIEW IF NOT EXISTS block_counters AS
SELECT id AS function FROM functions f
WHERE 'blocks' IN collected AND EXISTS (SELECT 1 FROM blocks WHERE function = f.id)
    AND id NOT IN (SELECT function FROM missing_probes WHERE collector = 'blocks');

-- Every block, with the times that it was entered.
CREATE TEMP VIEW IF NOT EXISTS block_entries AS
SELECT function, block, name, instructions, locations,
    iif(function IN block_counters, coalesce(count, 0), NULL) AS count
FROM blocks LEFT JOIN counted_blocks USING (function, block);

-- The instructions of each function, with those of the code that was inlined into it.
CREATE TEMP VIEW IF NOT EXISTS function_instructions AS
SELECT id AS function,
    iif(id IN block_counters, coalesce(executed, 0), NULL) AS instructions,
    id NOT IN (SELECT function FROM missing_probes WHERE collector = 'blocks') AS exact
FROM functions
LEFT JOIN (SELECT function, sum(count * json_array_length(locations)) AS executed
           FROM counted_blocks JOIN blocks USING (function, block) GROUP BY function)
    ON function = id;

-- The mean, rounded down. It is unknown for a function that was never called.
CREATE TEMP VIEW IF NOT EXISTS function_instructions_per_call AS
SELECT function, instructions, instructions / calls AS instructions_per_call
FROM function_instructions JOIN function_calls USING (function);

-- The instructions that ran at each location of a function. It is NULL for those without one.
CREATE TEMP VIEW IF NOT EXISTS location_instructions AS
SELECT c.function, value AS location, sum(count) AS instructions
FROM counted_blocks c JOIN blocks b USING (function, block), json_each(b.locations)
GROUP BY value, c.function;

-- The same by source line, in rows that are to be summed. Code from a system header counts for the
-- user's line that it was inlined into. What has no line goes by its function's name and file.
CREATE TEMP VIEW IF NOT EXISTS line_instructions AS
SELECT function, iif(l.line, l.file, f.file) AS file, l.line,
    iif(l.line, l.function_name, f.name) AS name, instructions
FROM location_instructions JOIN functions f ON f.id = function
LEFT JOIN locations own ON own.id = location
LEFT JOIN locations l ON l.id = iif(own.system AND own.inlined_at < own.id, (
    WITH RECURSIVE outwards (id) AS (
        SELECT own.inlined_at
        UNION ALL
        SELECT inlined_at FROM outwards JOIN locations USING (id) WHERE system AND inlined_at < id)
    SELECT min(id) FROM outwards), own.id);

-- The instructions that ran in a function's inlined copies. Locations know only names, so static
-- functions are told apart by the module that they were inlined in.
CREATE TEMP VIEW IF NOT EXISTS inlined_instructions AS
WITH RECURSIVE outwards (call, module, name, instructions) AS (
    SELECT iif(inlined_at < l.id, inlined_at, NULL), module, function_name, sum(instructions)
    FROM location_instructions CROSS JOIN locations l ON l.id = location
    CROSS JOIN functions f ON f.id = function WHERE inlined_at GROUP BY 1, 2, 3
    UNION ALL
    SELECT iif(inlined_at < id, inlined_at, NULL), module, function_name, instructions
    FROM outwards JOIN locations ON id = call WHERE inlined_at)
SELECT module, name, sum(instructions) AS instructions FROM outwards GROUP BY name, module;
