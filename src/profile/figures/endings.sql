-- How the run ended.

-- Each trace with its process, and with its run's id and file in a merged profile.
CREATE TEMP VIEW IF NOT EXISTS process_traces AS
SELECT c.id, c.thread, c.kind, c.signal, c.address, t.process,
    t.process > coalesce(r.process, 0) AS in_child, r.profile,
    r.id IS (SELECT value FROM facts WHERE key = 'worst_run') AS in_worst_run
FROM traces c JOIN threads t ON t.id = c.thread
LEFT JOIN runs r ON r.process = (SELECT max(process) FROM runs WHERE process <= t.process);

-- The crash that ended the run: the first process's, with the signal that it died of. A recorded
-- command may also have failed by another process's, and a Rust program by a panic. In a host that
-- saves its own profile, no ending is known, and there is no row.
CREATE TEMP VIEW IF NOT EXISTS fatal_trace AS
SELECT id, thread, kind, signal, address, process
FROM process_traces, (
    SELECT (SELECT value FROM facts WHERE key = 'signal') AS died_of,
        (SELECT value FROM facts WHERE key = 'exit_status') AS status,
        (SELECT value FROM facts WHERE key = 'build') AS is_build)
WHERE in_worst_run AND iif(died_of NOTNULL,
    signal = died_of AND (NOT in_child OR is_build),
    status AND (is_build AND signal NOTNULL OR kind = 'panic' AND (in_child OR status = 101)))
ORDER BY signal ISNULL, in_child, id LIMIT 1;
