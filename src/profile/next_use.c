// Each pass walks the trace backwards for one share of the address space. An event's answer is the
// least of all the passes'.
#include "profile/next_use.h"

#include "base/decompress.h"
#include "base/file.h"
#include "profile/event_reader.h"
#include "profile/shadow.h"

#include <unistd.h>
#include <zstd.h>

#define NOT_LOADED UINT32_MAX

void next_uses_free(struct next_uses *uses) {
    if (uses->passes)
        close(uses->file);
    array_free(&uses->blocks);
    array_free(&uses->gaps);
    array_free(&uses->packed);
    *uses = (struct next_uses){0};
}

static llscope_error *spool_failed(void) {
    return error_from_errno("cannot keep the next uses in a temporary file (TMPDIR says where)");
}

static llscope_error *load(struct next_uses *uses, const struct spooled_block *block) {
    size_t bytes = block->count * sizeof *uses->gaps.items;
    uses->gaps.count = 0;
    TRY(EXTEND(uses->gaps, block->count));
    if (!uses->passes)
        return NULL;
    TRY(EXTEND(uses->packed, block->size));
    if (pread(uses->file, uses->packed.items, block->size, (off_t)block->offset) !=
        (ssize_t)block->size)
        return spool_failed();
    return decompress(uses->gaps.items, bytes, uses->packed.items, block->size, spool_failed);
}

static llscope_error *store(struct next_uses *uses, struct spooled_block *block, int file) {
    size_t bytes = block->count * sizeof *uses->gaps.items;
    TRY(EXTEND(uses->packed, ZSTD_compressBound(bytes)));
    block->size = ZSTD_compress(uses->packed.items, uses->packed.count, uses->gaps.items, bytes, 1);
    if (ZSTD_isError(block->size))
        return error_no_memory();
    block->offset = (uint64_t)lseek(file, 0, SEEK_CUR);
    return file_write_all(file, uses->packed.items, block->size) ? NULL : spool_failed();
}

static llscope_error *walk_block(struct shadow *shadow, const event_list *events, uint64_t *gaps) {
    for (uint32_t i = events->count; i--;) {
        uint64_t next = 0;
        TRY(shadow_rewind(shadow, &events->items[i], &next));
        if (next && (!gaps[i] || next - events->items[i].seq < gaps[i]))
            gaps[i] = next - events->items[i].seq;
    }
    return NULL;
}

static llscope_error *run_pass(struct next_uses *uses, struct db *db, uint32_t thread,
                               struct shadow *shadow) {
    SCOPED_DESCRIPTOR int file = -1;
    TRY(file_temporary(&file));
    SCOPED_ARRAY event_list events = {0};
    for (uint32_t i = uses->blocks.count; i--;) {
        struct spooled_block *block = &uses->blocks.items[i];
        if (!event_block_read(db, thread, block->first_seq, &events) ||
            events.count != block->count) {
            TRY(db_take_error(db));
            return error_new(LLSCOPE_ERROR_INPUT, "the profile's trace is damaged");
        }
        TRY(load(uses, block));
        TRY(walk_block(shadow, &events, uses->gaps.items));
        TRY(store(uses, block, file));
    }
    int earlier = uses->passes++ ? uses->file : -1;
    uses->file = file;
    file = earlier;
    return NULL;
}

llscope_error *next_uses_compute(struct next_uses *uses, struct db *db, uint32_t thread,
                                 size_t budget) {
    *uses = (struct next_uses){.loaded = NOT_LOADED};
    DB_FOR (
        row, db,
        "SELECT first_seq, count FROM event_blocks WHERE thread = ? AND count ORDER BY first_seq",
        INT(thread))
        TRY(PUSH(uses->blocks, {db_column(row, 0), db_column(row, 1)}));
    SCOPED(shadow_free) struct shadow shadow = {budget};
    do
        TRY(run_pass(uses, db, thread, &shadow));
    while (shadow_take_postponed(&shadow));
    return NULL;
}

llscope_error *next_uses_get(struct next_uses *uses, uint64_t seq, uint64_t *next) {
    uint32_t at = uses->loaded == NOT_LOADED ? 0 : uses->loaded;
    while (at < uses->blocks.count &&
           seq - uses->blocks.items[at].first_seq >= uses->blocks.items[at].count)
        at++;
    REQUIRE(at < uses->blocks.count);
    if (at != uses->loaded)
        TRY(load(uses, &uses->blocks.items[at]));
    uses->loaded = at;
    uint64_t gap = uses->gaps.items[seq - uses->blocks.items[at].first_seq];
    *next = gap ? seq + gap : 0;
    return NULL;
}
