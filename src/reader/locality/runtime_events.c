// What the runtime's hooks report: allocations, mappings, pools, threads and forks.
#include "arch/arch.h"
#include "reader/locality/decoder.h"

static uint64_t page_end(struct live_block block) {
    return (block.start + block.size + SYSTEM_PAGE - 1) / SYSTEM_PAGE * SYSTEM_PAGE;
}

static llscope_error *find_origin(struct decoder *decoder, uint32_t process, enum object_kind kind,
                                  uint64_t origin, struct origin **found) {
    uint64_t key = origin << 3 | kind;
    uint64_t index = map_get(&decoder->origin_indexes, key);
    if (!index) {
        uint32_t owner = 0;
        if (origin & ORIGIN_OBJECT)
            owner = (uint32_t)origin < decoder->objects.objects.count ? (uint32_t)origin : 0;
        else
            TRY(decoder->options.resolve(decoder->options.user, process, kind, origin, &owner));
        TRY(PUSH(decoder->origins, {owner, origin_link(origin)}));
        index = decoder->origins.count;
        TRY(map_put(&decoder->origin_indexes, key, index));
    }
    *found = &decoder->origins.items[index - 1];
    return NULL;
}

static llscope_error *take_new(struct decoder *decoder, struct decoded_thread *thread,
                               enum object_kind kind, struct live_block block, uint64_t origin) {
    struct origin *found = NULL;
    TRY(find_origin(decoder, thread->trace.process, kind, origin, &found));
    if (!(block.object = found->owner))
        return NULL;
    found->allocations += !decoder->paused;
    found->bytes += decoder->paused ? 0 : block.size;
    TRY((kind == OBJECT_HEAP   ? space_allocate
         : kind == OBJECT_MMAP ? space_map
                               : space_pool_allocate)(thread->space, block));
    decoder_observe(decoder, thread, TRACED_ALLOC,
                    origin & (ORIGIN_STACK | ORIGIN_OBJECT) ? 0 : (uint32_t)origin, block);
    return NULL;
}

static llscope_error *take_unmap(struct decoder *decoder, struct decoded_thread *thread,
                                 struct live_block block, uint64_t end, bool moved) {
    if (!block.size)
        return NULL;
    block.object = *owners_cell(&thread->space->owners, block.start) >> OWNER_SHIFT;
    decoder_observe(decoder, thread, TRACED_FREE, 0, block);
    return space_unmap(thread->space, block.start, end, moved);
}

static llscope_error *take_break(struct decoder *decoder, struct decoded_thread *thread,
                                 uint64_t before, uint64_t after, uint64_t origin) {
    if (after > before)
        return take_new(decoder, thread, OBJECT_MMAP, (struct live_block){before, after - before},
                        origin);
    return take_unmap(decoder, thread, (struct live_block){after, before - after}, before, false);
}

static llscope_error *take_thread_locals(struct decoder *decoder, struct decoded_thread *thread,
                                         uint64_t start, uint64_t in_file) {
    const struct decoder_options *options = &decoder->options;
    struct thread_block block = {start, .thread = thread->trace.number};
    if (options->find_tls_layout)
        TRY(options->find_tls_layout(options->user, thread->trace.process, in_file, &block.layout));
    if (!block.layout || !block.layout->size)
        return NULL;
    // An earlier thread may have had the same bytes, as another variable.
    decoder_flush(decoder, thread);
    sharing_forget(&thread->space->sharing, start >> decoder->line_shift,
                   ((start + block.layout->size - 1) >> decoder->line_shift) + 1);
    return space_add_thread_locals(thread->space, block);
}

llscope_error *decoder_take_event(struct decoder *decoder, struct decoded_thread *thread,
                                  uint32_t id, const uint64_t *words) {
    struct address_space *space = thread->space;
    struct live_block block = {words[0] & ~WORD_MARK, words[1] & ~WORD_MARK};
    if ((!block.start && id != EVENT_THREAD) || (block.start | block.size) >> ADDRESS_BITS ||
        (id == EVENT_FORK && block.start >> 26)) {
        decoder->damaged_words++;
        return NULL;
    }
    uint64_t third = words[2] & ~WORD_MARK;
    decoder_tell_time(decoder);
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
        if (block.size == WHOLE_MAPPING)
            block.size = space_mapping_size(space, block.start);
        return take_unmap(decoder, thread, block, page_end(block), third);
    case EVENT_WIDEN:
        space_widen(space, block.start, block.size);
        return NULL;
    case EVENT_BREAK:
        return take_break(decoder, thread, block.start, block.size, third);
    case EVENT_THREAD:
        decoder_flush(decoder, thread);
        space->thread_count++;
        sharing_forget(&space->sharing, block.start >> decoder->line_shift,
                       (block.start + block.size) >> decoder->line_shift);
        return NULL;
    case EVENT_THREAD_LOCALS:
        return take_thread_locals(decoder, thread, block.start, block.size);
    case EVENT_FORK:
        return decoder_fork(decoder, space, (uint32_t)block.start);
    case EVENT_MAP:
        block.slack = (uint16_t)(page_end(block) - block.start - block.size);
        return take_new(decoder, thread, OBJECT_MMAP, block, third);
    case EVENT_ALLOCATE:
        return take_new(decoder, thread, OBJECT_HEAP, block, third);
    case EVENT_POOL_ALLOCATE:
        return take_new(decoder, thread, OBJECT_POOL, block, third);
    default:
        return NULL;
    }
}
