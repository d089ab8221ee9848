// Joins the measurements of a module with its description, when two processes made them.
#include "format/unit/unit.h"

struct merger {
    struct unit *into;
    const struct unit *from;
};

static name_id name_of(struct merger merger, name_id name) {
    return names_intern(&merger.into->names, unit_name(merger.from, name));
}

// Code generation makes functions of its own, so the row may be new.
static uint32_t function_of(struct merger merger, uint32_t row) {
    const struct unit_function *function = &merger.from->functions.items[row];
    const char *symbol = unit_name(merger.from, function->symbol);
    uint32_t merged = row ? unit_function_named(merger.into, symbol, strlen(symbol)) : 0;
    merger.into->functions.items[merged].flags |= function->flags;
    return merged;
}

// Only the description knows where a file really is.
static llscope_error *match_files(struct merger merger, struct map *paths) {
    FOR_ROWS (row, merger.from->files) {
        struct unit_file file = {0, name_of(merger, row->spelling), name_of(merger, row->recorded)};
        FOR_ROWS (known, merger.into->files)
            file.path = known->recorded == file.recorded ? known->path : file.path;
        if (!file.path) {
            file.path = name_of(merger, row->path);
            unit_add_file(merger.into, file);
        }
        TRY(map_put(paths, row->path + 1UL, file.path));
    }
    return NULL;
}

llscope_error *unit_add_frames(struct unit *into, const struct unit *from) {
    struct merger merger = {into, from};
    uint32_t locations = into->locations.count - 1;
    uint32_t frames = into->frames.count - 1;
    SCOPED_MAP struct map paths = {0};
    TRY(match_files(merger, &paths));
    FOR_ROWS (row, from->locations) {
        struct unit_location location = *row;
        location.function = name_of(merger, row->function);
        location.file = (name_id)map_get(&paths, row->file + 1UL);
        location.inlined_at += row->inlined_at ? locations : 0;
        TRY(PUSH(into->locations, location));
    }
    FOR_ROWS (row, from->frames) {
        struct unit_frame frame = *row;
        frame.function = function_of(merger, row->function);
        TRY(PUSH(into->frames, frame));
    }
    FOR_ROWS (row, from->slots)
        TRY(PUSH(into->slots,
                 {row->bytes, row->offset, row->frame + frames, name_of(merger, row->name)}));
    FOR_ROWS (row, from->machine_calls)
        TRY(PUSH(into->machine_calls,
                 {function_of(merger, row->function), function_of(merger, row->callee),
                  row->location ? row->location + locations : 0, row->kind}));
    TRY(EXTEND(into->code, from->code.count));
    memcpy(into->code.items, from->code.items, from->code.count * sizeof *from->code.items);
    return unit_check(into);
}

llscope_error *unit_add_times(struct unit *into, const struct unit *from) {
    struct merger merger = {into, from};
    uint32_t passes = into->passes.count - 1;
    into->header.flags |= from->header.flags;
    into->header.optimize_ns += from->header.optimize_ns;
    into->header.codegen_ns += from->header.codegen_ns;
    into->header.waited_ns += from->header.waited_ns;
    FOR_ROWS (row, from->passes) {
        struct unit_pass pass = *row;
        pass.name = name_of(merger, row->name);
        pass.function = name_of(merger, row->function);
        TRY(PUSH(into->passes, pass));
    }
    FOR_ROWS (row, from->spans)
        TRY(PUSH(into->spans, {row->start_ns, row->duration_ns, row->pass + passes,
                               name_of(merger, row->function), row->depth, row->thread}));
    FOR_ROWS (row, from->changes)
        TRY(PUSH(into->changes,
                 {row->ns, name_of(merger, row->function), name_of(merger, row->pass),
                  name_of(merger, row->text), row->run}));
    FOR_ROWS (row, from->reproducers)
        TRY(PUSH(into->reproducers,
                 {name_of(merger, row->pass), name_of(merger, row->previous_pass),
                  name_of(merger, row->result), row->run, row->write_error}));
    return unit_check(into);
}

llscope_error *unit_add_frontend(struct unit *into, const struct unit *from) {
    struct merger merger = {into, from};
    into->header.frontend_ns += from->header.frontend_ns;
    SCOPED_MAP struct map known = {0};
    FOR_ROWS (file, into->files)
        TRY(map_put(&known, file->path + 1UL, true));
    FOR_ROWS (file, from->files) {
        name_id path = name_of(merger, file->path);
        if (!map_get(&known, path + 1UL))
            TRY(PUSH(into->files, {path, name_of(merger, file->spelling), path}));
    }
    FOR_ROWS (row, from->frontend_parts)
        TRY(PUSH(into->frontend_parts,
                 {row->self_ns, row->total_ns, row->kind, row->count, name_of(merger, row->name),
                  name_of(merger, row->includer)}));
    return unit_check(into);
}
