-- CPU time, from sampled stacks.

CREATE TEMP VIEW IF NOT EXISTS sample_totals AS
SELECT coalesce(sum(count), 0) AS count, coalesce(sum(cpu_ns), 0) AS cpu_ns,
    count(DISTINCT thread) AS threads
FROM samples;

-- The frames that samples name. One without a name is labelled with its library's.
CREATE TEMP VIEW IF NOT EXISTS sampled_frames AS
SELECT position, kind, function, key, symbol, name, file, line, library, note,
    iif(kind = 'gap', '…', coalesce(name,
        '[' || replace(library, rtrim(library, replace(library, '/', '')), '') || ']',
        '?')) AS label
FROM trace_frames WHERE trace ISNULL;

-- The samples of each stack, over all threads. Without a stack, they fell in llscope's own code.
CREATE TEMP VIEW IF NOT EXISTS stack_samples AS
SELECT sample_stack, sum(count) AS count, sum(cpu_ns) AS cpu_ns FROM samples GROUP BY sample_stack;

-- Self time: a sample counts for its innermost frame.
CREATE TEMP VIEW IF NOT EXISTS frame_samples AS
SELECT frame AS position, sum(count) AS count, sum(cpu_ns) AS cpu_ns
FROM samples JOIN sample_stacks ON id = sample_stack GROUP BY frame;

-- Each thread's stacks, numbered from the busiest.
CREATE TEMP VIEW IF NOT EXISTS thread_stacks AS
SELECT row_number() OVER (ORDER BY sum(cpu_ns) DESC) AS stack, thread, sample_stack,
    sum(count) AS count, sum(cpu_ns) AS cpu_ns
FROM samples GROUP BY thread, sample_stack;

-- Each of those with each of its frames, whose levels count outwards from 0. A parent comes before
-- its child, so that a damaged tree cannot make this loop.
CREATE TEMP VIEW IF NOT EXISTS thread_stack_frames AS
WITH RECURSIVE
    labelled AS MATERIALIZED (
        SELECT position, kind, key, name, file, line, library, note, label FROM sampled_frames),
    walk (stack, cpu_ns, level, parent, frame) AS (
        SELECT stack, cpu_ns, 0, parent, frame
        FROM thread_stacks JOIN sample_stacks ON id = sample_stack
        UNION ALL
        SELECT stack, cpu_ns, level + 1, n.parent, n.frame
        FROM walk JOIN sample_stacks n ON n.id = walk.parent AND coalesce(n.parent, 0) < n.id)
SELECT stack, cpu_ns, level, kind, key, name, file, line, library, note, label
FROM walk JOIN labelled ON position = frame;

-- What each stack adds to the time of each function on it. Recursion counts once.
CREATE TEMP VIEW IF NOT EXISTS stack_function_times AS
SELECT label, key, min(file) AS file, iif(min(level) = 0, cpu_ns, 0) AS self_ns, cpu_ns AS total_ns
FROM thread_stack_frames WHERE kind != 'gap' GROUP BY stack, label, key;

-- The CPU time of each function's own code. Inlined code belongs to the function that holds it.
-- An external function in which no sample fell is unknown, since its code may have had no name.
CREATE TEMP VIEW IF NOT EXISTS function_cpu_times AS
WITH RECURSIVE
    named AS MATERIALIZED (SELECT position, kind, function FROM sampled_frames),
    outwards (cpu_ns, stack, frame, parent) AS (
        SELECT cpu_ns, id, frame, parent FROM stack_samples JOIN sample_stacks ON id = sample_stack
        UNION ALL
        SELECT cpu_ns, n.id, n.frame, n.parent FROM outwards o
        JOIN sample_stacks n ON n.id = o.parent AND n.id < o.stack
        WHERE o.frame IN (SELECT position FROM named WHERE kind = 'inlined'))
SELECT id AS function,
    iif('samples' IN collected AND module NOTNULL, coalesce(sampled, 0), sampled) AS cpu_ns,
    NOT EXISTS (SELECT 1 FROM partial_collectors WHERE collector = 'samples') AS exact
FROM functions
LEFT JOIN (SELECT function AS holder, sum(cpu_ns) AS sampled FROM outwards
           JOIN named ON position = frame WHERE kind != 'inlined' GROUP BY function) ON holder = id;
