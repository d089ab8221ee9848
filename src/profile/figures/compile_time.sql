-- Compile time. Passes nest, so whatever sums over passes sums their self times.

-- Each module's times. `wall_ns` is unknown for one that was not timed. `optimize_ns` is unknown too
-- where a host optimised it unseen, and `wall_ns` then leaves that out.
CREATE TEMP VIEW IF NOT EXISTS module_times AS
SELECT id AS module, name, optimize_ns, codegen_ns, coalesce(host_ns, 0) AS host_ns,
    coalesce(optimize_ns, 0) + codegen_ns + coalesce(host_ns, 0) AS wall_ns,
    coalesce(repeats, 1) AS repeats, spread_ns, waited_ns, frontend_ns
FROM modules LEFT JOIN pass_modules ON module = id;

-- The sums over the modules that were timed. They are `partial` if some were and some were not.
CREATE TEMP VIEW IF NOT EXISTS compile_totals AS
SELECT sum(wall_ns) AS wall_ns, sum(optimize_ns) AS optimize_ns, sum(codegen_ns) AS codegen_ns,
    sum(iif(wall_ns ISNULL, NULL, host_ns)) AS host_ns, sum(waited_ns) AS waited_ns,
    max(iif(wall_ns ISNULL, NULL, repeats)) AS repeats, sum(spread_ns) AS spread_ns,
    count(spread_ns) = count(*) AS all_have_spreads,
    count(*) AS modules, count(*) - count(wall_ns) AS untimed_modules,
    count(wall_ns) BETWEEN 1 AND count(*) - 1 AS partial,
    -- A host's optimiser and its JIT each add a row for the same module.
    max(1, count(nullif(optimize_ns, 0)), count(nullif(codegen_ns, 0))) AS compiles
FROM module_times;

-- The sums over each module's passes.
CREATE TEMP VIEW IF NOT EXISTS module_pass_times AS
SELECT module, sum(self_ns) AS self_ns, sum(runs) AS runs, sum(unchanged_ns) AS unchanged_ns,
    sum(instructions) AS instructions
FROM passes GROUP BY module;

-- Each file that was timed. Several modules may have its name.
CREATE TEMP VIEW IF NOT EXISTS file_times AS
SELECT name, sum(wall_ns) AS wall_ns, sum(optimize_ns) AS optimize_ns,
    sum(codegen_ns) AS codegen_ns, sum(host_ns) AS host_ns, sum(spread_ns) AS spread_ns,
    sum(runs) AS runs, sum(unchanged_ns) AS unchanged_ns, sum(instructions) AS instructions,
    iif(count(frontend_ns) = count(*), sum(frontend_ns), NULL) AS frontend_ns
FROM module_times LEFT JOIN module_pass_times USING (module) WHERE wall_ns NOTNULL GROUP BY name;

-- Each pass, over all modules. A sum is unknown when any part of it is.
CREATE TEMP VIEW IF NOT EXISTS pass_times AS
SELECT name, phase, sum(self_ns) AS self_ns, sum(total_ns) AS total_ns, sum(runs) AS runs,
    iif(count(changed_runs) = count(*), sum(changed_runs), NULL) AS changed_runs,
    iif(count(unchanged_ns) = count(*), sum(unchanged_ns), NULL) AS unchanged_ns,
    iif(count(instructions) = count(*), sum(instructions), NULL) AS instructions,
    iif(count(spread_ns) = count(*), sum(spread_ns), NULL) AS spread_ns
FROM passes GROUP BY name, phase;

-- Each compile of a function in a module. Before format 3 the sums were not stored.
CREATE TEMP VIEW IF NOT EXISTS function_compiles AS
SELECT id AS pass_function, module, key, symbol, name, coalesce(self_ns, paired_ns) AS self_ns,
    coalesce(runs, paired_runs) AS runs, unchanged_ns, instructions, spread_ns
FROM pass_functions
LEFT JOIN (SELECT pass_function, sum(self_ns) AS paired_ns, sum(runs) AS paired_runs
           FROM (SELECT 1 FROM pass_functions WHERE self_ns ISNULL LIMIT 1) CROSS JOIN pass_pairs
           GROUP BY pass_function)
    ON pass_function = id;

-- Each function that was compiled, over all modules, whether or not it has code in the end.
CREATE TEMP VIEW IF NOT EXISTS compiled_functions AS
SELECT key, c.name, symbol, m.name AS module, sum(self_ns) AS self_ns, sum(runs) AS runs,
    sum(unchanged_ns) AS unchanged_ns, sum(instructions) AS instructions,
    iif(count(spread_ns) = count(*), sum(spread_ns), NULL) AS spread_ns
FROM function_compiles c JOIN modules m ON m.id = c.module GROUP BY key;

-- What ran of each: the IR instructions of its own code, and of its inlined copies.
CREATE TEMP VIEW IF NOT EXISTS compiled_function_work AS
SELECT key, executed, inlined_executed
FROM (SELECT key, sum(i.instructions) AS inlined_executed
      FROM pass_functions LEFT JOIN inlined_instructions i USING (module, name) GROUP BY key)
LEFT JOIN (SELECT key, sum(instructions) AS executed
           FROM (SELECT DISTINCT key, function FROM pass_functions)
           JOIN function_instructions USING (function) GROUP BY key) USING (key);

-- The function of the program that a compile was for. A copy that its module deleted counts for the
-- function of the same key, if there is one. Without the cast, SQLite would not index the column.
CREATE TEMP VIEW IF NOT EXISTS compile_owners AS
SELECT c.id AS pass_function, CAST(coalesce(c.function, f.id) AS INTEGER) AS function
FROM pass_functions c LEFT JOIN functions f USING (key);

-- The compile time of each function of the program, in every module that compiled it. It is unknown
-- for one that no timed pass ran on.
CREATE TEMP VIEW IF NOT EXISTS function_compile_times AS
SELECT function, sum(self_ns) AS compile_ns, 1 AS exact
FROM compile_owners JOIN function_compiles USING (pass_function) GROUP BY function;

-- A pass's `kind` is its row in pass_times, from 0 and in order of name and phase.
CREATE TEMP VIEW IF NOT EXISTS pass_kinds AS
SELECT id AS pass, dense_rank() OVER (ORDER BY name, phase) - 1 AS kind FROM passes;

-- The time of each function by pass, in rows that are to be summed. If a function has been chosen,
-- there are only its rows.
CREATE TEMP VIEW IF NOT EXISTS function_pass_rows AS
WITH owners AS MATERIALIZED (
    SELECT pass_function, function FROM compile_owners
    WHERE function = coalesce((SELECT function FROM choices), function))
SELECT function, kind, pass, self_ns, runs
FROM pass_pairs CROSS JOIN owners USING (pass_function) CROSS JOIN pass_kinds USING (pass);

CREATE TEMP VIEW IF NOT EXISTS function_pass_times AS
SELECT function, kind, min(pass) AS pass, sum(self_ns) AS self_ns, sum(runs) AS runs
FROM function_pass_rows GROUP BY function, kind;

-- Each pass on each function, over all modules. There may be millions of pairs, so only those of
-- functions in several modules are grouped.
CREATE TEMP VIEW IF NOT EXISTS pair_times AS
WITH shared AS MATERIALIZED (
        SELECT id FROM pass_functions
        WHERE key IN (SELECT key FROM pass_functions GROUP BY key HAVING count(*) > 1)),
    merged AS MATERIALIZED (
        SELECT pass, pass_function, sum(x.self_ns) AS self_ns, sum(x.total_ns) AS total_ns,
            sum(x.runs) AS runs,
            iif(count(x.changed_runs) = count(*), sum(x.changed_runs), NULL) AS changed_runs,
            iif(count(x.unchanged_ns) = count(*), sum(x.unchanged_ns), NULL) AS unchanged_ns,
            iif(count(x.instructions) = count(*), sum(x.instructions), NULL) AS instructions,
            iif(count(x.spread_ns) = count(*), sum(x.spread_ns), NULL) AS spread_ns
        FROM (SELECT 1 FROM shared LIMIT 1) CROSS JOIN pass_pairs x CROSS JOIN passes p ON p.id = pass
        CROSS JOIN pass_functions f ON f.id = pass_function WHERE pass_function IN shared
        GROUP BY key, p.name, phase)
SELECT pass, pass_function, self_ns, total_ns, runs, changed_runs, unchanged_ns, instructions,
    spread_ns
FROM pass_pairs WHERE pass_function NOT IN shared
UNION ALL
SELECT pass, pass_function, self_ns, total_ns, runs, changed_runs, unchanged_ns, instructions,
    spread_ns
FROM merged;

-- All of the time, in parts that do not overlap: a pass on a function, a pass on no one function,
-- and a module outside all passes. Medians do not add up, so the last two may be negative.
CREATE TEMP VIEW IF NOT EXISTS compile_time_parts AS
SELECT pass, pass_function, module, x.self_ns AS ns FROM pass_pairs x CROSS JOIN passes ON id = pass
UNION ALL
SELECT id, NULL, module, self_ns - coalesce(paired_ns, 0) FROM passes
LEFT JOIN (SELECT pass, sum(self_ns) AS paired_ns FROM pass_pairs GROUP BY pass) ON pass = id
UNION ALL
SELECT NULL, NULL, module, wall_ns - coalesce(self_ns, 0)
FROM module_times LEFT JOIN module_pass_times USING (module);

-- The front end's time, which is no part of `wall_ns`, over the modules for which it was measured.
-- Its parts are self times, and so do not overlap.
CREATE TEMP VIEW IF NOT EXISTS frontend_totals AS
SELECT sum(frontend_ns) AS frontend_ns, count(*) - count(frontend_ns) AS untimed_modules,
    iif(count(frontend_ns), (SELECT coalesce(sum(self_ns), 0) FROM headers), NULL) AS headers_ns,
    iif(count(frontend_ns), (SELECT coalesce(sum(self_ns), 0) FROM templates), NULL) AS templates_ns
FROM modules;

-- Each header, by the file that included it and over all of those.
CREATE TEMP VIEW IF NOT EXISTS inclusion_times AS
SELECT file, includer, sum(self_ns) AS self_ns, sum(total_ns) AS total_ns, sum(count) AS count
FROM headers GROUP BY file, includer;

CREATE TEMP VIEW IF NOT EXISTS header_times AS
SELECT file, sum(self_ns) AS self_ns, sum(total_ns) AS total_ns, sum(count) AS count
FROM headers GROUP BY file;

-- Each template, over all its instances and all modules.
CREATE TEMP VIEW IF NOT EXISTS template_times AS
SELECT name, sum(self_ns) AS self_ns, sum(total_ns) AS total_ns, sum(count) AS count
FROM templates GROUP BY name;
