// A unit as bytes: a magic number, the header, the names, then each table's row count and rows.
// Pass times are most of a small module's unit and mostly zeros, so they are packed.
#include "format/unit/unit.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static const char magic[8] = "llsunit";

#define X(letter, type, member, columns)                                                           \
    _Static_assert(sizeof(struct type) == (sizeof(columns) - 1) * 4, "columns of " #type);
UNIT_TABLES(X)
#undef X

uint64_t unit_format(void) {
#define X(letter, type, member, columns) #member columns
    static const char shape[] = LLSCOPE_VERSION UNIT_TABLES(X);
#undef X
    return XXH3_64bits_withSeed(shape, sizeof shape, sizeof(struct unit_header));
}

static void write_table(struct text *bytes, const void *rows, size_t count, size_t row_size) {
    uint32_t narrow = (uint32_t)count;
    text_append(bytes, &narrow, sizeof narrow);
    text_append(bytes, rows, count * row_size);
}

enum { PASS_FIELDS = 10, LONGEST_NUMBER = 10 };

// Seven bits a byte, lowest first.
static inline char *pack(char *at, uint64_t number) {
    for (; number >= 0x80; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at = (char)number;
    return at + 1;
}

static void write_passes(struct text *bytes, const struct unit *unit) {
    text_append(bytes, &unit->passes.count, sizeof unit->passes.count);
    FOR_ROWS (pass, unit->passes) {
        if (!text_reserve(bytes, (size_t)PASS_FIELDS * LONGEST_NUMBER))
            return;
        char *at = pack(bytes->bytes + bytes->length, pass->self_ns);
        at = pack(at, pass->total_ns - pass->self_ns);
        at = pack(at, pass->unchanged_ns);
        at = pack(at, pass->runs);
        at = pack(at, pass->changed_runs);
        at = pack(at, (uint64_t)pass->instructions);
        at = pack(at, pass->name);
        at = pack(at, pass->function);
        at = pack(at, pass->phase);
        at = pack(at, pass->flags);
        *at = '\0';
        bytes->length = (size_t)(at - bytes->bytes);
    }
}

llscope_error *unit_serialize(const struct unit *unit, struct text *bytes) {
    TRY(unit_check(unit));
    size_t room = 1024 + unit->names.text.length + 16UL * unit->passes.count;
#define X(letter, type, member, columns) room += unit->member.count * sizeof(struct type);
    UNIT_PLAIN_TABLES(X)
#undef X
    text_reserve(bytes, room);
    text_append(bytes, magic, sizeof magic);
    struct unit_header header = unit->header;
    header.site_count = unit->sites.count;
    text_append(bytes, &header, sizeof header);
    write_table(bytes, unit->names.text.bytes, unit->names.text.length, 1);
#define X(letter, type, member, columns)                                                           \
    write_table(bytes, unit->member.items, unit->member.count, sizeof(struct type));
    UNIT_PLAIN_TABLES(X)
#undef X
    write_passes(bytes, unit);
    return text_check(bytes);
}

struct reader {
    const char *at;
    size_t left;
};

static llscope_error *damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "the description of a module is damaged");
}

static const char *take(struct reader *reader, size_t size) {
    if (size > reader->left)
        return NULL;
    reader->at += size;
    reader->left -= size;
    return reader->at - size;
}

static const char *take_table(struct reader *reader, size_t row_size, uint32_t *count) {
    const char *prefix = take(reader, sizeof *count);
    if (!prefix)
        return NULL;
    memcpy(count, prefix, sizeof *count);
    return take(reader, *count * row_size);
}

static llscope_error *read_names(struct reader *reader, struct names *names) {
    uint32_t size = 0;
    const char *bytes = take_table(reader, 1, &size);
    if (!bytes)
        return damaged();
    return names_load(names, bytes, size) ? NULL
           : names->text.failed           ? error_no_memory()
                                          : damaged();
}

static llscope_error *read_rows(struct reader *reader, void *table, size_t row_size) {
    uint32_t count = 0;
    const char *rows = take_table(reader, row_size, &count);
    if (!rows || !count)
        return damaged();
    TRY(array_extend(table, row_size, count));
    char *items = NULL;
    memcpy((void *)&items, table, sizeof items);
    memcpy(items + row_size, rows + row_size, (count - 1) * row_size);
    return NULL;
}

// Returns what follows the number, or NULL.
static inline const char *unpack(const char *at, const char *end, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64 && at < end; shift += 7) {
        unsigned char byte = (unsigned char)*at++;
        *number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return at;
    }
    return NULL;
}

static llscope_error *read_passes(struct reader *reader, struct unit *unit) {
    uint32_t count = 0;
    if (!take_table(reader, 0, &count) || !count || count - 1 > reader->left / PASS_FIELDS)
        return damaged();
    TRY(EXTEND(unit->passes, count));
    const char *at = reader->at, *end = at + reader->left;
    FOR_ROWS (pass, unit->passes) {
        uint64_t field[PASS_FIELDS];
#pragma clang loop unroll(full)
        for (size_t i = 0; i < PASS_FIELDS; i++)
            if (!(at = unpack(at, end, &field[i])))
                return damaged();
        *pass = (struct unit_pass){
            field[0],           field[0] + field[1], field[2],          field[3],
            field[4],           (int64_t)field[5],   (name_id)field[6], (name_id)field[7],
            (uint32_t)field[8], (uint32_t)field[9]};
    }
    take(reader, (size_t)(at - reader->at));
    return NULL;
}

static bool columns_hold(const char *rows, uint32_t count, const char *columns,
                         const uint32_t limits[128]) {
    size_t width = strlen(columns);
    for (size_t column = 0; column < width; column++) {
        for (size_t row = 0; row < count && columns[column] != '.'; row++) {
            uint32_t value = 0;
            memcpy(&value, rows + (row * width + column) * sizeof value, sizeof value);
            if (value >= limits[(int)columns[column]])
                return false;
        }
    }
    return true;
}

enum { SPARE_NODES = 1 << 18, NODES_A_FLOW = 64 };

static bool references_hold(const struct unit *unit) {
    uint32_t limits[128] = {['n'] = (uint32_t)MAX_OF(unit->names.text.length, 1),
                            ['N'] = MAX_OF(unit->header.node_count, 1)};
#define X(letter, type, member, columns) limits[letter] = unit->member.count;
    UNIT_TABLES(X)
#undef X
    bool good = unit->header.name < limits['n'] && unit->header.triple < limits['n'] &&
                unit->header.allocators < limits['n'];
#define X(letter, type, member, columns)                                                           \
    good &= columns_hold((const char *)unit->member.items, unit->member.count, columns, limits);
    UNIT_TABLES(X)
#undef X
    // Each node takes memory later. Nearly all are in some flow, so far more cannot be real.
    good &= unit->header.node_count <= SPARE_NODES + (uint64_t)NODES_A_FLOW * unit->flows.count;
    FOR_ROWS (location, unit->locations)
        good &= location->inlined_at < ROW_OF(location, unit->locations);
    FOR_ROWS (segment, unit->segments)
        good &= (uint64_t)segment->first_site + segment->site_count <= unit->sites.count;
    FOR_ROWS (flow, unit->flows) {
        bool names_function = flow->kind == FLOW_FUNCTION || flow->kind == FLOW_BODY;
        int table = names_function ? 'F' : flow->kind == FLOW_GLOBAL ? 'V' : 'S';
        if (table != 'S' || flow->kind == FLOW_CALL)
            good &= (uint32_t)flow->amount < limits[table];
        if (flow->kind == FLOW_FUNCTION || flow->kind == FLOW_GLOBAL)
            good &= flow->amount != 0;
    }
    return good;
}

bool unit_peek_header(const char start[UNIT_START_BYTES], struct unit_header *header) {
    memcpy(header, start + sizeof magic, sizeof *header);
    return memcmp(start, magic, sizeof magic) == 0 && header->site_count;
}

llscope_error *unit_deserialize(const void *bytes, size_t size, size_t *used, struct unit **unit) {
    struct reader reader = {bytes, size};
    const char *start = take(&reader, sizeof magic + sizeof(struct unit_header));
    if (!start || memcmp(start, magic, sizeof magic) != 0)
        return damaged();
    SCOPED_UNIT struct unit *made = NULL;
    TRY(unit_create(&made));
    memcpy(&made->header, start + sizeof magic, sizeof made->header);
    TRY(read_names(&reader, &made->names));
#define X(letter, type, member, columns)                                                           \
    TRY(read_rows(&reader, &made->member, sizeof(struct type)));
    UNIT_PLAIN_TABLES(X)
#undef X
    TRY(read_passes(&reader, made));
    if (!references_hold(made))
        return damaged();
    FOR_ROWS (function, made->functions)
        TRY(map_put(&made->function_by_symbol, function->symbol + 1UL,
                    ROW_OF(function, made->functions)));
    *used = size - reader.left;
    *unit = made;
    made = NULL;
    return NULL;
}
