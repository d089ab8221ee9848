// DWARF's call frame information, of which only the rule for the frame's address matters here.
#include "machine/unwind_formats.h"

#include <elf.h>

enum {
    CFA_NOP = 0x00,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE,
    CFA_GNU_ARGS_SIZE,
    CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
    // These hold an operand in their low six bits.
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};

enum { LONGEST_AUGMENTATION = 8, MOST_REMEMBERED = 32 };

struct record {
    struct unwind_cursor body;
    bool is_empty, is_common;
    uint64_t common; // the offset of a function's common entry
};

static struct record read_record(struct unwind_cursor *cursor) {
    uint64_t length = unwind_read_number(cursor, 4);
    bool is_long = length == UINT32_MAX;
    if (is_long)
        length = unwind_read_number(cursor, 8);
    struct record record = {unwind_cursor_take(cursor, length), .is_empty = !length};
    if (record.is_empty || cursor->failed)
        return record;
    uint64_t offset = record.body.at;
    if (equal(cursor->section->name, ".debug_frame")) {
        record.common = unwind_read_number(&record.body, is_long ? 8 : 4);
        record.is_common = record.common == (is_long ? UINT64_MAX : UINT32_MAX);
    } else {
        uint64_t distance = unwind_read_number(&record.body, 4);
        record.common = offset - distance;
        record.is_common = !distance && !record.body.failed;
    }
    return record;
}

// What the entries of many functions share.
struct common {
    bool is_read, is_augmented, is_signal_frame;
    uint64_t offset, code_factor, data_factor;
    unsigned address_encoding, call_sites_encoding;
    struct unwind_cursor rules;
};

static bool read_augmentation(struct unwind_cursor *body, const char *letters,
                              struct common *common) {
    if (letters[0] != 'z')
        return !letters[0];
    common->is_augmented = true;
    struct unwind_cursor data = unwind_cursor_take(body, unwind_read_unsigned(body));
    for (const char *letter = letters + 1; *letter; letter++)
        if (*letter == 'R')
            common->address_encoding = unwind_read_byte(&data);
        else if (*letter == 'L')
            common->call_sites_encoding = unwind_read_byte(&data);
        else if (*letter == 'P')
            unwind_skip_pointer(&data, unwind_read_byte(&data));
        else if (*letter == 'S')
            common->is_signal_frame = true;
        else if (*letter != 'B' && *letter != 'G') // a key for signing, and a tagged frame
            return false;
    return !data.failed;
}

static struct common read_common(struct unwind_cursor cursor) {
    struct common common = {.offset = cursor.at, .call_sites_encoding = ENCODING_OMITTED};
    struct record record = read_record(&cursor);
    struct unwind_cursor *body = &record.body;
    unsigned version = unwind_read_byte(body);
    if (!record.is_common || (version != 1 && version != 3 && version != 4))
        return common;
    char letters[LONGEST_AUGMENTATION + 1] = "";
    for (unsigned i = 0; (letters[i] = (char)unwind_read_byte(body)); i++)
        if (i == LONGEST_AUGMENTATION)
            return common;
    // The sizes of an address and of a segment's selector.
    if (version == 4 && unwind_read_number(body, 2) != cursor.file->word_bytes)
        return common;
    common.code_factor = unwind_read_unsigned(body);
    common.data_factor = (uint64_t)unwind_read_signed(body);
    // The column of the return address.
    if (version == 1)
        unwind_read_byte(body);
    else
        unwind_read_unsigned(body);
    common.is_read = read_augmentation(body, letters, &common) && !body->failed;
    common.rules = *body;
    return common;
}

// Leaves the body after the range. `common` is kept if it is the right one already.
static bool read_range(struct record *record, struct common *common, struct unwind_place *place) {
    struct unwind_cursor *body = &record->body;
    if (!common->is_read || common->offset != record->common)
        *common = read_common(unwind_cursor_in(body->file, body->section, record->common));
    if (!common->is_read)
        return false;
    place->start = without_mode(body->file, unwind_read_pointer(body, common->address_encoding));
    place->end =
        place->start + unwind_read_pointer(body, common->address_encoding & ENCODING_FORMAT);
    return !body->failed;
}

// A linker leaves the entry of a function that it has dropped, at address 0, where firmware may
// well have other code.
static bool describes_code(const struct code_file *file, const struct unwind_place *place) {
    const struct code_section *code = code_section_at(file, place->start);
    if (!code || !(code->flags & SHF_EXECINSTR) || place->end <= place->start)
        return false;
    if (place->start || file->relocatable)
        return true;
    const struct code_symbol *symbol = code_symbol_around(file, 0);
    return symbol && symbol->kind == SYMBOL_FUNCTION && symbol->size == place->end;
}

llscope_error *call_frames_list(const struct code_file *file, uint32_t section,
                                struct unwind_index *index) {
    struct unwind_cursor cursor = unwind_cursor_in(file, &file->sections.items[section], 0);
    struct common common = {0};
    while (unwind_cursor_has_more(&cursor)) {
        struct unwind_place place = {.offset = cursor.at, .section = section};
        struct record record = read_record(&cursor);
        if (record.is_empty || record.is_common)
            continue;
        if (!read_range(&record, &common, &place))
            index->incomplete = true;
        else if (describes_code(file, &place))
            TRY(PUSH(index->places, place));
    }
    index->incomplete |= cursor.failed;
    return NULL;
}

struct function_entry {
    struct common common;
    struct unwind_cursor rules;
    uint64_t call_sites;
};

static bool read_entry(const struct code_file *file, const struct unwind_place *place,
                       struct function_entry *entry) {
    struct unwind_cursor cursor =
        unwind_cursor_in(file, &file->sections.items[place->section], place->offset);
    struct record record = read_record(&cursor);
    struct unwind_place range;
    *entry = (struct function_entry){0};
    if (!read_range(&record, &entry->common, &range))
        return false;
    struct unwind_cursor *body = &record.body;
    struct unwind_cursor data =
        unwind_cursor_take(body, entry->common.is_augmented ? unwind_read_unsigned(body) : 0);
    if (entry->common.call_sites_encoding != ENCODING_OMITTED)
        entry->call_sites = unwind_read_pointer(&data, entry->common.call_sites_encoding);
    entry->rules = *body;
    return !data.failed;
}

// The caller's stack pointer is a register plus an offset, if `is_simple`.
struct frame_rule {
    uint64_t reg, offset;
    bool is_simple;
};

struct table {
    const struct common *common;
    uint64_t start, location, end;
    struct frame_rule rule, remembered[MOST_REMEMBERED];
    unsigned remembered_count;
    // The first register that a common entry names, which saves knowing each ABI's number for it.
    uint64_t stack_pointer;
    bool knows_stack_pointer;
    struct frame_rule first;
    uint64_t deepest, argument_bytes;
};

static bool follows_stack(const struct table *table, struct frame_rule rule) {
    return rule.is_simple && table->knows_stack_pointer && rule.reg == table->stack_pointer;
}

// A rule counts only once some code is under it.
static void advance(struct table *table, uint64_t location) {
    if (location <= table->location)
        return;
    // GCC puts a byte of padding under the entry's rule before a cold part that starts with a
    // landing pad. No instruction of one byte makes a whole frame.
    bool makes_frame =
        table->rule.reg != table->first.reg ||
        table->rule.offset > table->first.offset + 2UL * table->common->rules.file->word_bytes;
    if (table->location == table->start || (table->location == table->start + 1 && makes_frame))
        table->first = table->rule;
    if (follows_stack(table, table->rule) && table->rule.offset <= INT64_MAX)
        table->deepest = MAX_OF(table->deepest, table->rule.offset);
    table->location = location;
}

static void advance_by(struct table *table, uint64_t steps) {
    advance(table, table->location + steps * table->common->code_factor);
}

// Passes over what concerns other registers. False for an unknown operation.
static bool skip_operation(struct unwind_cursor *rules, unsigned operation) {
    switch (operation < CFA_ADVANCE_LOC ? operation : operation & CFA_RESTORE) {
    case CFA_NOP:
    case CFA_RESTORE:
    case CFA_NEGATE_RA_STATE:
    case CFA_NEGATE_RA_STATE_WITH_PC:
        return true;
    case CFA_OFFSET:
    case CFA_RESTORE_EXTENDED:
    case CFA_UNDEFINED:
    case CFA_SAME_VALUE:
        unwind_read_signed(rules);
        return true;
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
    case CFA_REGISTER:
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
    case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
        unwind_read_signed(rules);
        unwind_read_signed(rules);
        return true;
    case CFA_EXPRESSION:
    case CFA_VAL_EXPRESSION:
        unwind_read_signed(rules);
        unwind_cursor_take(rules, unwind_read_unsigned(rules));
        return true;
    default:
        return false;
    }
}

static bool run_operation(struct table *table, struct unwind_cursor *rules, unsigned operation) {
    struct frame_rule *rule = &table->rule;
    if (operation == CFA_DEF_CFA || operation == CFA_DEF_CFA_SF ||
        operation == CFA_DEF_CFA_REGISTER) {
        rule->reg = unwind_read_unsigned(rules);
        rule->is_simple = true;
        if (!table->knows_stack_pointer && rules->end == table->common->rules.end) {
            table->stack_pointer = rule->reg;
            table->knows_stack_pointer = true;
        }
    }
    switch ((operation & CFA_RESTORE) == CFA_ADVANCE_LOC ? CFA_ADVANCE_LOC : operation) {
    case CFA_ADVANCE_LOC:
        advance_by(table, operation - CFA_ADVANCE_LOC);
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        advance_by(table, unwind_read_number(rules, 1U << (operation - CFA_ADVANCE_LOC1)));
        return true;
    case CFA_SET_LOC:
        advance(table, unwind_read_pointer(rules, table->common->address_encoding));
        return true;
    case CFA_DEF_CFA_REGISTER:
        return true;
    case CFA_DEF_CFA:
    case CFA_DEF_CFA_OFFSET:
        rule->offset = unwind_read_unsigned(rules);
        return true;
    case CFA_DEF_CFA_SF:
    case CFA_DEF_CFA_OFFSET_SF:
        rule->offset = (uint64_t)unwind_read_signed(rules) * table->common->data_factor;
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        rule->is_simple = false;
        unwind_cursor_take(rules, unwind_read_unsigned(rules));
        return true;
    case CFA_REMEMBER_STATE:
        if (table->remembered_count == MOST_REMEMBERED)
            return false;
        table->remembered[table->remembered_count++] = *rule;
        return true;
    case CFA_RESTORE_STATE:
        if (!table->remembered_count)
            return false;
        *rule = table->remembered[--table->remembered_count];
        return true;
    case CFA_GNU_ARGS_SIZE:
        table->argument_bytes = unwind_read_unsigned(rules);
        return true;
    default:
        return skip_operation(rules, operation);
    }
}

static bool run_rules(struct table *table, struct unwind_cursor rules) {
    while (table->location < table->end && unwind_cursor_has_more(&rules))
        if (!run_operation(table, &rules, unwind_read_byte(&rules)))
            return false;
    return !rules.failed;
}

// Runs the rules for the code from `start` up to `end`.
static bool run_entry(const struct function_entry *entry, uint64_t start, uint64_t end,
                      struct table *table) {
    *table = (struct table){&entry->common, start, start, end};
    if (!run_rules(table, entry->common.rules) || !run_rules(table, entry->rules))
        return false;
    advance(table, end);
    return true;
}

struct unwind_facts call_frames_read(const struct code_file *file, const struct unwind_place *place,
                                     bool with_rules) {
    struct function_entry entry;
    if (!read_entry(file, place, &entry))
        return (struct unwind_facts){.pads_unknown = true};
    struct unwind_facts facts = {.call_sites = entry.call_sites};
    if (!with_rules)
        return facts;
    struct table table;
    // What came before a damaged rule still holds.
    run_entry(&entry, place->start, place->end, &table);
    uint64_t pushed = file->set && file->set->link == NO_REGISTER ? file->word_bytes : 0;
    facts.deepest = table.deepest;
    facts.starts_function = !entry.common.is_signal_frame && follows_stack(&table, table.first) &&
                            table.first.offset == pushed;
    return facts;
}

bool call_frames_argument_bytes(const struct code_file *file, const struct unwind_place *place,
                                uint64_t after, uint64_t *bytes) {
    struct function_entry entry;
    struct table table;
    if (!read_entry(file, place, &entry) || !run_entry(&entry, place->start, after, &table))
        return false;
    *bytes = table.argument_bytes;
    return true;
}
