// The trace: its blocks, and the edges that its calls name.
#include "reader/write/writer.h"

#include <errno.h>
#include <unistd.h>

static void write_block(struct writer *writer, struct stored_block block, const void *bytes) {
    sqlite3_stmt *insert = DB_QUERY(writer->db,
                                    "INSERT INTO event_blocks (thread, first_seq, count, data)"
                                    " VALUES (?, ?, ?, ?)",
                                    INT(block.thread), INT(block.first_seq), INT(block.count));
    if (insert)
        db_check(writer->db, sqlite3_bind_blob64(insert, 4, bytes, block.size, SQLITE_STATIC));
    db_run_bound(writer->db, insert);
}

static llscope_error *copy_blocks(struct writer *writer, const struct tracer *tracer) {
    SCOPED_ARRAY ARRAY(char) bytes = { 0 };
    FOR_EACH (block, tracer->blocks) {
        TRY(EXTEND(bytes, block->size));
        errno = EIO;
        if (pread(tracer->file, bytes.items, block->size, (off_t)block->offset) !=
            (ssize_t)block->size)
            return error_from_errno("cannot read the trace back from its temporary file");
        write_block(writer, *block, bytes.items);
    }
    return NULL;
}

// Calls that were open where the trace ends get their returns, so that every trace nests.
static llscope_error *close_threads(struct writer *writer, const struct tracer *tracer) {
    SCOPED(encoder_free) struct encoder encoder = {0};
    SCOPED(compressor_free) struct compressor compressor = {0};
    SCOPED_TEXT struct text bytes = {0};
    FOR_EACH (end, tracer->ends) {
        for (uint32_t done = 0; done < end->depth;) {
            uint32_t count = MIN_OF(end->depth - done, BLOCK_EVENTS);
            while (encoder.count < count) {
                if (!encoder.room)
                    TRY(encoder_grow(&encoder));
                encoder_add_call(&encoder, TRACED_RETURN, TRACED_FILLED, 0, end->ticks);
            }
            TRY(encoder_finish(&encoder, &compressor, &bytes));
            write_block(writer,
                        (struct stored_block){end->thread, count, end->seq + done, 0, bytes.length},
                        bytes.bytes);
            done += count;
        }
    }
    return NULL;
}

uint32_t writer_edge(struct writer *writer, struct traced_edge edge, uint32_t *site) {
    struct edge_meaning meaning = recording_edge(writer->recording, edge);
    *site = meaning.unit ? writer_site(writer, meaning.unit, meaning.site) : 0;
    if (!meaning.unit)
        return 0;
    return meaning.callee ? (meaning.site ? program_callee_of : program_function_of)(
                                &writer->program, meaning.unit, meaning.callee)
                          : writer_function_at(writer, edge.process, edge.target, edge.as_of);
}

static void write_edge(struct writer *writer, uint32_t id, struct traced_edge edge) {
    uint32_t site = 0;
    uint32_t callee = writer_edge(writer, edge, &site);
    if (callee || site)
        DB_RUN(writer->db, "INSERT INTO event_edges (id, site, callee) VALUES (?, ?, ?)", INT(id),
               INT_OR_NULL(site), INT(callee));
}

static void write_trace_notes(struct writer *writer, const struct tracer *tracer) {
    writer_fact(writer, "trace_cut",
                INT_IF(tracer->stopped, tracer->write_error ? tracer->used + 1 : tracer->limit));
    if (tracer->write_error)
        writer_note(writer, "trace",
                    "The trace ends early, because its temporary file could not be written: %s. "
                    "TMPDIR says where that goes.",
                    strerrordesc_np(tracer->write_error));
    else if (tracer->stopped)
        writer_note(writer, "trace",
                    "The trace ends early, at its limit of %lu bytes (--trace-limit). All other "
                    "results cover the whole run.",
                    tracer->limit);
    if (tracer->lost_calls)
        writer_note(
            writer, "trace",
            "%lu calls or returns are missing from the trace, because a long signal handler "
            "interrupted their recording.",
            tracer->lost_calls);
}

void write_events(struct writer *writer) {
    const struct tracer *tracer = writer->recording->tracer;
    writer_fact(writer, "trace_calls", INT(writer->ran && tracer->calls));
    writer_fact(writer, "trace_memory", INT(writer->ran && tracer->memory));
    if (!tracer->calls && !tracer->memory)
        return;
    writer_fact(writer, "tick_femtoseconds", INT(tracer_tick_femtoseconds(tracer)));
    write_trace_notes(writer, tracer);
    db_fail(writer->db, copy_blocks(writer, tracer));
    db_fail(writer->db, close_threads(writer, tracer));
    for (uint32_t id = 1; id < tracer->edges.edges.count; id++)
        write_edge(writer, id, tracer->edges.edges.items[id]);
    // An allocation's event has a site that nothing else may name.
    FOR_UNITS (unit, &writer->program)
        FOR_ROWS (site, unit->sites)
            if (tracer->memory && site->kind >= SITE_BIRTH &&
                program_keeps(&writer->program, unit, unit_function_of(unit, site->instruction)))
                writer_site(writer, unit, ROW_OF(site, unit->sites));
}
