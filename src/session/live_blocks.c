// Block counts, without building a profile.
#include "session/session.h"

// Its text is copied, since code may be removed while the host is called back.
struct counted_block {
    name_id symbol, file, label;
    llscope_place place;
    llscope_block block;
    uint64_t count;
};

struct block_census {
    ARRAY(struct counted_block) blocks;
    struct names names;
    struct map counts;    // by unit and block; without a unit, by the row of a summed function
    struct map addresses; // by unit and function
};

static void block_census_free(struct block_census *census) {
    array_free(&census->blocks);
    names_free(&census->names);
    map_free(&census->counts);
    map_free(&census->addresses);
}

static llscope_error *sum_threads(const struct recording *recording, struct map *counts) {
    FOR_EACH (thread, recording->threads) {
        FOR_EACH (count, (*thread)->counts) {
            uint32_t block = recording_use(recording, count->unit, count->counter).block;
            TRY(block ? map_add(counts, PAIR_KEY(count->unit, block), count->value) : NULL);
        }
    }
    FOR_EACH (edge, recording->sums.edges.list)
        if (edge->kind == SUMMED_INSTRUCTIONS)
            TRY(map_add(counts, edge->to.row, edge->count));
    return NULL;
}

static llscope_error *find_addresses(const struct recording *recording,
                                     const struct tracked_unit *tracked, struct map *addresses) {
    FOR_EACH (image, tracked->objects) {
        FOR_EACH (symbol, (*image)->symbols) {
            uint32_t row = linkage_function_in(recording, *image, symbol->address).row;
            TRY(row ? map_put(addresses, PAIR_KEY((*image)->unit, row), symbol->address) : NULL);
        }
    }
    return NULL;
}

static llscope_error *add_block(struct block_census *census, const struct unit *unit,
                                const struct unit_instruction *first,
                                const struct unit_instruction *end) {
    uint64_t count = map_get(&census->counts, PAIR_KEY(unit->header.number, first->block));
    if (!count)
        return NULL;
    const struct unit_block *block = &unit->blocks.items[first->block];
    const struct unit_instruction *shown = first;
    while (shown + 1 < end && !unit->locations.items[shown->location].line)
        shown++;
    const struct unit_location *location = &unit->locations.items[shown->location];
    struct names *names = &census->names;
    return PUSH(
        census->blocks,
        {names_intern(names, unit_name(unit, unit->functions.items[block->function].symbol)),
         names_intern(names, unit_name(unit, unit_file_spelling(unit, location->file))),
         names_intern(names, unit_name(unit, block->label)),
         {sizeof(llscope_place), .line = location->line, .column = location->column,
          .block = block->index, .instruction = location->line ? shown->index : 0},
         {sizeof(llscope_block), .instructions = (uint32_t)(end - first),
          .function = map_get(&census->addresses, PAIR_KEY(unit->header.number, block->function))},
         count});
}

static llscope_error *add_unit(struct block_census *census, const struct unit *unit) {
    const struct unit_instruction *first = unit->instructions.items + 1;
    FOR_ROWS (instruction, unit->instructions) {
        if (instruction != &LAST(unit->instructions) && instruction[1].block == instruction->block)
            continue;
        TRY(add_block(census, unit, first, instruction + 1));
        first = instruction + 1;
    }
    return NULL;
}

static llscope_error *take_census(llscope_session *session, struct block_census *census) {
    struct recording *recording = NULL;
    TRY(reader_take_counts(session->reader, &recording));
    TRY(sum_threads(recording, &census->counts));
    FOR_TRACKED(tracked, recording)
    TRY(find_addresses(recording, tracked, &census->addresses));
    FOR_EACH (unit, recording->units)
        TRY(*unit ? add_unit(census, *unit) : NULL);
    for (uint32_t row = 1; row <= recording->sums.functions.count; row++)
        if (map_get(&census->counts, row))
            TRY(PUSH(census->blocks,
                     {names_intern(&census->names, sums_symbol(&recording->sums, row)),
                      .place = {sizeof(llscope_place)},
                      .block = {sizeof(llscope_block), .instructions = 1, .summed = true},
                      .count = map_get(&census->counts, row)}));
    return text_check(&census->names.text);
}

static const char *text_or_null(const struct block_census *census, name_id name) {
    return name ? names_get(&census->names, name) : NULL;
}

llscope_error *llscope_session_block_counts(llscope_session *session,
                                            llscope_block_callback callback, void *user) {
    REQUIRE(session && callback && (session->settings.collect & LLSCOPE_COLLECT_BLOCKS));
    SCOPED(block_census_free) struct block_census census = {0};
    TRY(session_enter(session));
    llscope_error *error = take_census(session, &census);
    session_leave(session);
    TRY(error);
    FOR_EACH (counted, census.blocks) {
        counted->place.symbol = text_or_null(&census, counted->symbol);
        counted->place.file = text_or_null(&census, counted->file);
        counted->block.label = text_or_null(&census, counted->label);
        counted->block.place = &counted->place;
        callback(user, &counted->block, counted->count);
    }
    return NULL;
}
