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
    uint32_t function; // its row, if the function still has code
    uint32_t next;     // with the same loop or line
    uint32_t last_row; // among the unit's region blocks
    bool is_met;       // its code is there, though it may belong to another region
};

struct finder {
    struct description *description;
    struct unit *unit;
    ARRAY(struct region) regions; // from 1
    struct map by_identity;
    struct map lists;   // by a loop's key or a line's, to the first of its regions
    index_array found;  // the regions of the code at hand
    ARRAY(uint64_t) keys; // of that code, for the innermost function first
};

static void finder_free(struct finder *finder) {
    array_free(&finder->regions);
    map_free(&finder->by_identity);
    map_free(&finder->lists);
    array_free(&finder->found);
    array_free(&finder->keys);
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
    TRY(PUSH(finder->regions, {subject, has_code ? row : 0, (uint32_t)map_get(&finder->lists, key)}));
    TRY(map_put(&finder->lists, key, remark->region));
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
             at = finder->regions.items[at].next) {
            struct region *region = &finder->regions.items[at];
            region->is_met = true;
            if ((!is_own_frame || !region->function || region->function == holder) &&
                !is_among(finder, outer, region->subject))
                TRY(PUSH(finder->found, at));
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

static llscope_error *list_loop_keys(struct finder *finder, const bridge_loops *loops,
                                     LLVMBasicBlockRef header) {
    finder->keys.count = 0;
    uint64_t key = 0;
    for (LLVMMetadataRef frame = bridge_loop_stated_start(loops, header); frame;
         frame = LLVMDILocationGetInlinedAt(frame))
        TRY(PUSH(finder->keys, key = loop_key_add_frame(key, frame)));
    return key ? NULL : PUSH(finder->keys, loop_marked_key(header));
}

static llscope_error *add_to_loops(struct finder *finder, const bridge_loops *loops, uint32_t row) {
    LLVMBasicBlockRef block = finder->description->blocks.items[row];
    uint32_t size = 0;
    FOR_INSTRUCTIONS (instruction, block)
        size++;
    for (LLVMBasicBlockRef header = bridge_loop_of(loops, block); header;
         header = bridge_loop_parent(loops, header)) {
        TRY(list_loop_keys(finder, loops, header));
        TRY(find_regions(finder, finder->unit->blocks.items[row].function, 1));
        FOR_EACH (number, finder->found)
            row_for(finder, *number, row)->instructions = size;
    }
    return NULL;
}

static llscope_error *find_loops(struct finder *finder) {
    bridge_loops *loops = NULL;
    llscope_error *error = NULL;
    FOR_ROWS (block, finder->unit->blocks) {
        uint32_t row = ROW_OF(block, finder->unit->blocks);
        if (!block->index) {
            bridge_loops_destroy(loops);
            loops = bridge_loops_create(LLVMGetBasicBlockParent(finder->description->blocks.items[row]));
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

llscope_error *regions_find(struct description *description, const origin_list *origins) {
    struct unit *unit = description->unit;
    SCOPED(finder_free) struct finder finder = {description, unit};
    TRY(EXTEND(finder.regions, 1));
    FOR_ROWS (remark, unit->remarks) {
        const struct remark_origin *origin = &origins->items[ROW_OF(remark, unit->remarks)];
        if (origin->loop && !origin->is_loop_lost && !remark->is_outdated)
            TRY(add_region(&finder, remark, origin->loop, remark->pass));
    }
    TRY(find_loops(&finder));
    FOR_ROWS (remark, unit->remarks) {
        const struct remark_origin *origin = &origins->items[ROW_OF(remark, unit->remarks)];
        if (finder.regions.items[remark->region].is_met)
            continue;
        remark->region = 0;
        if (remark->user_line && !origin->is_loop_lost && !remark->is_outdated)
            TRY(add_region(&finder, remark, HASH(origin->scope, remark->user_file, remark->user_line),
                           HASH(remark->pass, remark->file, remark->line, remark->column)));
    }
    TRY(find_lines(&finder));
    return unit_check(unit);
}
