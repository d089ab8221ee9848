-- Unknown is NULL. A column named after a table holds that table's id.
--
-- A table whose name starts with `stored_` is read through the view of the plain name, which is in
-- stand_ins.sql. Its columns that have no type hold either a text or an id of stored_texts.

CREATE TABLE facts (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
-- What a reader of the results should know. The topic is a view's name.
CREATE TABLE notes (topic TEXT, text TEXT);

-- With a part, the text of that row stands wherever this one has the byte 1.
CREATE TABLE stored_texts (id INTEGER PRIMARY KEY, text TEXT, part INTEGER);

-- The profiles that `llscope merge` summed, each with its first process and thread.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY, profile TEXT, process INTEGER, thread INTEGER,
    exit_status INTEGER, signal TEXT);

-- Why a collector's counts lack a part of the run.
CREATE TABLE losses (collector TEXT, cause TEXT, PRIMARY KEY (collector, cause)) WITHOUT ROWID;

-- Other tables know a file, and a module that was made from one, by this name.
CREATE TABLE files (
    name TEXT PRIMARY KEY, -- the spelling, with more folders if another file has it too
    path TEXT UNIQUE,      -- absolute
    spelling TEXT);        -- the shortest by which a compile reached it

CREATE TABLE modules (
    id INTEGER PRIMARY KEY, name TEXT, triple TEXT,
    optimize_ns INTEGER, codegen_ns INTEGER,
    instrumented INTEGER, -- whether frames and pass times describe code with recording in it
    uses_fpu INTEGER,
    identity INTEGER, -- of an object from `llscope cc`: the same for the same source and options
    secure INTEGER,   -- it was built for TrustZone's secure state
    frontend_ns INTEGER,
    has_remarks INTEGER); -- they were asked for, though its optimiser may have made none

CREATE TABLE functions (
    id INTEGER PRIMARY KEY,
    key TEXT,       -- the id that JSON shows; the same in every run
    module INTEGER, -- NULL for a function whose IR was not seen
    symbol TEXT, name TEXT, file TEXT, line INTEGER,
    system INTEGER, -- defined in a system header
    recorded INTEGER, -- its entries were counted
    address INTEGER, size INTEGER, -- where a JIT put it
    lacks_blocks INTEGER, lacks_accesses INTEGER, -- it was built without these probes
    prebuilt_in TEXT, -- the file whose machine code is all that is known of it
    jit INTEGER DEFAULT 0, removed INTEGER DEFAULT 0, -- a JIT loaded its code, and later removed it
    lacks_contexts INTEGER);

CREATE TABLE aliases (symbol TEXT, function INTEGER);

CREATE TABLE stored_locations (
    id INTEGER PRIMARY KEY, function_name, file, line INTEGER, col INTEGER,
    inlined_at INTEGER, -- the location of the call that this code was inlined into
    system INTEGER,
    -- A sample profile knows a place by these, which only a profile with block counts has.
    symbol, line_offset INTEGER, -- from the first line of the function with that symbol
    discriminator INTEGER,
    copies INTEGER); -- how many turns of a loop one run of the instruction stands for

-- One JSON array element for each instruction.
CREATE TABLE stored_blocks (
    function INTEGER, block INTEGER, name TEXT, instructions, locations TEXT,
    PRIMARY KEY (function, block)) WITHOUT ROWID;

-- The IR's `define` line, where there are blocks.
CREATE TABLE definitions (function INTEGER PRIMARY KEY, ir TEXT);
-- The user's files, in UTF-8 with LF. The text is NULL where it changed between compiles.
CREATE TABLE sources (file TEXT PRIMARY KEY, text TEXT);

CREATE TABLE stored_sites (
    id INTEGER PRIMARY KEY, function INTEGER,
    block INTEGER, block_name TEXT, instruction INTEGER, ir,
    kind TEXT, -- call, indirect, alloca, asm, read, write, or a stack variable's birth or death
    location INTEGER, file, line INTEGER, col INTEGER,
    inlined, -- a JSON array of the functions inlined around it, innermost first
    inlined_keys,
    place TEXT, -- the user's file and line, or else the block and instruction
    callee INTEGER,
    allocates INTEGER,
    bytes INTEGER); -- of a fixed-size access, or the proven maximum of an alloca

CREATE TABLE target_sets (
    site INTEGER PRIMARY KEY, open INTEGER, signature_matches INTEGER,
    contradicted INTEGER, -- it was closed, until a run reached a target outside it
    target_list INTEGER); -- NULL when it has no targets
-- Many sites may share one list.
CREATE TABLE target_lists (
    target_list INTEGER, function INTEGER, PRIMARY KEY (target_list, function)) WITHOUT ROWID;

CREATE TABLE frames (
    function INTEGER PRIMARY KEY, llvm_bytes INTEGER, frame_bytes INTEGER, dynamic INTEGER,
    return_bytes INTEGER, saved_bytes INTEGER, local_bytes INTEGER, spill_bytes INTEGER,
    outgoing_bytes INTEGER, realign_bytes INTEGER, red_zone_bytes INTEGER,
    process_stack_bytes INTEGER); -- that it saves on the stack of the task that it interrupts
-- The offset is from the caller's stack pointer, and NULL where the local shares another's slot.
CREATE TABLE frame_locals (function INTEGER, name TEXT, offset INTEGER, bytes INTEGER);
CREATE INDEX frame_locals_by_function ON frame_locals (function);
-- The machine code's calls. Without a callee, the site's possible targets stand in.
CREATE TABLE machine_calls (
    caller INTEGER, callee INTEGER, site INTEGER, location INTEGER,
    depth INTEGER, -- bytes of the caller's frame in use during the call
    tail INTEGER,
    address INTEGER); -- of the instruction, in its file; in an object, in its section
-- What is not understood in a function's machine code. A cause is a word, such as 'sets-stack'.
CREATE TABLE machine_gaps (
    function INTEGER, address INTEGER, location INTEGER, cause TEXT, words TEXT);
-- The functions that a callee may call back, because this caller may have handed them over.
CREATE TABLE callbacks (caller INTEGER, callee INTEGER, function INTEGER);
-- What llscope takes for granted in a function, or with a site only in that call's targets. Every
-- bound that reaches it lists the text as an assumption.
CREATE TABLE premises (function INTEGER, site INTEGER, text TEXT);

-- What the machine code shows of the processors that it is for. A family is 'cortex-m' or 'riscv'.
CREATE TABLE processors (family TEXT, uses_fpu INTEGER, secure INTEGER,
    PRIMARY KEY (family, uses_fpu, secure)) WITHOUT ROWID;
-- Linked programs that run without an operating system.
CREATE TABLE images (
    name TEXT, word_bytes INTEGER,
    vector_table INTEGER, -- its address
    stack_bytes INTEGER); -- of the main stack
-- The code that an image's data leads to. The kinds are 'entry', 'vector', 'init' and 'fini', and
-- for picolibc's streams 'put', 'get', 'flush' and 'device'. The function is NULL if none is there.
CREATE TABLE image_entries (
    kind TEXT, number INTEGER, address INTEGER, function INTEGER, returns INTEGER);
-- An image's calls that pass a function's address, with their arguments on each path to them.
CREATE TABLE call_arguments (
    caller INTEGER, address INTEGER, path INTEGER,
    position INTEGER, -- from 1
    value INTEGER, function INTEGER);
CREATE INDEX call_arguments_by_call ON call_arguments (caller, address);

-- After repeated compiles each time is a median, and a spread is the longest time less the shortest.
CREATE TABLE pass_modules (
    module INTEGER PRIMARY KEY,
    host_ns INTEGER, -- in a host's own spans, beside the module's optimize_ns and codegen_ns
    repeats INTEGER, spread_ns INTEGER, -- of the sum of the three
    waited_ns INTEGER);
CREATE TABLE passes (
    id INTEGER PRIMARY KEY, module INTEGER, name TEXT, phase TEXT,
    self_ns INTEGER, total_ns INTEGER, runs INTEGER, changed_runs INTEGER,
    unchanged_ns INTEGER, -- the self time of the runs that changed nothing
    instructions INTEGER, -- added, less removed
    spread_ns INTEGER);   -- of the self time
-- A function that the optimiser deleted is here all the same. The figures sum its pairs', except
-- for the spread.
CREATE TABLE stored_pass_functions (
    id INTEGER PRIMARY KEY, module INTEGER, key, symbol, name,
    function INTEGER, -- NULL when it was deleted
    self_ns INTEGER, runs INTEGER, unchanged_ns INTEGER, instructions INTEGER, spread_ns INTEGER);
-- Most rows have zeros in the middle and NULLs at the end, which take next to no room.
CREATE TABLE stored_pass_pairs (
    pass_function INTEGER, pass INTEGER, self_ns INTEGER, runs INTEGER,
    nested_ns INTEGER, -- the total time less the self time
    changed_runs INTEGER,
    changed_ns INTEGER, -- the self time of those runs
    instructions INTEGER, spread_ns INTEGER,
    PRIMARY KEY (pass_function, pass)) WITHOUT ROWID;
-- The timeline, when it was asked for: every run, from the start of the profile's first.
CREATE TABLE pass_spans (
    pass INTEGER,
    pass_function INTEGER, -- NULL for a run on a module; the first of several functions
    tid INTEGER,           -- the compiling thread, as the system numbers it
    depth INTEGER,         -- how many runs are open around it
    start_ns INTEGER, duration_ns INTEGER);

-- The front end's time. A total leaves out what lay inside another of the same name.
CREATE TABLE headers (
    module INTEGER, file TEXT, includer TEXT, self_ns INTEGER, total_ns INTEGER, count INTEGER);
CREATE TABLE templates (module INTEGER, name TEXT, self_ns INTEGER, total_ns INTEGER, count INTEGER);

-- One function's IR at the start, where there is no pass, and after each run that changed it.
CREATE TABLE ir_versions (
    module INTEGER, position INTEGER, symbol TEXT, name TEXT,
    pass_name TEXT, run INTEGER, total_ns INTEGER, ir TEXT);
CREATE TABLE reproducers (
    module INTEGER, pass_name TEXT, run INTEGER, path TEXT, command TEXT,
    exact INTEGER); -- the command gives the function that the run gave

-- What the optimiser's passes said. The kind is 'passed', 'missed' or 'analysis'.
CREATE TABLE stored_remarks (
    id INTEGER PRIMARY KEY, module INTEGER, kind, pass_name, name, message,
    function INTEGER, -- NULL when the optimiser deleted it
    key, symbol, function_name, callee_symbol, callee_name,
    file, line INTEGER, col INTEGER,
    -- Where its loop starts, or else where it stands, past any code from system headers.
    user_file, user_line INTEGER, user_col INTEGER,
    of_loop INTEGER,
    outdated INTEGER, -- what it says was not done has been done since
    count INTEGER,
    region INTEGER); -- NULL where its code is not known
-- The code that remarks are about: how many of each block's instructions lie in a region.
CREATE TABLE region_blocks (region INTEGER, function INTEGER, block INTEGER, instructions INTEGER);

-- Those of a recorded command. Each program that a process runs is a row, and so is each fork.
CREATE TABLE processes (id INTEGER PRIMARY KEY, parent INTEGER, pid INTEGER, command TEXT);
CREATE TABLE threads (
    id INTEGER PRIMARY KEY, process INTEGER, pid INTEGER,
    start_function INTEGER, peak_bytes INTEGER);

-- Without a site, the calls came from code without recording.
CREATE TABLE call_counts (thread INTEGER, site INTEGER, callee INTEGER, count INTEGER);
CREATE INDEX call_counts_by_site ON call_counts (site);
CREATE TABLE block_counts (thread INTEGER, function INTEGER, block INTEGER, count INTEGER);

-- Each path of calls, over all threads. A parent comes before its children. Without a site, no
-- recorded call entered the function. Without a function, it is one of several without recording.
-- The misses are a JSON array, whose element k is for a cache of 2^k lines. Past its end, only the
-- cold touches miss. A total includes all the contexts below.
CREATE TABLE contexts (
    id INTEGER PRIMARY KEY, parent INTEGER, site INTEGER, function INTEGER,
    calls INTEGER, instructions INTEGER, reads INTEGER, writes INTEGER, misses TEXT, cold INTEGER,
    total_instructions INTEGER, total_misses TEXT, total_cold INTEGER,
    deeper_calls INTEGER, -- that got no context, and whose costs are among this one's own
    in_cycle INTEGER);    -- a call from here or below went back to a context above
-- The calls of functions that were on the path already. The target is that earlier context.
CREATE TABLE context_turns (context INTEGER, site INTEGER, target INTEGER, calls INTEGER);
CREATE TABLE context_allocations (context INTEGER, site INTEGER, allocations INTEGER, bytes INTEGER);

-- The deepest stack of a run, from the outermost frame on. The rows of one step are repeated
-- together. Without a function, the bytes are those of recursive calls that are not known.
CREATE TABLE reached_frames (
    thread INTEGER, position INTEGER, step INTEGER, repeats INTEGER, function INTEGER, bytes INTEGER);
-- No more calls of the function were ever nested, where that was more than one.
CREATE TABLE recursion_depths (function INTEGER, calls INTEGER);

CREATE TABLE objects (
    id INTEGER PRIMARY KEY, kind TEXT, name TEXT, function_name TEXT,
    file TEXT, line INTEGER, col INTEGER, site INTEGER,
    allocations INTEGER, bytes INTEGER,
    peak_bytes INTEGER, unfreed_allocations INTEGER, unfreed_bytes INTEGER,
    unread_allocations INTEGER, unread_bytes INTEGER); -- of which recorded code read no byte
-- The wrappers that an object's line allocated through. The one that it called has the distance 1.
CREATE TABLE wrappers (object INTEGER, name TEXT, distance INTEGER, PRIMARY KEY (object, name))
    WITHOUT ROWID;
-- The paths of calls that allocated, as a tree from the outermost frame in.
CREATE TABLE stored_path_frames (
    id INTEGER PRIMARY KEY, parent INTEGER, function_name, file, line INTEGER, col INTEGER,
    site INTEGER, is_inlined INTEGER);
-- The parts of the objects, by their paths' innermost frames. The lifetime is the mean, in touches.
CREATE TABLE allocation_paths (
    object INTEGER, path_frame INTEGER, allocations INTEGER, bytes INTEGER, peak_bytes INTEGER,
    unfreed_allocations INTEGER, unfreed_bytes INTEGER,
    unread_allocations INTEGER, unread_bytes INTEGER,
    lifetime INTEGER, misses TEXT, cold INTEGER); -- misses are as in contexts
CREATE TABLE accesses (
    thread INTEGER, site INTEGER, object INTEGER, count INTEGER, bytes INTEGER);
-- Bin 0 is reuse distance 0, bin b is 2^(b-1) to 2^b - 1, and bin 63 is a first touch.
CREATE TABLE touches (thread INTEGER, site INTEGER, object INTEGER, bin INTEGER, count INTEGER);
CREATE TABLE next_uses (
    thread INTEGER, from_site INTEGER, to_site INTEGER, count INTEGER, gap_sum INTEGER);

-- The lines that touches of a bin loaded, and the 64ths of them that were then used. For a cache of
-- 2^k lines, with k at least 6, both are the sums over the bins above k. One row alone means nothing.
CREATE TABLE line_uses (site INTEGER, object INTEGER, bin INTEGER, loads INTEGER, used INTEGER);
-- How often a touch at a distance of 64 or more kept a stride. The bytes are NULL where it did not.
CREATE TABLE strides (site INTEGER, object INTEGER, bytes INTEGER, count INTEGER);
-- The levels that were simulated, from 1.
CREATE TABLE caches (level INTEGER PRIMARY KEY, bytes INTEGER, ways INTEGER);
CREATE TABLE simulated_misses (
    site INTEGER, object INTEGER, level INTEGER, misses INTEGER, conflict_misses INTEGER);

-- The structs, classes and unions that sites are charged to.
CREATE TABLE types (
    id INTEGER PRIMARY KEY, name TEXT, bytes INTEGER, file TEXT, line INTEGER,
    standard INTEGER,  -- from the library of C++ or Rust
    identity INTEGER); -- the same for the same definition
-- Only a bit-field has bits. Its bit_offset is within its first byte.
CREATE TABLE fields (
    id INTEGER PRIMARY KEY, type INTEGER, name TEXT, declared TEXT,
    offset INTEGER, bytes INTEGER, bit_offset INTEGER, bits INTEGER);
-- A site has one 'own' type. It may also lie in an 'element' of an array or in a 'member' of that.
CREATE TABLE charges (
    site INTEGER, field INTEGER, type INTEGER, role TEXT,
    uses INTEGER, per_bytes INTEGER, -- for each access, or else for each so many bytes that it moves
    share_start INTEGER, share_end INTEGER, share_total INTEGER, -- the field's part of the misses
    PRIMARY KEY (site, field)) WITHOUT ROWID;

-- Cache lines that several threads wrote. A mask has a bit for each 64th of the line, lowest first.
CREATE TABLE shared_lines (
    id INTEGER PRIMARY KEY, process INTEGER, address INTEGER, writes INTEGER,
    contended_writes INTEGER, -- by all but the busiest writer
    overlapping INTEGER); -- two threads wrote the same bytes; otherwise the sharing is false
CREATE TABLE shared_writers (shared_line INTEGER, thread INTEGER, writes INTEGER, mask INTEGER);
CREATE TABLE shared_sites (shared_line INTEGER, thread INTEGER, site INTEGER, object INTEGER);

-- Each thread's events in order, compressed. A call's event names an edge, which has no site for an
-- entry from code without recording. The fact `tick_femtoseconds` turns ticks into time.
CREATE TABLE event_blocks (thread INTEGER, first_seq INTEGER, count INTEGER, data BLOB);
CREATE UNIQUE INDEX event_blocks_in_order ON event_blocks (thread, first_seq);
CREATE TABLE event_edges (id INTEGER PRIMARY KEY, site INTEGER, callee INTEGER);

-- A trace of the kind 'crash' is the one that ended its process, and a 'panic' is its last in Rust.
CREATE TABLE traces (
    id INTEGER PRIMARY KEY, thread INTEGER, kind TEXT, signal TEXT, address INTEGER, count INTEGER);
CREATE TABLE trace_frames (
    trace INTEGER, position INTEGER, kind TEXT, function INTEGER, key TEXT, symbol TEXT, name TEXT,
    file TEXT, line INTEGER, col INTEGER, address INTEGER, library TEXT, offset INTEGER, note TEXT);

-- Sampled stacks, as a tree from the outermost frame in. A frame is the row of trace_frames that has
-- no trace and has this position.
CREATE TABLE sample_stacks (id INTEGER PRIMARY KEY, parent INTEGER, frame INTEGER);
-- Without a stack, the thread was in llscope's own code.
CREATE TABLE samples (thread INTEGER, sample_stack INTEGER, count INTEGER, cpu_ns INTEGER);
