-- Frames and depth. A function has no frame size if llscope did not see its machine code.

-- Each frame with its parts. Padding is what it holds beyond the named ones. A frame that grows at
-- run time is not exact.
CREATE TEMP VIEW IF NOT EXISTS function_frames AS
SELECT function, llvm_bytes, frame_bytes, dynamic, return_bytes, saved_bytes, local_bytes,
    spill_bytes, outgoing_bytes, realign_bytes, red_zone_bytes,
    max(0, frame_bytes - return_bytes - saved_bytes - local_bytes - spill_bytes - outgoing_bytes
        - realign_bytes) AS padding_bytes,
    NOT dynamic AS exact
FROM frames;

-- The depth with all that a function calls. `worst_bytes` is proven. `known_bytes` is the depth
-- of the deepest path that is known, which may be impossible unless it is `direct`. It is unknown
-- when the function's own frame is, unless an assumption stands in for it.
CREATE TEMP VIEW IF NOT EXISTS function_depths AS
SELECT function, worst_bytes,
    iif(worst_bytes NOTNULL OR (SELECT frame_bytes FROM frames WHERE function = b.function) NOTNULL,
        known_bytes, NULL) AS known_bytes,
    next, cycle, reasons_cut, called, worst_bytes NOTNULL AS exact, direct
FROM bounds b;

-- The most that a function's allocas add to its frame. It is unknown if one of them has no bound.
CREATE TEMP VIEW IF NOT EXISTS alloca_growth AS
SELECT function, iif(count(bytes) = count(*), sum(bytes), NULL) AS bytes
FROM sites WHERE kind = 'alloca' GROUP BY function;

-- The size that a frame is proven never to exceed. Machine code that is not understood leaves it
-- unknown, as does growth that no bounded alloca explains.
CREATE TEMP VIEW IF NOT EXISTS largest_frames AS
SELECT function,
    iif(coalesce(bounded, NOT dynamic) AND function NOT IN (SELECT function FROM machine_gaps),
        frame_bytes + iif(dynamic, growth, 0), NULL) AS bytes
FROM frames
LEFT JOIN (SELECT function, sum(bytes) AS growth, count(bytes) = count(*) AS bounded
           FROM sites WHERE kind IN ('alloca', 'asm') GROUP BY function) USING (function);

-- The measured peak from main down, in any program that ran.
CREATE TEMP VIEW IF NOT EXISTS main_peak AS
SELECT max(peak_bytes) AS peak_bytes FROM threads t LEFT JOIN functions f ON f.id = start_function
WHERE t.id = 0 OR t.id IN (SELECT thread FROM runs) OR symbol = 'main';
