#include "profile/event_reader.h"

bool event_block_read(struct db *db, uint32_t thread, uint64_t first_seq, event_list *events) {
    events->count = 0;
    DB_FOR (row, db, "SELECT data, count FROM event_blocks WHERE thread = ? AND first_seq = ?",
            INT(thread), INT(first_seq)) {
        const void *data = sqlite3_column_blob(row, 0);
        db_fail(db, events_decode(data, (size_t)sqlite3_column_bytes(row, 0), first_seq,
                                  db_column(row, 1), events));
    }
    return events->count && !db->error;
}

const struct event *event_reader_next(struct event_reader *reader) {
    if (reader->position >= reader->block.count) {
        reader->position = 0;
        if (!event_block_read(reader->db, reader->thread, reader->next_seq, &reader->block))
            return NULL;
        reader->next_seq += reader->block.count;
    }
    struct event *event = &reader->block.items[reader->position++];
    if (event->kind == TRACED_RETURN && reader->open_edges.count)
        event->edge = reader->open_edges.items[--reader->open_edges.count];
    event->depth = reader->open_edges.count;
    if (event->kind == TRACED_CALL)
        db_fail(reader->db, PUSH(reader->open_edges, event->edge));
    return reader->db->error ? NULL : event;
}

void event_reader_free(struct event_reader *reader) {
    array_free(&reader->block);
    array_free(&reader->open_edges);
}
