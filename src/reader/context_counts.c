// When the threads' ledgers are summed.
#include "reader/reader.h"

llscope_error *reader_expect_contexts(struct reader *reader, uint32_t collect) {
    struct contexts *contexts = &reader->recording.contexts;
    if (collect & LLSCOPE_COLLECT_CONTEXTS)
        contexts_expect(contexts, reader->view);
    return contexts->table && (collect & LLSCOPE_COLLECT_MEMORY)
               ? decoder_count_by_context(&reader->decoder, contexts->table)
               : NULL;
}

static struct ledger_source source_of(const struct reader *reader, const struct tenancy *tenancy) {
    return (struct ledger_source){reader->view, tenancy->stream.slot, tenancy->thread->number,
                                  tenancy->thread->process};
}

llscope_error *reader_settle_ledger(struct reader *reader, const struct tenancy *tenancy,
                                    int sign) {
    struct recording *recording = &reader->recording;
    return ledger_add(&recording->ledgers, &recording->ledgers.settled, &recording->contexts,
                      source_of(reader, tenancy), sign);
}

llscope_error *reader_finish_ledger(struct reader *reader, const struct tenancy *tenancy) {
    struct recording *recording = &reader->recording;
    TRY(reader->decoder.paused ? NULL : reader_settle_ledger(reader, tenancy, 1));
    return ledger_take_depths(&recording->ledgers, &recording->contexts,
                              source_of(reader, tenancy));
}

llscope_error *reader_copy_ledgers(struct reader *reader) {
    struct ledger_results *results = &reader->recording.ledgers;
    const struct contexts *contexts = &reader->recording.contexts;
    TRY(context_sums_copy(&results->present, &results->settled));
    for (size_t i = 0; contexts->table && i < MAX_THREADS; i++) {
        if (!reader->tenancies[i])
            continue;
        struct ledger_source source = source_of(reader, reader->tenancies[i]);
        TRY(reader->decoder.paused ? NULL
                                   : ledger_add(results, &results->present, contexts, source, 1));
        TRY(ledger_take_depths(results, contexts, source));
    }
    return NULL;
}
