// The targets of a jump or a call through a constant table.
#include "machine/walk.h"

#include <elf.h>

enum { MOST_ENTRIES = 1 << 16, ENTRIES_IN_A_STEP = 16 };

struct table {
    struct walk *walk;
    const struct value *entry;
    uint64_t start, mode;
    bool is_frameless; // at the jump
    bool has_site;     // the IR knows the call too
};

static bool read_target(const struct table *table, uint64_t index, uint64_t *target) {
    const struct code_file *file = table->walk->file;
    const struct value *entry = table->entry;
    table->walk->steps += index % ENTRIES_IN_A_STEP == 0;
    struct code_word word;
    if (!code_read_constant(file, table->start + index * entry->stride, entry->bytes, &word))
        return false;
    uint64_t number =
        (uint64_t)number_extended((int64_t)word.value, entry->bytes, entry->flags & VALUE_SIGNED);
    *target = ((number << entry->shift) + (uint64_t)entry->other) &
              (entry->flags & VALUE_NARROWED ? UINT32_MAX : code_address_mask(file));
    bool is_address = word.placed || (entry->flags & VALUE_OTHER_PLACED) || file->fixed || !*target;
    *target |= *target ? table->mode : 0;
    return is_address;
}

static bool is_label(const struct walk *walk, struct address_range around, uint64_t target) {
    const struct code_file *file = walk->file;
    uint64_t address = without_mode(file, target);
    if (!walk_is_code(walk, target))
        return false;
    if (around.start == around.end && walk->procedure->range.start == walk->procedure->range.end)
        return false;
    if (range_holds(walk->procedure->range, address))
        return target != walk->procedure->entry;
    if (range_holds(around, address) || code_is_split_part(file, address))
        return true;
    // Without symbols, a cold part that starts with no frame looks like a function. Such parts lie
    // before all other code, whereas the next table leads to the next function.
    struct address_range extent = code_extent_at(file, address);
    return !file->has_symbol_table && extent.end && address > extent.start &&
           extent.end < around.start && !code_symbol_around(file, address) &&
           around.start - address > MOST_ENTRIES;
}

static llscope_error *note_start(struct walk *walk, uint64_t start) {
    walk->misread |= map_get(&walk->later_entries, start + 1) &&
                     !map_get(&walk->lessons.table_starts, start + 1);
    return map_put(&walk->lessons.table_starts, start + 1, true);
}

// Where no mapping symbol says that a table among the code is data.
static llscope_error *note_as_data(const struct table *table, struct address_range around,
                                   uint64_t end) {
    struct walk *walk = table->walk;
    if (!range_holds(around, table->start) || !code_is_instruction(walk->file, table->start))
        return NULL;
    for (uint64_t address = table->start; address < end; address++)
        TRY(map_put(&walk->lessons.literals, address + 1, true));
    return NULL;
}

// A case may have become a function of its own, or seem one where symbols are stripped. What
// follows a table of whole addresses may be any pointer, but a wrong offset hardly ever hits a
// function.
static bool is_tail_call(const struct table *table, uint64_t end, uint64_t target) {
    const struct code_file *file = table->walk->file;
    return table->is_frameless && (table->entry->other || end != UINT64_MAX) &&
           (code_starts_function(file, target) || code_import_at(file, target));
}

// A switch without a default has no check of its index. Its table holds only the procedure's own
// labels, so it ends before the first other entry, or where code or another table begins.
static llscope_error *read_labels(const struct table *table, struct address_range around,
                                  address_list *targets) {
    struct walk *walk = table->walk;
    const struct value *entry = table->entry;
    const struct code_symbol *symbol = code_symbol_around(walk->file, table->start);
    uint64_t end =
        symbol && symbol->kind == SYMBOL_VARIABLE ? symbol->address + symbol->size : UINT64_MAX;
    uint64_t address = table->start;
    for (uint64_t index = 0, target = 0; index < (entry->count ? entry->count : MOST_ENTRIES);
         index++, address += entry->stride) {
        if (address >= end || (index && map_get(&walk->lessons.table_starts, address + 1)) ||
            !read_target(table, index, &target))
            break;
        uint64_t label = without_mode(walk->file, target);
        // A case that cannot happen has its label at the very end.
        if (label == around.end || label == walk->procedure->range.end)
            continue;
        if (range_holds((struct address_range){table->start, address + entry->stride}, label) ||
            !(is_label(walk, around, target) || is_tail_call(table, end, target)))
            break;
        bool is_whole = true;
        if (entry->other && !range_holds(around, table->start))
            TRY(walk_starts_instruction(walk, target, &is_whole));
        if (!is_whole)
            break;
        end = label > table->start && table->start > around.start ? MIN_OF(end, label) : end;
        TRY(PUSH(*targets, target));
        if (index)
            TRY(map_put(&walk->later_entries, address + 1, true));
    }
    return note_as_data(table, around, address);
}

// Not if it is in the middle of another function.
static bool may_be_called(const struct walk *walk, uint64_t target) {
    const struct code_file *file = walk->file;
    uint64_t address = without_mode(file, target);
    if (code_import_at(file, target) || code_function_at(file, target))
        return true;
    struct address_range extent = code_extent_at(file, address);
    return code_is_instruction(file, target) &&
           (!extent.end || extent.start == address ||
            range_holds(walk->procedure->range, address) || code_is_split_part(file, address));
}

// Each of many calls through one long table would list all its targets. Past a limit, such calls
// are left to the IR's sets of targets, which share their lists.
static bool is_left_to_ir(const struct table *table, uint64_t count) {
    enum { LONG_TABLE = 64, MOST_TABLE_CALLS = 1 << 16 };
    uint64_t *calls = &table->walk->procedures->table_calls;
    if (!table->has_site || count < LONG_TABLE)
        return false;
    bool is_past = *calls >= MOST_TABLE_CALLS;
    *calls += count;
    return is_past;
}

static llscope_error *read_all(const struct table *table, uint64_t count,
                               struct address_range around, address_list *targets) {
    const struct code_file *file = table->walk->file;
    if (!around.end && is_left_to_ir(table, count))
        return NULL;
    for (uint64_t index = 0, target = 0; index < count; index++) {
        bool known = read_target(table, index, &target);
        bool ends = around.end && without_mode(file, target) == around.end;
        if (known && (ends || (!target && !code_is_instruction(file, 0))))
            continue;
        if (!known ||
            !(around.end ? code_is_instruction(file, target) || code_import_at(file, target)
                         : may_be_called(table->walk, target))) {
            targets->count = 0;
            break;
        }
        TRY(PUSH(*targets, target));
    }
    return NULL;
}

static llscope_error *assume_inside(const struct table *table) {
    struct procedure *procedure = table->walk->procedure;
    const struct code_symbol *symbol = code_symbol_around(table->walk->file, table->start);
    if (!symbol)
        return NULL;
    FOR_EACH (known, procedure->assumed_tables)
        if (*known == symbol)
            return NULL;
    return PUSH(procedure->assumed_tables, symbol);
}

// A compiler may fold a constant of the index into the table's address, which then seems to be in
// the variable before. So this is an assumption, and the procedure lists it.
static llscope_error *read_variable(const struct table *table, address_list *targets) {
    const struct code_file *file = table->walk->file;
    struct address_range array = code_array_around(file, table->start);
    struct address_range object = array.end ? array : code_variable_around(file, table->start);
    uint64_t stride = table->entry->stride, size = object.end - object.start;
    if (table->start - object.start >= stride || size / stride > MOST_ENTRIES ||
        size <= (array.end ? 0 : stride))
        return NULL;
    TRY(read_all(table, size / stride, (struct address_range){0}, targets));
    return targets->count && !array.end ? assume_inside(table) : NULL;
}

llscope_error *walk_read_table(struct walk *walk, const struct state *state,
                               const struct value *entry, const struct effect *effect,
                               address_list *targets) {
    struct table table = {walk,
                          entry,
                          value_address(walk->file, entry),
                          effect->keeps_mode ? walk->next & walk->set->mode_mask : 0,
                          state->registers[walk->set->stack_pointer].number >= walk->entry_offset,
                          walk->hints.has_call_sites && !state->context};
    uint64_t place = walk_place(walk, state), first = 0;
    struct address_range around = range_holds(walk->procedure->range, place)
                                      ? walk->procedure->range
                                      : code_extent_at(walk->file, place);
    bool is_guess = entry->flags & VALUE_GUESSED;
    bool is_switch = effect->kind == EFFECT_JUMP && read_target(&table, 0, &first) &&
                     (is_label(walk, around, first) ||
                      (around.end && without_mode(walk->file, first) == around.end &&
                       (entry->other || !code_symbol_around(walk->file, table.start))));
    if (is_guess && !is_switch)
        return NULL;
    TRY(note_start(walk, table.start));
    if (entry->count && (!is_switch || (entry->flags & VALUE_CHECKED)))
        TRY(read_all(&table, entry->count, is_switch ? around : (struct address_range){0},
                     targets));
    // Code that is written by hand may check its index against more than the table's size.
    for (uint32_t at = 0; is_switch && walk->lessons.guesses && at < targets->count; at++) {
        bool is_whole = true;
        TRY(walk_starts_instruction(walk, targets->items[at], &is_whole));
        targets->count = is_whole ? targets->count : 0;
    }
    bool is_sure = targets->count && !is_guess;
    if (targets->count && (entry->flags & VALUE_STEPPED))
        TRY(assume_inside(&table));
    if (targets->count && (entry->flags & VALUE_CHECKED))
        TRY(note_as_data(&table, around, table.start + (uint64_t)entry->count * entry->stride));
    if (!targets->count)
        TRY(is_switch ? read_labels(&table, around, targets) : read_variable(&table, targets));
    address_list_sort(targets);
    return is_switch && !is_sure && !state->context ? walk_note_loose_jump(walk, state) : NULL;
}
