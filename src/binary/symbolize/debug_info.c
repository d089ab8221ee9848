#include "binary/symbolize/debug_info.h"

#include "base/text.h"
#include "binary/symbolize/line_header.h"

// Gathers ranges, each with the current value.
struct gathering {
    struct debug_info *info;
    struct debug_unit *unit;
    uint32_t value;
    span_list spans;
    bool skips_zero; // what starts there is known to be another function's code
};

static void take_any_range(void *user, struct bridge_address start, uint64_t end) {
    struct gathering *ranges = user;
    uint64_t key = address_key(start);
    if (start.value < end)
        ranges->info->failed |=
            !!PUSH(ranges->spans, {key, key + end - start.value, ranges->value});
}

static void take_range(void *user, struct bridge_address start, uint64_t end) {
    const struct gathering *ranges = user;
    if (kept_code_holds(&ranges->info->code, start, end) && (start.value || !ranges->skips_zero))
        take_any_range(user, start, end);
}

static void flatten(struct gathering *ranges, span_table *table) {
    ranges->info->failed |= !!spans_flatten(&ranges->spans, table);
    array_free(&ranges->spans);
}

static void finish(struct gathering *ranges, span_table *table) {
    kept_code_drop_overlaps(&ranges->info->code, &ranges->spans);
    flatten(ranges, table);
}

// With `numbered`, each takes its own value.
static void take_sequences(struct gathering *ranges, const bridge_lines *lines, bool numbered) {
    struct bridge_sequence sequence;
    for (uint32_t i = 0; lines && bridge_lines_sequence(lines, i, &sequence); i++) {
        ranges->value = numbered ? i + 1 : ranges->value;
        take_range(ranges, sequence.start, sequence.end);
    }
}

static const bridge_lines *lines_of(const struct debug_info *info, void *unit) {
    return line_header_is_sound(bridge_unit_line_bytes(unit), info->facts.little_endian)
               ? bridge_unit_lines(unit)
               : NULL;
}

static void take_unit(void *user, void *handle) {
    struct debug_info *info = user;
    info->failed |=
        PUSH(info->units, {handle}) || map_put(&info->unit_rows, KEY(handle), info->units.count);
}

static void take_unit_ranges(struct gathering *ranges, void *unit) {
    const struct debug_info *info = ranges->info;
    // It has no code, but shares the line table of a unit that does.
    if (bridge_die_tag(bridge_unit_root(unit, NULL)) == DW_TAG_partial_unit)
        return;
    ranges->skips_zero = kept_code_denies_unit(&info->code, unit, info->supplement);
    // A unit's own range from 0 may have data before its code.
    if (info->code.first_end || !bridge_unit_ranges(unit, take_range, ranges))
        take_sequences(ranges, lines_of(info, unit), false);
}

static void index_units(struct debug_info *info) {
    bridge_dwarf_units(info->dwarf, take_unit, info);
    if (info->supplement)
        bridge_dwarf_units(info->supplement, take_unit, info);
    struct gathering ranges = {info};
    for (uint32_t i = 0; i < info->units.count; i++) {
        // Of the units that describe one inline function, the first has the copy that was kept.
        ranges.value = info->units.count - i;
        take_unit_ranges(&ranges, info->units.items[i].handle);
    }
    finish(&ranges, &info->unit_at);
}

llscope_error *debug_info_open(struct debug_info *info, bridge_object *binary, const char *path,
                               struct debug_search search) {
    SCOPED_ARRAY section_list sections = {0};
    TRY(sections_read(binary, &sections));
    SCOPED_FREE char *real_path = path ? realpath(path, NULL) : NULL;
    if (!sections_named(&sections, ".debug_info")) {
        info->separate =
            real_path ? debug_file_find(binary, &sections, real_path, search.folders) : NULL;
        if (!info->separate)
            return NULL;
    }
    bridge_object *holder = info->separate ? info->separate : binary;
    info->facts = bridge_object_describe(holder);
    TRY(kept_code_read(&info->code, &sections, holder));
    SCOPED_TEXT struct text package = {0};
    if (search.package)
        text_add(&package, search.package);
    else if (real_path)
        text_printf(&package, "%s.dwp", real_path);
    TRY(text_check(&package));
    TRY(debug_file_find_supplement(holder, info->separate ? info->facts.path.bytes : real_path,
                                   search.folders, &info->shared));
    info->supplement = info->shared ? bridge_dwarf_create(info->shared, "") : NULL;
    info->dwarf = bridge_dwarf_create(holder, text_string(&package));
    index_units(info);
    return info->failed ? error_no_memory() : NULL;
}

void debug_info_close(struct debug_info *info) {
    FOR_EACH (unit, info->units) {
        FOR_EACH (function, unit->functions) {
            array_free(&function->scopes);
            array_free(&function->innermost);
        }
        array_free(&unit->functions);
        array_free(&unit->sequences);
        array_free(&unit->owners);
    }
    FOR_MAP (entry, &info->files) {
        struct source_file *file = (void *)(uintptr_t)entry->value;
        free(file->absolute);
        free(file->relative);
        free(file);
    }
    array_free(&info->units);
    array_free(&info->unit_at);
    map_free(&info->unit_rows);
    map_free(&info->files);
    kept_code_free(&info->code);
    bridge_dwarf_destroy(info->dwarf);
    bridge_dwarf_destroy(info->supplement);
    bridge_object_destroy(info->shared);
    bridge_object_destroy(info->separate);
    *info = (struct debug_info){0};
}

void debug_info_entries(struct debug_info *info, struct debug_unit *unit, unsigned dw_tag,
                        void (*callback)(void *, struct bridge_die), void *user) {
    void *full = bridge_unit_full(unit->handle);
    info->failed |=
        !!map_put(&info->unit_rows, KEY(full), (uint64_t)(unit - info->units.items) + 1);
    bridge_unit_entries(full, info->supplement, dw_tag, callback, user);
}

static void take_function(void *user, struct bridge_die die) {
    struct gathering *ranges = user;
    uint32_t before = ranges->spans.count;
    ranges->value = ranges->unit->functions.count + 1;
    ranges->skips_zero = kept_code_denies_function(&ranges->info->code, die);
    bridge_die_ranges(die, take_range, ranges);
    if (ranges->spans.count > before && PUSH(ranges->unit->functions, {die})) {
        ranges->spans.count = before;
        ranges->info->failed = true;
    }
}

static bool has_columns(const bridge_lines *lines) {
    struct bridge_sequence sequence;
    for (uint32_t i = 0; lines && bridge_lines_sequence(lines, i, &sequence); i++)
        for (uint32_t row = sequence.first_row; row < sequence.end_row; row++)
            if (bridge_lines_row(lines, row).column)
                return true;
    return false;
}

static struct debug_unit *unit_at(struct debug_info *info, uint64_t key) {
    uint32_t from_end = spans_find(&info->unit_at, key);
    struct debug_unit *unit = from_end ? &info->units.items[info->units.count - from_end] : NULL;
    if (!unit || unit->read)
        return unit;
    unit->read = true;
    struct gathering ranges = {info, unit};
    debug_info_entries(info, unit, DW_TAG_subprogram, take_function, &ranges);
    finish(&ranges, &unit->owners);
    unit->lines = lines_of(info, unit->handle);
    unit->has_columns = has_columns(unit->lines);
    ranges.skips_zero = false;
    take_sequences(&ranges, unit->lines, true);
    finish(&ranges, &unit->sequences);
    return unit;
}

// A scope comes after its parent, so the greatest value at an address is the innermost.
static void add_scopes(struct gathering *ranges, struct debug_function *function,
                       struct bridge_die die, uint32_t parent, int depth) {
    unsigned dw_tag = bridge_die_tag(die);
    if (!parent || dw_tag == DW_TAG_inlined_subroutine) {
        if (PUSH(function->scopes, {die, parent})) {
            ranges->info->failed = true;
            return;
        }
        parent = ranges->value = function->scopes.count;
        bridge_die_ranges(die, take_any_range, ranges);
    } else if (dw_tag != DW_TAG_lexical_block && dw_tag != DW_TAG_try_block &&
               dw_tag != DW_TAG_catch_block) {
        return;
    }
    if (depth < ENTRY_MAX_DEPTH)
        FOR_CHILDREN (child, die)
            add_scopes(ranges, function, child, parent, depth + 1);
}

static struct debug_function *function_at(struct debug_unit *unit, uint64_t key) {
    uint32_t row = unit ? spans_find(&unit->owners, key) : 0;
    return row ? &unit->functions.items[row - 1] : NULL;
}

struct bridge_die debug_info_function(struct debug_info *info, struct bridge_address address) {
    uint64_t key = address_key(address);
    struct debug_function *function = function_at(unit_at(info, key), key);
    return function ? function->die : (struct bridge_die){0};
}

static struct source_file file_of(struct debug_info *info, const struct debug_unit *unit,
                                  uint32_t index) {
    uint64_t key = PAIR_KEY(unit - info->units.items + 1, index);
    struct source_file *file = map_get_pointer(&info->files, key);
    if (file)
        return *file;
    if (!unit->lines && !lines_of(info, unit->handle))
        return (struct source_file){0};
    file = malloc(sizeof *file);
    if (!file || map_put(&info->files, key, KEY(file))) {
        free(file);
        info->failed = true;
        return (struct source_file){0};
    }
    const char *folder =
        bridge_die_string(bridge_unit_root(unit->handle, info->supplement), DW_AT_comp_dir);
    *file = (struct source_file){bridge_unit_file(unit->handle, index, true, folder),
                                 bridge_unit_file(unit->handle, index, false, folder)};
    return *file;
}

struct source_file debug_info_declaration(struct debug_info *info, struct bridge_die die,
                                          uint32_t *line) {
    *line = (uint32_t)entry_number(entry_holder(die, DW_AT_decl_line), DW_AT_decl_line);
    struct bridge_die holder = entry_holder(die, DW_AT_decl_file);
    uint64_t row = holder.entry ? map_get(&info->unit_rows, KEY(holder.unit)) : 0;
    return row ? file_of(info, &info->units.items[row - 1],
                         (uint32_t)entry_number(holder, DW_AT_decl_file))
               : (struct source_file){0};
}

static uint64_t lines_past(const bridge_lines *lines, struct bridge_sequence sequence,
                           uint64_t line) {
    uint64_t least = UINT64_MAX;
    for (uint32_t row = sequence.first_row; row < sequence.end_row; row++)
        least = MIN_OF(least, bridge_lines_row(lines, row).line - line);
    return least;
}

// Functions that the linker folded into one keep a sequence each, and those are neighbours. The
// function's own has the line that comes soonest after its declaration.
static void choose_among_folded(const bridge_lines *lines, uint32_t index,
                                struct bridge_die function, struct bridge_sequence *chosen) {
    struct bridge_sequence other;
    while (index-- && bridge_lines_sequence(lines, index, &other) && other.end == chosen->end &&
           address_key(other.start) == address_key(chosen->start)) {
        uint64_t line = entry_number(entry_holder(function, DW_AT_decl_line), DW_AT_decl_line);
        if (lines_past(lines, other, line) <= lines_past(lines, *chosen, line))
            *chosen = other;
    }
}

static bool find_row(const struct debug_unit *unit, struct bridge_die function,
                     struct bridge_address address, uint32_t *row) {
    uint32_t index = spans_find(&unit->sequences, address_key(address));
    struct bridge_sequence sequence;
    if (!index || !bridge_lines_sequence(unit->lines, index - 1, &sequence))
        return false;
    choose_among_folded(unit->lines, index - 1, function, &sequence);
    uint32_t at = sequence.first_row;
    for (uint32_t count = sequence.end_row - at; count > 1; count -= count / 2)
        at += bridge_lines_address(unit->lines, at + count / 2) <= address.value ? count / 2 : 0;
    *row = at;
    return true;
}

// A function's first row has no column in any case.
static bool is_past_entry(struct debug_unit *unit, const struct debug_function *function,
                          struct bridge_address address, uint32_t row) {
    address.value = bridge_lines_address(unit->lines, row) - 1;
    return function && function_at(unit, address_key(address)) == function;
}

static const struct scope *read_scope(struct scope *scope) {
    if (scope->read)
        return scope;
    scope->read = true;
    scope->names = entry_names(scope->die);
    scope->call = (struct bridge_row){(uint32_t)entry_number(scope->die, DW_AT_call_file),
                                      (uint32_t)entry_number(scope->die, DW_AT_call_line),
                                      (uint32_t)entry_number(scope->die, DW_AT_call_column),
                                      (uint32_t)entry_number(scope->die, DW_AT_GNU_discriminator)};
    return scope;
}

void debug_info_frames(struct debug_info *info, struct bridge_address address,
                       bool (*callback)(void *, const struct debug_frame *), void *user) {
    uint64_t key = address_key(address);
    struct debug_unit *unit = unit_at(info, key);
    if (!unit)
        return;
    struct debug_function *function = function_at(unit, key);
    if (function && !function->scopes.count) {
        struct gathering ranges = {info};
        add_scopes(&ranges, function, function->die, 0, 0);
        flatten(&ranges, &function->innermost);
    }
    uint32_t next = function ? spans_find(&function->innermost, key) : 0;
    uint32_t index = 0;
    bool has_row =
        find_row(unit, function ? function->die : (struct bridge_die){0}, address, &index);
    struct bridge_row row = has_row ? bridge_lines_row(unit->lines, index) : (struct bridge_row){0};
    bool wants_column = has_row && !row.column && is_past_entry(unit, function, address, index);
    // A function that has no entry of its own may still have lines.
    static const struct scope unnamed;
    for (bool more = next || has_row; more; has_row = wants_column = true) {
        const struct scope *scope = next ? read_scope(&function->scopes.items[next - 1]) : &unnamed;
        next = scope->parent;
        struct debug_frame frame = {
            scope->die,
            scope->names,
            has_row ? file_of(info, unit, row.file) : (struct source_file){0},
            row.line,
            row.column,
            row.discriminator,
            next != 0,
            has_row && (!row.line || (wants_column && unit->has_columns && !row.column))};
        more = callback(user, &frame) && next;
        row = scope->call;
    }
}
