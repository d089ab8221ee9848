-- Worst-case stack depth. Under assumptions, temporary tables of the same names hide these.

CREATE TABLE bounds (
    function INTEGER PRIMARY KEY, worst_bytes INTEGER, known_bytes INTEGER,
    next INTEGER, -- the next function on the deepest path
    cycle INTEGER, -- functions that reach each other have the same one
    reasons_cut INTEGER, -- there are more gaps than reasons lists
    called INTEGER); -- something outside its cycle calls it

-- What leaves a bound unproven, unless an assumption closes it.
CREATE TABLE gaps (
    id INTEGER PRIMARY KEY, kind TEXT, function INTEGER, caller INTEGER, site INTEGER,
    location INTEGER, assumption TEXT);
CREATE TABLE reasons (cycle INTEGER, position INTEGER, gap INTEGER, PRIMARY KEY (cycle, position))
    WITHOUT ROWID;

CREATE TABLE tasks (
    function INTEGER, kind TEXT, priority INTEGER, own_bytes INTEGER, added_bytes INTEGER,
    total_bytes INTEGER, budget INTEGER);
CREATE TABLE unused_assumptions (text TEXT, origin TEXT);
