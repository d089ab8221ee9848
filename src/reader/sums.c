#include "reader/sums.h"

#include "binary/unit_code.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void summed_edges_free(struct summed_edges *edges) {
    array_free(&edges->list);
    map_free(&edges->by_hash);
}

void sums_free(struct removed_sums *sums) {
    names_free(&sums->symbols);
    map_free(&sums->by_symbol);
    array_free(&sums->functions);
    summed_edges_free(&sums->edges);
    map_free(&sums->passes);
    decoders_free(&sums->decoders);
}

// A host's functions have room of their own, so that short-lived names do not crowd them out.
static llscope_error *admit_name(struct removed_sums *sums, const char *symbol, bool is_external,
                                 name_id *name) {
    if ((*name = names_find(&sums->symbols, symbol)))
        return NULL;
    bool has_room = *symbol && sums->name_counts[is_external] < MOST_SUMMED_NAMES;
    sums->name_counts[is_external] += has_room;
    *name = names_intern(&sums->symbols, has_room ? symbol : SUMS_OTHERS);
    return text_check(&sums->symbols.text);
}

llscope_error *sums_find(struct removed_sums *sums, const char *symbol, bool is_external,
                         uint32_t *row) {
    name_id name = 0;
    TRY(admit_name(sums, symbol, is_external, &name));
    uint64_t key = 2UL * name + is_external;
    if ((*row = (uint32_t)map_get(&sums->by_symbol, key)))
        return NULL;
    TRY(PUSH(sums->functions, {name, is_external}));
    *row = sums->functions.count;
    return map_put(&sums->by_symbol, key, *row);
}

static uint64_t edge_key(const struct summed_edge *edge) {
    return XXH3_64bits(edge, offsetof(struct summed_edge, count)) | 1;
}

llscope_error *sums_add_edge(struct removed_sums *sums, struct summed_edges *edges,
                             struct summed_edge edge) {
    uint64_t index = map_get(&edges->by_hash, edge_key(&edge));
    // The pairs of names could be far more than the names. The callee's calls stay exact.
    if (!index && edges->list.count >= MOST_SUMMED_EDGES && !edge.from.unit && edge.from.row) {
        TRY(sums_find(sums, SUMS_OTHERS, false, &edge.from.row));
        index = map_get(&edges->by_hash, edge_key(&edge));
    }
    if (index) {
        edges->list.items[index - 1].count += edge.count;
        return NULL;
    }
    TRY(PUSH(edges->list, edge));
    return map_put(&edges->by_hash, edge_key(&edge), edges->list.count);
}

static llscope_error *add_frame(struct removed_sums *sums, const struct unit *unit,
                                const struct unit_frame *layout, struct walked_unit *walked) {
    const struct unit_function *function = &unit->functions.items[layout->function];
    const struct procedure *procedure = NULL;
    uint32_t row = 0;
    TRY(walked_unit_procedure(walked, layout, &procedure));
    TRY(sums_find(sums, unit_name(unit, function->symbol), false, &row));
    struct summed_function *sum = &sums->functions.items[row - 1];
    uint64_t bytes = frame_bytes_of(walked->procedures.file, procedure, layout);
    bool dynamic = sum->layout.dynamic || (procedure ? procedure->grows : layout->dynamic);
    if (!sum->has_frame || bytes > sum->frame_bytes) {
        sum->layout = *layout;
        sum->frame_bytes = bytes;
    }
    sum->layout.dynamic = dynamic;
    sum->has_frame = true;
    return NULL;
}

llscope_error *sums_add_functions(struct removed_sums *sums, const struct unit *unit) {
    sums->modules++;
    FOR_ROWS (function, unit->functions) {
        uint32_t row = 0;
        if (!(function->flags & FUNCTION_DEFINED) || function->alias_of)
            continue;
        TRY(sums_find(sums, unit_name(unit, function->symbol), false, &row));
        sums->functions.items[row - 1].lacks_probes |= !!(unit->header.flags & UNIT_WITHOUT_PROBES);
    }
    SCOPED(walked_unit_close) struct walked_unit walked = {0};
    TRY(walked_unit_open(&walked, unit, &sums->decoders));
    FOR_ROWS (layout, unit->frames)
        TRY(add_frame(sums, unit, layout, &walked));
    return NULL;
}

// Turns a name of the unit's into one of the times'. `known` has those that were turned before.
static llscope_error *translate(struct removed_sums *sums, const struct unit *unit,
                                struct map *known, bool is_function, name_id *name) {
    uint64_t *slot = *name ? map_slot(known, 2UL * *name + is_function) : &(uint64_t){0};
    if (!slot)
        return error_no_memory();
    if (*name && !*slot) {
        name_id admitted = 0;
        TRY(is_function ? admit_name(sums, unit_name(unit, *name), false, &admitted) : NULL);
        *slot = names_intern(&sums->times->names, is_function ? names_get(&sums->symbols, admitted)
                                                              : unit_name(unit, *name));
    }
    *name = (name_id)*slot;
    return NULL;
}

static llscope_error *add_pass(struct removed_sums *sums, const struct unit *unit,
                               struct map *known, struct unit_pass pass) {
    struct unit *times = sums->times;
    TRY(translate(sums, unit, known, true, &pass.function));
    TRY(translate(sums, unit, known, false, &pass.name));
    uint32_t identity[] = {pass.name, pass.function, pass.phase};
    uint64_t key = XXH3_64bits(identity, sizeof identity) | 1;
    uint64_t row = map_get(&sums->passes, key);
    if (row) {
        unit_pass_add(&times->passes.items[row], &pass);
        return NULL;
    }
    TRY(PUSH(times->passes, pass));
    return map_put(&sums->passes, key, times->passes.count - 1);
}

llscope_error *sums_add_times(struct removed_sums *sums, const struct unit *unit) {
    struct unit_header *header = &sums->times->header;
    header->optimize_ns += unit->header.optimize_ns;
    header->codegen_ns += unit->header.codegen_ns;
    header->host_ns += unit->header.host_ns;
    header->waited_ns += unit->header.waited_ns;
    header->flags |= unit->header.flags & (UNIT_FRAMES_INSTRUMENTED | UNIT_CODEGEN_UNTIMED |
                                           UNIT_OPTNONE_SKIPPED | UNIT_SANITIZED);
    SCOPED_MAP struct map known = {0};
    FOR_ROWS (pass, unit->passes)
        TRY(pass->name ? add_pass(sums, unit, &known, *pass) : NULL);
    return unit_check(sums->times);
}
