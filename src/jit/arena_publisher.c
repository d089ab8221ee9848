#include "jit/publisher.h"

#include "format/numbering.h"
#include "runtime/recorder.h"

static llscope_error *number_unit(void *arena, struct unit *unit, uint32_t probes) {
    return numbering_assign(&(struct numbering){arena}, unit, probes);
}

static llscope_error *fill_and_publish(struct arena *arena, struct record *record,
                                       struct slice contents) {
    if (!record)
        return error_no_memory();
    memcpy(record->bytes, contents.bytes, contents.length);
    arena_publish(arena, record);
    return NULL;
}

static llscope_error *add_unit(void *arena, struct unit **unit) {
    SCOPED_TEXT struct text bytes = {0};
    TRY(unit_serialize(*unit, &bytes));
    return fill_and_publish(arena, arena_new_record(arena, RECORD_UNIT, bytes.length),
                            (struct slice){bytes.bytes, bytes.length});
}

// The recorder says which process has the object.
static llscope_error *add_object(void *arena, struct slice record, void **handle) {
    (void)handle;
    return fill_and_publish(arena, recorder_new_record(RECORD_OBJECT, record.length), record);
}

// The reader learns of no removal, and tells objects at one address apart by their epochs.
static llscope_error *remove_object(void *arena, void *handle, uint64_t epoch) {
    (void)arena, (void)handle, (void)epoch;
    return NULL;
}

struct publisher arena_publisher(struct arena *arena) {
    return (struct publisher){arena, number_unit, add_unit, add_object, remove_object};
}
