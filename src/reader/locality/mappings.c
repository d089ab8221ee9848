// Mappings. Unmapping may cut one into pieces, and it is one allocation until the last has gone.
#include "reader/locality/accounts.h"

// Those that were asked for, which leaves out the rest of the last page.
static uint64_t bytes_of(struct mapped_piece piece) {
    uint64_t end = MIN_OF(piece.end, piece.whole.start + piece.whole.size);
    return end > piece.start ? end - piece.start : 0;
}

static bool piece_was_read(struct address_space *space, struct mapped_piece piece) {
    return was_read(
        space, (struct live_block){piece.start, piece.end - piece.start, .read = piece.whole.read});
}

static struct mapped_piece *other_piece(struct address_space *space, struct mapped_piece piece) {
    for (uint32_t i = piece.is_cut ? space->mappings.count : 0; i--;)
        if (space->mappings.items[i].number == piece.number)
            return &space->mappings.items[i];
    return NULL;
}

// The piece is not in the list.
static void count_gone(struct address_space *space, struct mapped_piece piece, bool moved) {
    if (piece.whole.inherited)
        return;
    struct mapped_piece *rest = other_piece(space, piece);
    bool read = moved || piece_was_read(space, piece);
    change_live(space, piece.whole, rest ? 0 : UINT64_MAX, -bytes_of(piece));
    if (rest)
        rest->whole.read |= read;
    else if (!read)
        count_unread(space, piece.whole, true);
}

static llscope_error *keep_part(struct address_space *space, struct mapped_piece piece,
                                uint64_t start, uint64_t end) {
    return start < end ? PUSH(space->mappings, {piece.whole, start, end, piece.number, true})
                       : NULL;
}

llscope_error *space_unmap(struct address_space *space, uint64_t start, uint64_t end, bool moved) {
    pools_free_in(space, start, end);
    for (uint32_t i = space->mappings.count; i--;) {
        struct mapped_piece old = space->mappings.items[i];
        if (old.end <= start || old.start >= end)
            continue;
        space->mappings.items[i] = space->mappings.items[--space->mappings.count];
        TRY(keep_part(space, old, old.start, start));
        TRY(keep_part(space, old, end, old.end));
        count_gone(space,
                   (struct mapped_piece){old.whole, MAX_OF(old.start, start), MIN_OF(old.end, end),
                                         old.number,
                                         old.is_cut || old.start < start || old.end > end},
                   moved);
    }
    space_own(space, start, end, 0);
    return NULL;
}

llscope_error *space_map(struct address_space *space, struct live_block block) {
    uint64_t end = block.start + block.size + block.slack;
    TRY(space_unmap(space, block.start, end, false));
    space_own(space, block.start, end, block.object << OWNER_SHIFT);
    count_live(space, block, true);
    return PUSH(space->mappings, {block, block.start, end, ++space->last_mapping});
}

uint64_t space_mapping_size(const struct address_space *space, uint64_t start) {
    FOR_EACH (piece, space->mappings)
        if (piece->whole.start == start)
            return piece->whole.size;
    return 0;
}

void mappings_count_unread(struct address_space *space, bool ended) {
    SCOPED_MAP struct map settled = {0}; // the mappings that were read, or have been counted
    FOR_EACH (piece, space->mappings)
        if (!piece->whole.inherited && piece_was_read(space, *piece))
            space->failed |= !!map_put(&settled, piece->number, true);
    FOR_EACH (piece, space->mappings) {
        if (piece->whole.inherited || map_get(&settled, piece->number))
            continue;
        count_unread(space, piece->whole, ended);
        space->failed |= !!map_put(&settled, piece->number, true);
    }
}
