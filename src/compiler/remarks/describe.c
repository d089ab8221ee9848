#include "compiler/remarks/describe.h"

#include "compiler/remarks/heard.h"
#include "compiler/remarks/loop_keys.h"
#include "compiler/remarks/regions.h"

#include <llvm-c/DebugInfo.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct unpacking {
    struct description *description;
    origin_list origins;
    uint32_t pieces;
    struct names names; // of the present piece
    const struct baggage *piece;
};

static void unpacking_free(struct unpacking *unpacking) {
    array_free(&unpacking->origins);
    names_free(&unpacking->names);
}

static name_id name_of(const struct unpacking *unpacking, name_id name) {
    return names_intern(&unpacking->description->unit->names, names_get(&unpacking->names, name));
}

static name_id path_of(const struct unpacking *unpacking, uint32_t number, name_id home) {
    const metadata_list *files = &unpacking->piece->references;
    LLVMMetadataRef file = number && number <= files->count ? files->items[number - 1] : NULL;
    if (!file || LLVMGetMetadataKind(file) != LLVMDIFileMetadataKind)
        return 0;
    const char *folder = names_get(&unpacking->names, home);
    return source_file_in(&unpacking->description->sources, file,
                          (struct slice){folder, strlen(folder)})
        .path;
}

static llscope_error *add_remark(struct unpacking *unpacking, const struct heard_remark *heard) {
    struct unit_remark remark = {
        .pass = name_of(unpacking, heard->pass),
        .name = name_of(unpacking, heard->name),
        .message = name_of(unpacking, heard->message),
        .function = name_of(unpacking, heard->function),
        .callee = name_of(unpacking, heard->callee),
        .file = path_of(unpacking, heard->place.file, heard->home),
        .line = heard->place.line,
        .column = heard->place.column,
        .user_file = path_of(unpacking, heard->user_place.file, heard->home),
        .user_line = heard->user_place.line,
        .user_column = heard->user_place.column,
        .kind = heard->kind,
        .count = heard->count,
        .is_of_loop = heard->loop || heard->needs_latch,
    };
    name_id scope = heard->scope ? name_of(unpacking, heard->scope) : remark.function;
    TRY(PUSH(unpacking->origins,
             {heard->loop, heard->latch, scope, unpacking->pieces, heard->needs_latch != 0}));
    return PUSH(unpacking->description->unit->remarks, remark);
}

static llscope_error *add_piece(void *user, const struct baggage *piece) {
    struct unpacking *unpacking = user;
    struct heard_remark heard;
    uint32_t count = 0;
    memcpy(&count, piece->bytes.bytes, MIN_OF(sizeof count, piece->bytes.length));
    size_t names_start = sizeof count + count * sizeof heard;
    names_free(&unpacking->names);
    if (names_start > piece->bytes.length ||
        !names_load(&unpacking->names, piece->bytes.bytes + names_start,
                    piece->bytes.length - names_start))
        return unpacking->names.text.failed
                   ? error_no_memory()
                   : error_new(LLSCOPE_ERROR_INPUT,
                               "its metadata " BAGGAGE_OF_REMARKS " is damaged");
    unpacking->piece = piece;
    unpacking->pieces++;
    unpacking->description->unit->header.flags |= UNIT_HAS_REMARKS;
    for (uint32_t i = 0; i < count; i++) {
        memcpy(&heard, piece->bytes.bytes + sizeof count + i * sizeof heard, sizeof heard);
        TRY(add_remark(unpacking, &heard));
    }
    return NULL;
}

// Passes and linkers add endings to the symbols of the functions that they copy or export.
static uint64_t call_key(const struct unit *unit, name_id scope, name_id callee, uint32_t line) {
    const char *symbol = unit_name(unit, callee);
    return XXH3_64bits_withSeed(symbol, strcspn(symbol, "."), PAIR_KEY(scope, line)) | 1;
}

// Each call is listed for every function that it is a part of.
static llscope_error *list_calls(const struct unit *unit, struct map *calls) {
    FOR_ROWS (site, unit->sites) {
        if (site->kind != SITE_CALL)
            continue;
        name_id callee = unit->functions.items[site->callee].symbol;
        uint32_t row = unit->instructions.items[site->instruction].location;
        uint32_t line = unit->locations.items[row].line;
        name_id holder = unit->functions.items[unit_function_of(unit, site->instruction)].symbol;
        TRY(map_put(calls, call_key(unit, holder, callee, line), true));
        for (; row; row = unit->locations.items[row].inlined_at)
            TRY(map_put(calls, call_key(unit, unit->locations.items[row].function, callee, line),
                        true));
    }
    return NULL;
}

// Calls that were merged into one have no line.
static bool call_remains(const struct unit *unit, const struct map *calls,
                         const struct unit_remark *remark, name_id scope) {
    return map_get(calls, call_key(unit, scope, remark->callee, remark->line)) ||
           map_get(calls, call_key(unit, scope, remark->callee, 0));
}

// The inliner tries a call more than once, and a linker optimises everything again.
static llscope_error *find_outdated(struct unit *unit, const origin_list *origins) {
    SCOPED_MAP struct map calls = {0};
    SCOPED_MAP struct map done_loops = {0}; // by loop and pass: the last piece that changed it
    TRY(list_calls(unit, &calls));
    FOR_ROWS (remark, unit->remarks) {
        const struct remark_origin *origin = &origins->items[ROW_OF(remark, unit->remarks)];
        if (origin->loop && remark->kind == REMARK_PASSED)
            TRY(map_put(&done_loops, origin->loop + 2UL * remark->pass, origin->piece));
    }
    FOR_ROWS (remark, unit->remarks) {
        const struct remark_origin *origin = &origins->items[ROW_OF(remark, unit->remarks)];
        if (remark->kind == REMARK_PASSED)
            continue;
        if (origin->loop)
            remark->is_outdated =
                map_get(&done_loops, origin->loop + 2UL * remark->pass) > origin->piece;
        else if (remark->callee && equal(unit_name(unit, remark->pass), "inline"))
            remark->is_outdated = !call_remains(unit, &calls, remark, origin->scope);
    }
    return NULL;
}

llscope_error *describe_remarks(struct description *description, bool with_regions) {
    if (!baggage_exists(description->module, BAGGAGE_OF_REMARKS))
        return NULL;
    SCOPED(unpacking_free) struct unpacking unpacking = {description};
    TRY(EXTEND(unpacking.origins, description->unit->remarks.count));
    TRY(baggage_take(description->module, BAGGAGE_OF_REMARKS, add_piece, &unpacking));
    TRY(unit_check(description->unit));
    TRY(find_outdated(description->unit, &unpacking.origins));
    TRY(with_regions ? regions_find(description, &unpacking.origins) : NULL);
    FOR_ROWS (block, description->blocks)
        loop_unmark(*block);
    return NULL;
}
