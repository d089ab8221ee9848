-- The views that stand in for tables which are stored in a smaller form. They use nothing but
-- SQLite, and their triggers let them be changed as tables are.
--
-- Each but the last reads one table and joins nothing. SQLite can then merge it into any query, and
-- looks up only the texts that the query uses.

CREATE VIEW texts AS
SELECT id, iif(part ISNULL, text,
    replace(text, char(1), (SELECT text FROM stored_texts WHERE id = t.part))) AS text
FROM stored_texts t;

CREATE VIEW locations AS
SELECT id,
    iif(typeof(function_name) = 'integer', (SELECT text FROM texts WHERE id = function_name),
        function_name) AS function_name,
    iif(typeof(file) = 'integer', (SELECT text FROM texts WHERE id = file), file) AS file,
    line, col, inlined_at, system,
    iif(typeof(symbol) = 'integer', (SELECT text FROM texts WHERE id = symbol), symbol) AS symbol,
    line_offset, discriminator, copies
FROM stored_locations;
CREATE TRIGGER locations_insert INSTEAD OF INSERT ON locations BEGIN
    INSERT INTO stored_locations VALUES (new.id, new.function_name, new.file, new.line, new.col,
        new.inlined_at, new.system, new.symbol, new.line_offset, new.discriminator, new.copies); END;
CREATE TRIGGER locations_delete INSTEAD OF DELETE ON locations BEGIN
    DELETE FROM stored_locations WHERE id = old.id; END;
CREATE TRIGGER locations_update INSTEAD OF UPDATE ON locations BEGIN
    DELETE FROM stored_locations WHERE id = old.id;
    INSERT INTO stored_locations VALUES (new.id, new.function_name, new.file, new.line, new.col,
        new.inlined_at, new.system, new.symbol, new.line_offset, new.discriminator, new.copies); END;

CREATE VIEW blocks AS
SELECT function, block, name,
    iif(typeof(instructions) = 'integer', (SELECT text FROM texts WHERE id = instructions),
        instructions) AS instructions,
    locations
FROM stored_blocks;
CREATE TRIGGER blocks_insert INSTEAD OF INSERT ON blocks BEGIN
    INSERT INTO stored_blocks VALUES (new.function, new.block, new.name, new.instructions,
        new.locations); END;
CREATE TRIGGER blocks_delete INSTEAD OF DELETE ON blocks BEGIN
    DELETE FROM stored_blocks WHERE function = old.function AND block = old.block; END;
CREATE TRIGGER blocks_update INSTEAD OF UPDATE ON blocks BEGIN
    DELETE FROM stored_blocks WHERE function = old.function AND block = old.block;
    INSERT INTO stored_blocks VALUES (new.function, new.block, new.name, new.instructions,
        new.locations); END;

CREATE VIEW sites AS
SELECT id, function, block, block_name, instruction,
    iif(typeof(ir) = 'integer', (SELECT text FROM texts WHERE id = ir), ir) AS ir,
    kind, location,
    iif(typeof(file) = 'integer', (SELECT text FROM texts WHERE id = file), file) AS file,
    line, col,
    iif(typeof(inlined) = 'integer', (SELECT text FROM texts WHERE id = inlined),
        inlined) AS inlined,
    iif(typeof(inlined_keys) = 'integer', (SELECT text FROM texts WHERE id = inlined_keys),
        inlined_keys) AS inlined_keys,
    place, callee, allocates, bytes
FROM stored_sites;
CREATE TRIGGER sites_insert INSTEAD OF INSERT ON sites BEGIN
    INSERT INTO stored_sites VALUES (new.id, new.function, new.block, new.block_name,
        new.instruction, new.ir, new.kind, new.location, new.file, new.line, new.col, new.inlined,
        new.inlined_keys, new.place, new.callee, new.allocates, new.bytes); END;
CREATE TRIGGER sites_delete INSTEAD OF DELETE ON sites BEGIN
    DELETE FROM stored_sites WHERE id = old.id; END;
CREATE TRIGGER sites_update INSTEAD OF UPDATE ON sites BEGIN
    DELETE FROM stored_sites WHERE id = old.id;
    INSERT INTO stored_sites VALUES (new.id, new.function, new.block, new.block_name,
        new.instruction, new.ir, new.kind, new.location, new.file, new.line, new.col, new.inlined,
        new.inlined_keys, new.place, new.callee, new.allocates, new.bytes); END;

CREATE VIEW path_frames AS
SELECT id, parent,
    iif(typeof(function_name) = 'integer', (SELECT text FROM texts WHERE id = function_name),
        function_name) AS function_name,
    iif(typeof(file) = 'integer', (SELECT text FROM texts WHERE id = file), file) AS file,
    line, col, site, is_inlined
FROM stored_path_frames;
CREATE TRIGGER path_frames_insert INSTEAD OF INSERT ON path_frames BEGIN
    INSERT INTO stored_path_frames VALUES (new.id, new.parent, new.function_name, new.file,
        new.line, new.col, new.site, new.is_inlined); END;
CREATE TRIGGER path_frames_delete INSTEAD OF DELETE ON path_frames BEGIN
    DELETE FROM stored_path_frames WHERE id = old.id; END;
CREATE TRIGGER path_frames_update INSTEAD OF UPDATE ON path_frames BEGIN
    DELETE FROM stored_path_frames WHERE id = old.id;
    INSERT INTO stored_path_frames VALUES (new.id, new.parent, new.function_name, new.file,
        new.line, new.col, new.site, new.is_inlined); END;

CREATE VIEW pass_functions AS
SELECT id, module,
    iif(typeof(key) = 'integer', (SELECT text FROM texts WHERE id = key), key) AS key,
    iif(typeof(symbol) = 'integer', (SELECT text FROM texts WHERE id = symbol), symbol) AS symbol,
    iif(typeof(name) = 'integer', (SELECT text FROM texts WHERE id = name), name) AS name,
    function, self_ns, runs, unchanged_ns, instructions, spread_ns
FROM stored_pass_functions;
CREATE TRIGGER pass_functions_insert INSTEAD OF INSERT ON pass_functions BEGIN
    INSERT INTO stored_pass_functions VALUES (new.id, new.module, new.key, new.symbol, new.name,
        new.function, new.self_ns, new.runs, new.unchanged_ns, new.instructions, new.spread_ns); END;
CREATE TRIGGER pass_functions_delete INSTEAD OF DELETE ON pass_functions BEGIN
    DELETE FROM stored_pass_functions WHERE id = old.id; END;
CREATE TRIGGER pass_functions_update INSTEAD OF UPDATE ON pass_functions BEGIN
    DELETE FROM stored_pass_functions WHERE id = old.id;
    INSERT INTO stored_pass_functions VALUES (new.id, new.module, new.key, new.symbol, new.name,
        new.function, new.self_ns, new.runs, new.unchanged_ns, new.instructions, new.spread_ns); END;

CREATE VIEW pass_pairs AS
SELECT pass, pass_function, self_ns, self_ns + nested_ns AS total_ns, runs, changed_runs,
    self_ns - changed_ns AS unchanged_ns, instructions, spread_ns
FROM stored_pass_pairs;
CREATE TRIGGER pass_pairs_insert INSTEAD OF INSERT ON pass_pairs BEGIN
    INSERT INTO stored_pass_pairs VALUES (new.pass_function, new.pass, new.self_ns, new.runs,
        new.total_ns - new.self_ns, new.changed_runs, new.self_ns - new.unchanged_ns,
        new.instructions, new.spread_ns); END;
CREATE TRIGGER pass_pairs_delete INSTEAD OF DELETE ON pass_pairs BEGIN
    DELETE FROM stored_pass_pairs WHERE pass_function = old.pass_function AND pass = old.pass; END;
CREATE TRIGGER pass_pairs_update INSTEAD OF UPDATE ON pass_pairs BEGIN
    DELETE FROM stored_pass_pairs WHERE pass_function = old.pass_function AND pass = old.pass;
    INSERT INTO stored_pass_pairs VALUES (new.pass_function, new.pass, new.self_ns, new.runs,
        new.total_ns - new.self_ns, new.changed_runs, new.self_ns - new.unchanged_ns,
        new.instructions, new.spread_ns); END;

CREATE VIEW remarks AS
SELECT id, module,
    iif(typeof(kind) = 'integer', (SELECT text FROM texts WHERE id = kind), kind) AS kind,
    iif(typeof(pass_name) = 'integer', (SELECT text FROM texts WHERE id = pass_name),
        pass_name) AS pass_name,
    iif(typeof(name) = 'integer', (SELECT text FROM texts WHERE id = name), name) AS name,
    iif(typeof(message) = 'integer', (SELECT text FROM texts WHERE id = message),
        message) AS message,
    function,
    iif(typeof(key) = 'integer', (SELECT text FROM texts WHERE id = key), key) AS key,
    iif(typeof(symbol) = 'integer', (SELECT text FROM texts WHERE id = symbol), symbol) AS symbol,
    iif(typeof(function_name) = 'integer', (SELECT text FROM texts WHERE id = function_name),
        function_name) AS function_name,
    iif(typeof(callee_symbol) = 'integer', (SELECT text FROM texts WHERE id = callee_symbol),
        callee_symbol) AS callee_symbol,
    iif(typeof(callee_name) = 'integer', (SELECT text FROM texts WHERE id = callee_name),
        callee_name) AS callee_name,
    iif(typeof(file) = 'integer', (SELECT text FROM texts WHERE id = file), file) AS file,
    line, col,
    iif(typeof(user_file) = 'integer', (SELECT text FROM texts WHERE id = user_file),
        user_file) AS user_file,
    user_line, user_col, of_loop, outdated, count, region
FROM stored_remarks;
CREATE TRIGGER remarks_insert INSTEAD OF INSERT ON remarks BEGIN
    INSERT INTO stored_remarks VALUES (new.id, new.module, new.kind, new.pass_name, new.name,
        new.message, new.function, new.key, new.symbol, new.function_name, new.callee_symbol,
        new.callee_name, new.file, new.line, new.col, new.user_file, new.user_line, new.user_col,
        new.of_loop, new.outdated, new.count, new.region); END;
CREATE TRIGGER remarks_delete INSTEAD OF DELETE ON remarks BEGIN
    DELETE FROM stored_remarks WHERE id = old.id; END;
CREATE TRIGGER remarks_update INSTEAD OF UPDATE ON remarks BEGIN
    DELETE FROM stored_remarks WHERE id = old.id;
    INSERT INTO stored_remarks VALUES (new.id, new.module, new.kind, new.pass_name, new.name,
        new.message, new.function, new.key, new.symbol, new.function_name, new.callee_symbol,
        new.callee_name, new.file, new.line, new.col, new.user_file, new.user_line, new.user_col,
        new.of_loop, new.outdated, new.count, new.region); END;

-- A change gives the site a list of its own.
CREATE VIEW possible_targets AS
SELECT site, function FROM target_sets JOIN target_lists USING (target_list);
CREATE TRIGGER possible_targets_insert INSTEAD OF INSERT ON possible_targets BEGIN
    INSERT INTO target_lists SELECT (SELECT ifnull(max(target_list), 0) + 1 FROM target_lists), *
    FROM (SELECT function FROM possible_targets WHERE site = new.site UNION SELECT new.function);
    UPDATE target_sets SET target_list = (SELECT max(target_list) FROM target_lists)
    WHERE site = new.site; END;
CREATE TRIGGER possible_targets_delete INSTEAD OF DELETE ON possible_targets BEGIN
    INSERT INTO target_lists SELECT (SELECT max(target_list) + 1 FROM target_lists), function
    FROM possible_targets WHERE site = old.site AND function != old.function;
    UPDATE target_sets SET target_list = iif(changes(), (SELECT max(target_list) FROM target_lists),
        NULL) WHERE site = old.site; END;
CREATE TRIGGER possible_targets_update INSTEAD OF UPDATE ON possible_targets BEGIN
    DELETE FROM possible_targets WHERE site = old.site AND function = old.function;
    INSERT INTO possible_targets VALUES (new.site, new.function); END;
