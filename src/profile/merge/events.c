// A trace's blocks name edges, sites and objects and count one machine's ticks, so they are encoded
// again.
#include "profile/merge/merge.h"

#include "format/event_codec.h"

static llscope_error *encode(const struct merger *merger, struct encoder *encoder,
                             struct event event, uint64_t tick_femtoseconds) {
    const struct id_space *spaces = merger->spaces;
    if (!encoder->room)
        TRY(encoder_grow(encoder));
    if (event.kind <= TRACED_RETURN) {
        uint64_t edge = event.edge ? id_in_sum(&spaces[ID_EDGE], event.edge) : 0;
        unsigned __int128 time = (unsigned __int128)event.ticks * tick_femtoseconds;
        encoder_add_call(encoder, event.kind, event.flags, (uint32_t)edge,
                         (uint64_t)(time / MAX_OF(merger->tick_femtoseconds, 1)));
    } else {
        event.site = (uint32_t)id_in_sum(&spaces[ID_SITE], event.site);
        event.object = (uint32_t)id_in_sum(&spaces[ID_OBJECT], event.object);
        encoder_add_memory(encoder, &event);
    }
    return NULL;
}

llscope_error *events_copy(struct merger *merger) {
    struct db *db = merger->db;
    uint64_t tick_femtoseconds =
        (uint64_t)DB_NUMBER(db, "SELECT value FROM in_facts WHERE key = 'tick_femtoseconds'");
    SCOPED(encoder_free) struct encoder encoder = {0};
    SCOPED(compressor_free) struct compressor compressor = {0};
    SCOPED_ARRAY event_list events = {0};
    SCOPED_TEXT struct text bytes = {0};
    DB_FOR (row, db,
            "SELECT thread_id(thread), first_seq, count, data FROM in_event_blocks WHERE count") {
        const void *data = sqlite3_column_blob(row, 3);
        TRY(events_decode(data, (size_t)sqlite3_column_bytes(row, 3), db_column(row, 1),
                          db_column(row, 2), &events));
        FOR_EACH (event, events)
            TRY(encode(merger, &encoder, *event, tick_femtoseconds));
        TRY(encoder_finish(&encoder, &compressor, &bytes));
        sqlite3_stmt *insert =
            DB_QUERY(db,
                     "INSERT INTO main.event_blocks (thread, first_seq, count, data)"
                     " VALUES (?, ?, ?, ?)",
                     INT(db_column(row, 0)), INT(db_column(row, 1)), INT(events.count));
        if (insert)
            db_check(db, sqlite3_bind_blob64(insert, 4, bytes.bytes, bytes.length, SQLITE_STATIC));
        db_run_bound(db, insert);
    }
    return NULL;
}
