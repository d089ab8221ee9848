-- Worst-case stack depth. Under assumptions, temporary tables of the same names hide these.

CREATE TABLE bounds (
    function INTEGER PRIMARY KEY, worst_bytes INTEGER, known_bytes INTEGER,
    next INTEGER, -- the next function on the deepest path
    cycle INTEGER, -- functions that reach each other have the same one
    reasons_cut INTEGER, -- there are more gaps than reasons lists
    called INTEGER, -- the user's own code calls it, from outside its cycle
    direct INTEGER); -- the deepest path has only direct calls that the IR shows, and no cycle
-- The cycles that are recursive. The figure is unknown if one of their frames has no proven size.
CREATE TABLE cycles (cycle INTEGER PRIMARY KEY, bytes_per_level INTEGER);

-- What leaves a bound unproven, unless an assumption closes it.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY, kind TEXT, function INTEGER, caller INTEGER, site INTEGER,
    location INTEGER, assumption TEXT,
    address INTEGER, cause TEXT, words TEXT,
    weight INTEGER); -- greater for one that more of the user's functions rest on; 0 for none
CREATE TABLE reasons (cycle INTEGER, position INTEGER, gap INTEGER, PRIMARY KEY (cycle, position))
    WITHOUT ROWID;

CREATE TABLE tasks (
    function INTEGER, kind TEXT, priority INTEGER, own_bytes INTEGER, added_bytes INTEGER,
    total_bytes INTEGER, budget INTEGER,
    found_by TEXT, -- NULL for one that was declared
    process_stack INTEGER,
    exception_bytes INTEGER, switch_bytes INTEGER); -- of one exception, and of the context switch
-- What the totals of the tasks leave out, or take for granted.
CREATE TABLE task_notes (text TEXT UNIQUE);
CREATE TABLE unused_assumptions (text TEXT, origin TEXT);
