#include "jit/publisher.h"

#include "format/numbering.h"
#include "runtime/libraries.h"
#include "runtime/recorder.h"

static llscope_error *number_unit(void *arena, struct unit *unit, uint32_t probes) {
    return numbering_assign(&(struct numbering){arena}, unit, probes);
}

static llscope_error *fill_and_publish(struct arena *arena, struct record *record,
                                       struct slice contents) {
    if (!record)
        return error_new(LLSCOPE_ERROR_MEMORY, "there is no room left in the recording memory");
    memcpy(record->bytes, contents.bytes, contents.length);
    arena_publish(arena, record);
    return NULL;
}

void arena_note_callees(struct arena *arena, const struct unit *unit) {
    FOR_ROWS (function, unit->functions)
        if (function->flags & FUNCTION_AT_ADDRESS)
            library_note_in(arena, strtoull(unit_name(unit, function->symbol), NULL, 16));
}

// False past the last one of an object's record.
static bool read_symbol(struct slice record, size_t index, struct symbol_record *symbol) {
    struct object_record header;
    memcpy(&header, record.bytes, sizeof header);
    if (index < header.symbol_count)
        memcpy(symbol, record.bytes + sizeof header + index * sizeof *symbol, sizeof *symbol);
    return index < header.symbol_count;
}

void arena_note_imports(struct arena *arena, struct slice record) {
    struct symbol_record symbol;
    for (size_t i = 0; read_symbol(record, i, &symbol); i++)
        if (symbol.external)
            library_note_in(arena, symbol.address);
}

// Once nobody reads, a record would only take memory for good.
static bool is_closed(const struct arena *arena) {
    return arena->closed;
}

static llscope_error *add_unit(void *arena, struct unit **unit) {
    if (is_closed(arena))
        return NULL;
    arena_note_callees(arena, *unit);
    SCOPED_TEXT struct text bytes = {0};
    TRY(unit_serialize(*unit, &bytes));
    return fill_and_publish(arena, arena_new_record(arena, RECORD_UNIT, bytes.length),
                            (struct slice){bytes.bytes, bytes.length});
}

// The recorder says which process has the object. Its handle is an address in it.
static llscope_error *add_object(void *self, struct slice record, void **handle) {
    struct arena *arena = self;
    if (is_closed(arena))
        return NULL;
    arena_note_imports(arena, record);
    uint64_t inside = 0;
    struct symbol_record symbol;
    for (size_t i = 0; read_symbol(record, i, &symbol); i++)
        if (!symbol.external && (symbol.code || !inside))
            inside = symbol.address;
    // Records are read before events, and the mapping that holds its variables must come first.
    if (arena->jit_collect & LLSCOPE_COLLECT_MEMORY)
        recorder_ask();
    TRY(fill_and_publish(arena, recorder_new_record_in(arena, RECORD_OBJECT, record.length),
                         record));
    *handle = (void *)inside;
    return NULL;
}

// A session's reader learns of no removal in a forked child, and goes by the objects' epochs.
static llscope_error *remove_object(void *self, void *handle, uint64_t epoch, bool is_shared) {
    struct arena *arena = self;
    if (!handle || !arena->of_builds || is_closed(arena))
        return NULL;
    struct removal_record removal = {(uintptr_t)handle, epoch, is_shared};
    TRY(fill_and_publish(arena, recorder_new_record_in(arena, RECORD_REMOVAL, sizeof removal),
                         (struct slice){(const char *)&removal, sizeof removal}));
    // Probes record plain addresses, which must be read before they are other code's.
    if (arena->jit_collect & COLLECT_COUNTED)
        recorder_ask();
    return NULL;
}

static void note(void *arena, const char *topic, const char *text) {
    struct record *record = arena_new_record(arena, RECORD_NOTE, strlen(topic) + strlen(text) + 2);
    if (!record)
        return;
    stpcpy(stpcpy((char *)record->bytes, topic) + 1, text);
    arena_publish_quietly(arena, record);
}

struct publisher arena_publisher(struct arena *arena) {
    return (struct publisher){arena, number_unit, add_unit, add_object, remove_object, note, arena};
}
