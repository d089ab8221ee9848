// What the runtime's hooks report: allocations, mappings, pools, threads and forks.
#include "locality/decoder.h"

static llscope_error *find_origin(struct decoder *decoder, uint32_t process, enum object_kind kind,
                                  uint64_t origin, uint32_t *object) {
    uint64_t key = origin << 8 | kind;
    *object = (uint32_t)map_get(&decoder->origins, key);
    if (*object)
        return NULL;
    TRY(decoder->options.resolve(decoder->options.user, process, kind, origin, object));
    return map_put(&decoder->origins, key, *object);
}

static llscope_error *take_new(struct decoder *decoder, struct decoded_thread *thread, uint32_t id,
                               struct live_block block, uint64_t origin) {
    enum object_kind kind = id == EVENT_ALLOCATE ? OBJECT_HEAP
                            : id == EVENT_MAP    ? OBJECT_MMAP
                                                 : OBJECT_POOL;
    TRY(find_origin(decoder, thread->trace.process, kind, origin, &block.object));
    TRY((kind == OBJECT_HEAP   ? space_allocate
         : kind == OBJECT_MMAP ? space_map
                               : space_pool_allocate)(thread->space, block));
    decoder_observe(decoder, thread, TRACED_ALLOC, origin & ORIGIN_STACK ? 0 : (uint32_t)origin,
                    block);
    return NULL;
}

static llscope_error *take_fork(struct decoder *decoder, struct decoded_thread *thread,
                                uint64_t child) {
    TRY(EXTEND(decoder->spaces, child + 1));
    // The child's threads may be known already, and hold its space.
    if (decoder->spaces.items[child])
        return NULL;
    return space_create(&decoder->objects, thread->space, decoder->options.observe,
                        &decoder->spaces.items[child]);
}

llscope_error *decoder_take_event(struct decoder *decoder, struct decoded_thread *thread,
                                  uint32_t id, const uint64_t *words) {
    struct address_space *space = thread->space;
    struct live_block block = {words[0] & ~WORD_MARK, words[1] & ~WORD_MARK};
    if ((!block.start && id != EVENT_THREAD) || (block.start | block.size) >> 57 ||
        (id == EVENT_FORK && block.start >> 26)) {
        decoder->damaged_words++;
        return NULL;
    }
    uint64_t third = words[2] & ~WORD_MARK;
    switch (id) {
    case EVENT_FREE:
    case EVENT_POOL_FREE:
        block = id == EVENT_FREE ? space_free(space, block.start, third)
                                 : space_pool_free(space, block.start);
        thread->last_freed = block;
        if (block.object)
            decoder_observe(decoder, thread, TRACED_FREE, 0, block);
        return NULL;
    case EVENT_UNFREE:
        TRY(space_undo_free(space, thread->last_freed));
        if (thread->last_freed.object)
            decoder_observe(decoder, thread, TRACED_ALLOC, 0, thread->last_freed);
        return NULL;
    case EVENT_UNMAP:
        block.object = *owners_cell(&space->owners, block.start) >> OWNER_SHIFT;
        decoder_observe(decoder, thread, TRACED_FREE, 0, block);
        return space_unmap(space, block.start, block.size, third);
    case EVENT_THREAD:
        space->thread_count++;
        sharing_forget(&space->sharing, block.start >> decoder->line_shift,
                       (block.start + block.size) >> decoder->line_shift);
        return NULL;
    case EVENT_FORK:
        return take_fork(decoder, thread, block.start);
    default:
        return take_new(decoder, thread, id, block, third);
    }
}
