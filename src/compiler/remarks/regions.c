#include "compiler/remarks/regions.h"

#include "bridge/loops.h"
#include "compiler/remarks/loop_keys.h"

#include <llvm-c/DebugInfo.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HASH(...)                                                                                  \
    (XXH3_64bits((const uint64_t[]){__VA_ARGS__}, sizeof(const uint64_t[]){__VA_ARGS__}) | 1)

struct region {
    uint64_t subject; // the same in each function in which one pass has remarked on one place
    uint64_t key;
    uint32_t function; // its row, if the function still has code
    uint32_t last_row; // among the unit's region blocks
    // Its code is there, though that may belong to another region.
    bool is_met, is_met_by_latch;
};

// The regions that one key leads to are a list of these.
struct entry {
    uint32_t region, next;
};

struct finder {
    struct description *description;
    struct unit *unit;
    ARRAY(struct region) regions; // from 1
    ARRAY(struct entry) entries;  // from 1
    struct map by_identity;
    struct map lists;     // by a loop's key or a line's
    index_array found;    // the regions of the code at hand
    ARRAY(uint64_t) keys; // of that code, for the innermost function first
};

static void finder_free(struct finder *finder) {
    array_free(&finder->regions);
    array_free(&finder->entries);
    map_free(&finder->by_identity);
    map_free(&finder->lists);
    array_free(&finder->found);
    array_free(&finder->keys);
}

static llscope_error *add_entry(struct finder *finder, uint64_t key, uint32_t region) {
    TRY(PUSH(finder->entries, {region, (uint32_t)map_get(&finder->lists, key)}));
    return map_put(&finder->lists, key, finder->entries.count - 1);
}

static llscope_error *add_region(struct finder *finder, struct unit_remark *remark, uint64_t key,
                                 uint64_t subject) {
    const struct unit *unit = finder->unit;
    uint64_t identity = HASH(key, subject, remark->function);
    remark->region = (uint32_t)map_get(&finder->by_identity, identity);
    if (remark->region)
        return NULL;
    uint32_t row = (uint32_t)map_get(&unit->function_by_symbol, remark->function + 1UL);
    bool has_code = unit->functions.items[row].flags & FUNCTION_DEFINED;
    remark->region = finder->regions.count;
    TRY(PUSH(finder->regions, {subject, key, has_code ? row : 0}));
    TRY(add_entry(finder, key, remark->region));
    return map_put(&finder->by_identity, identity, remark->region);
}

static bool is_among(const struct finder *finder, uint32_t count, uint64_t subject) {
    for (uint32_t i = 0; i < count; i++)
        if (finder->regions.items[finder->found.items[i]].subject == subject)
            return true;
    return false;
}

// Copies that a pass makes of a function have its name in debug info, and differ only by symbol.
static llscope_error *find_regions(struct finder *finder, uint32_t holder, uint32_t keys_a_frame) {
    finder->found.count = 0;
    for (uint32_t i = finder->keys.count; i--;) {
        uint32_t outer = finder->found.count;
        bool is_own_frame = i + keys_a_frame >= finder->keys.count;
        uint64_t key = finder->keys.items[i];
        for (uint32_t at = key ? (uint32_t)map_get(&finder->lists, key) : 0; at;
             at = finder->entries.items[at].next) {
            struct region *region = &finder->regions.items[finder->entries.items[at].region];
            region->is_met = true;
            if ((!is_own_frame || !region->function || region->function == holder) &&
                !is_among(finder, outer, region->subject))
                TRY(PUSH(finder->found, finder->entries.items[at].region));
        }
    }
    return NULL;
}

// Blocks come in order, so only a region's last row can be for the same one.
static struct unit_region_block *row_for(struct finder *finder, uint32_t number, uint32_t block) {
    struct region *region = &finder->regions.items[number];
    if (finder->unit->region_blocks.items[region->last_row].block != block)
        region->last_row = UNIT_ADD(finder->unit, region_blocks, {number, block});
    return &finder->unit->region_blocks.items[region->last_row];
}

static llscope_error *list_loop_keys(struct finder *finder, LLVMMetadataRef place, bool is_latch) {
    finder->keys.count = 0;
    for (uint64_t key = 0; place; place = LLVMDILocationGetInlinedAt(place)) {
        key = loop_key_add_frame(key, place);
        TRY(PUSH(finder->keys, is_latch ? HASH(key) : key));
    }
    return NULL;
}

static llscope_error *add_block(struct finder *finder, uint32_t row, uint32_t size) {
    TRY(find_regions(finder, finder->unit->blocks.items[row].function, 1));
    FOR_EACH (number, finder->found)
        row_for(finder, *number, row)->instructions = size;
    return NULL;
}

static llscope_error *add_to_loop(struct finder *finder, const bridge_loops *loops,
                                  LLVMBasicBlockRef header, uint32_t row, uint32_t size) {
    LLVMMetadataRef start = bridge_loop_stated_start(loops, header);
    TRY(list_loop_keys(finder, start, false));
    if (start)
        return add_block(finder, row, size);
    uint64_t mark = loop_marked_key(header);
    TRY(PUSH(finder->keys, mark));
    TRY(add_block(finder, row, size));
    TRY(list_loop_keys(finder, bridge_loop_latch_place(loops, header), true));
    TRY(add_block(finder, row, size));
    // The old loop has the mark, and runs only the last few turns.
    FOR_EACH (number, finder->found)
        finder->regions.items[*number].is_met_by_latch |=
            finder->regions.items[*number].key != mark;
    return NULL;
}

static llscope_error *add_to_loops(struct finder *finder, const bridge_loops *loops, uint32_t row) {
    LLVMBasicBlockRef block = finder->description->blocks.items[row];
    uint32_t size = 0;
    FOR_INSTRUCTIONS (instruction, block)
        size++;
    for (LLVMBasicBlockRef header = bridge_loop_of(loops, block); header;
         header = bridge_loop_parent(loops, header))
        TRY(add_to_loop(finder, loops, header, row, size));
    return NULL;
}

static llscope_error *find_loops(struct finder *finder) {
    bridge_loops *loops = NULL;
    llscope_error *error = NULL;
    FOR_ROWS (block, finder->unit->blocks) {
        uint32_t row = ROW_OF(block, finder->unit->blocks);
        if (!block->index) {
            bridge_loops_destroy(loops);
            loops = bridge_loops_create(
                LLVMGetBasicBlockParent(finder->description->blocks.items[row]));
        }
        error = error ? error : add_to_loops(finder, loops, row);
    }
    bridge_loops_destroy(loops);
    return error;
}

// Each frame has two keys: code from a system header also counts for the user's line around it.
static llscope_error *list_line_keys(struct finder *finder, uint32_t row) {
    const struct unit_location *locations = finder->unit->locations.items;
    const struct unit_location *own = &locations[row];
    const struct unit_location *users = NULL;
    finder->keys.count = 0;
    for (; row; row = locations[row].inlined_at) {
        const struct unit_location *frame = &locations[row];
        users = users || frame->system ? users : frame;
        TRY(PUSH(finder->keys, HASH(frame->function, own->file, own->line)));
        TRY(PUSH(finder->keys,
                 users && users != own ? HASH(frame->function, users->file, users->line) : 0));
    }
    return NULL;
}

static llscope_error *find_lines(struct finder *finder) {
    const struct unit *unit = finder->unit;
    finder->found.count = 0;
    FOR_ROWS (instruction, unit->instructions) {
        if (instruction->location != instruction[-1].location ||
            instruction->block != instruction[-1].block) {
            TRY(list_line_keys(finder, instruction->location));
            TRY(find_regions(finder, unit->blocks.items[instruction->block].function, 2));
        }
        FOR_EACH (number, finder->found)
            row_for(finder, *number, instruction->block)->instructions++;
    }
    return NULL;
}

static llscope_error *add_loop_regions(struct finder *finder, const origin_list *origins) {
    FOR_ROWS (remark, finder->unit->remarks) {
        const struct remark_origin *origin = &origins->items[ROW_OF(remark, finder->unit->remarks)];
        if (!origin->loop || remark->is_outdated)
            continue;
        TRY(add_region(finder, remark, origin->loop, remark->pass));
        TRY(origin->latch ? add_entry(finder, HASH(origin->latch), remark->region) : NULL);
    }
    return NULL;
}

// A loop that is gone has only its line. Of one that was split, a part would be a wrong answer.
static llscope_error *add_line_regions(struct finder *finder, const origin_list *origins) {
    SCOPED_MAP struct map lost = {0};
    FOR_ROWS (remark, finder->unit->remarks)
        if (origins->items[ROW_OF(remark, finder->unit->remarks)].needs_latch &&
            !finder->regions.items[remark->region].is_met_by_latch && remark->region)
            TRY(map_put(&lost, remark->region, true));
    FOR_ROWS (remark, finder->unit->remarks) {
        const struct remark_origin *origin = &origins->items[ROW_OF(remark, finder->unit->remarks)];
        bool is_lost = remark->region ? map_get(&lost, remark->region) : origin->needs_latch;
        if (finder->regions.items[remark->region].is_met && !is_lost)
            continue;
        remark->region = 0;
        if (remark->user_line && !is_lost && !remark->is_outdated)
            TRY(add_region(finder, remark,
                           HASH(origin->scope, remark->user_file, remark->user_line),
                           HASH(remark->pass, remark->file, remark->line, remark->column)));
    }
    return NULL;
}

llscope_error *regions_find(struct description *description, const origin_list *origins) {
    SCOPED(finder_free) struct finder finder = {description, description->unit};
    TRY(EXTEND(finder.regions, 1));
    TRY(EXTEND(finder.entries, 1));
    TRY(add_loop_regions(&finder, origins));
    TRY(find_loops(&finder));
    TRY(add_line_regions(&finder, origins));
    TRY(find_lines(&finder));
    return unit_check(finder.unit);
}
