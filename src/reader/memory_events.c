// Passes memory events on: to the trace, and in batches to the host.
#include "reader/reader.h"

void reader_deliver(struct reader *reader) {
    if (reader->batch.count)
        reader->on_memory(reader->on_memory_user, reader->batch.items, reader->batch.count);
    reader->batch.count = 0;
}

static llscope_error *add_to_batch(struct reader *reader, uint32_t thread,
                                   const struct event *event) {
    enum { BATCH_EVENTS = 4096 };
    uint32_t row = 0;
    const struct unit *unit = recording_site(&reader->recording, event->site, &row);
    llscope_memory_event told = {
        event->address,
        event->size,
        event->offset,
        unit ? places_site(&reader->places, unit, row) : NULL,
        places_object(&reader->places, &reader->recording, &reader->decoder.objects, event->object),
        thread,
        event->kind - TRACED_READ,
    };
    if (!told.object || (unit && !told.site))
        return error_no_memory();
    if (reader->batch.count == BATCH_EVENTS)
        reader_deliver(reader);
    return PUSH(reader->batch, told);
}

void reader_observe(void *user, struct traced_thread *thread, const struct event *event) {
    struct reader *reader = user;
    if (reader->tracer.memory)
        tracer_add_memory(thread, event);
    if (reader->on_memory)
        decoder_fail(&reader->decoder, add_to_batch(reader, thread->number, event));
}
