#include "runtime/jit_code.h"

#include "runtime/recorder.h"
#include "runtime/rule_cache.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

// Each granule of addresses has a list of the code in it, under a tree that only grows. Granules
// that differ only above the tree's bits share a list.
enum { GRANULE_BITS = 14, LEVEL_BITS = 11, LEVELS = 3, FAN = 1 << LEVEL_BITS };
// Code whose parts lie further apart than this is on one list that every search goes through.
enum { MOST_GRANULES = 4096 };

struct link {
    struct link *_Atomic next;
    struct jit_code *code;
};

struct node {
    void *_Atomic children[FAN];
};

enum index_state { UNINDEXED, INDEXING, INDEXED };

struct jit_code {
    struct jit_layout layout;
    _Atomic enum index_state state;
    size_t count, link_count;
    struct fde_range *functions; // by address, once indexed
    struct link links[];
};

_Atomic uint64_t jit_code_epoch, jit_code_removals;
bool jit_code_has_derived;

static struct node root;
static struct link *_Atomic scattered;
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
// Searches count themselves on the current side. A removal changes sides and waits for the old one,
// so that new searches cannot keep it waiting.
static _Atomic uint32_t side, searches[2];

static struct link *_Atomic *list_of(uintptr_t granule, bool make) {
    struct node *node = &root;
    for (unsigned level = LEVELS - 1; node && level; level--) {
        void *_Atomic *child = &node->children[(granule >> level * LEVEL_BITS) % FAN];
        if (make && !*child)
            *child = calloc(1, sizeof *node);
        node = *child;
    }
    return node ? (struct link * _Atomic *)&node->children[granule % FAN] : NULL;
}

static size_t granules_of(struct jit_layout layout) {
    return (layout.end >> GRANULE_BITS) - (layout.start >> GRANULE_BITS) + 1;
}

static struct link *_Atomic *nth_list(const struct jit_code *code, size_t n) {
    struct link *_Atomic *list = granules_of(code->layout) <= MOST_GRANULES
                                     ? list_of((code->layout.start >> GRANULE_BITS) + n, true)
                                     : NULL;
    return list ? list : &scattered;
}

static const uint8_t *first_entry(const struct jit_layout *layout) {
    return layout->eh_frame.bytes + layout->skipped;
}

struct jit_code *jit_code_add(struct jit_layout layout, uint64_t *epoch) {
    struct fde_range range;
    size_t count = 0;
    for (const uint8_t *at = first_entry(&layout); cfi_next_fde(layout.eh_frame, &at, &range);)
        count++;
    size_t links = (!count && !layout.derived) || layout.end < layout.start ? 0
                   : granules_of(layout) > MOST_GRANULES                    ? 1
                                                                            : granules_of(layout);
    struct jit_code *code =
        malloc(sizeof *code + links * sizeof *code->links + count * sizeof range);
    if (!code)
        return NULL;
    *code = (struct jit_code){layout, UNINDEXED, count, links, (void *)&code->links[links]};
    pthread_mutex_lock(&writing);
    for (size_t i = 0; i < links; i++) {
        struct link *_Atomic *list = nth_list(code, i);
        code->links[i] = (struct link){*list, code};
        *list = &code->links[i];
    }
    jit_code_has_derived |= layout.derived != NULL;
    *epoch = ++jit_code_epoch;
    pthread_mutex_unlock(&writing);
    return code;
}

static bool unlink_from(struct link *_Atomic *list, const struct link *link) {
    while (*list && *list != link)
        list = &(*list)->next;
    if (!*list)
        return false;
    *list = link->next;
    return true;
}

uint64_t jit_code_remove(struct jit_code *code) {
    pthread_mutex_lock(&writing);
    for (size_t i = 0; i < code->link_count; i++)
        if (!unlink_from(nth_list(code, i), &code->links[i]))
            unlink_from(&scattered, &code->links[i]);
    // Twice, because a search may have read the side just before an earlier change.
    for (int round = 0; round < 2; round++)
        for (uint32_t old = side++ % 2; searches[old];)
            sched_yield();
    rule_cache_forget(code->layout.start, code->layout.end);
    jit_code_removals++;
    uint64_t epoch = ++jit_code_epoch;
    pthread_mutex_unlock(&writing);
    free(code);
    return epoch;
}

// Shell's sort, since qsort may allocate.
static void sort_ranges(struct fde_range *ranges, size_t count) {
    for (size_t gap = count; gap > 1;) {
        gap = gap < 5 ? 1 : (5 * gap - 1) / 11;
        for (size_t i = gap; i < count; i++) {
            struct fde_range held = ranges[i];
            size_t at = i;
            for (; at >= gap && ranges[at - gap].start > held.start; at -= gap)
                ranges[at] = ranges[at - gap];
            ranges[at] = held;
        }
    }
}

// An entry that is not relocated yet has an address within the table itself.
static bool make_index(struct jit_code *code) {
    struct cfi_span table = code->layout.eh_frame;
    size_t count = 0;
    struct fde_range range;
    for (const uint8_t *at = first_entry(&code->layout);
         count < code->count && cfi_next_fde(table, &at, &range);) {
        if (range.start - (uintptr_t)table.bytes < table.size)
            return false;
        code->functions[count++] = range;
    }
    sort_ranges(code->functions, count);
    return count == code->count;
}

static const uint8_t *find_fde(struct jit_code *code, uintptr_t address) {
    enum index_state state = UNINDEXED;
    if (atomic_compare_exchange_strong(&code->state, &state, INDEXING))
        code->state = state = make_index(code) ? INDEXED : UNINDEXED;
    struct fde_range range;
    for (const uint8_t *at = first_entry(&code->layout);
         state != INDEXED && cfi_next_fde(code->layout.eh_frame, &at, &range);)
        if (address >= range.start && address < range.end)
            return range.fde;
    for (size_t low = 0, high = state == INDEXED ? code->count : 0; low < high;) {
        const struct fde_range *middle = &code->functions[(low + high) / 2];
        if (address < middle->start)
            high = (low + high) / 2;
        else if (address >= middle->end)
            low = (low + high) / 2 + 1;
        else
            return middle->fde;
    }
    return NULL;
}

// `*newest` becomes the latest code around the address that has derived rules. An older one may be
// gone, since not every JIT says when it removes code.
static bool search(struct link *_Atomic *list, uintptr_t address, struct frame_rule *rule,
                   const _Atomic uint64_t **newest) {
    for (const struct link *link = list ? *list : NULL; link; link = link->next) {
        const struct jit_layout *layout = &link->code->layout;
        if (address < layout->start || address >= layout->end)
            continue;
        if (layout->derived)
            *newest = *newest ? *newest : layout->derived;
        else if (cfi_rule_at(layout->eh_frame, find_fde(link->code, address), address, rule))
            return true;
    }
    return false;
}

static bool find_derived(const _Atomic uint64_t *word, uintptr_t address, struct frame_rule *rule) {
    const struct derived_rules *table = word && *word ? arena_at(recorder_arena, *word) : NULL;
    size_t low = 0;
    for (size_t high = table ? table->count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        if (table->rules[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if (!low || table->rules[low - 1].base == DERIVED_NO_RULE)
        return false;
    struct derived_rule found = table->rules[low - 1];
    *rule = (struct frame_rule){
        .cfa = {RULE_IS_REGISTER, found.base == DERIVED_FROM_FP ? DWARF_FP : DWARF_SP},
        .cfa_offset = found.cfa_bytes};
    for (size_t number = 0; number < DWARF_REGISTERS; number++)
        rule->registers[number].kind = number == DWARF_SP ? RULE_UNSPECIFIED : RULE_UNKNOWN;
    rule->registers[DWARF_PC] = found.pc_bytes
                                    ? (struct value_rule){RULE_AT_CFA, .offset = -found.pc_bytes}
                                    : (struct value_rule){RULE_IS_REGISTER, DWARF_RETURN};
    if (found.fp_bytes != DERIVED_FP_LOST)
        rule->registers[DWARF_FP] = (struct value_rule){found.fp_bytes ? RULE_AT_CFA : RULE_SAME,
                                                        .offset = -found.fp_bytes};
    return true;
}

bool jit_code_with_rule(uintptr_t address, void (*use)(void *, const struct frame_rule *),
                        void *user) {
    _Atomic uint32_t *counted = &searches[side % 2];
    ++*counted;
    struct frame_rule rule;
    const _Atomic uint64_t *derived = NULL;
    bool found = search(list_of(address >> GRANULE_BITS, false), address, &rule, &derived) ||
                 search(&scattered, address, &rule, &derived) ||
                 find_derived(derived, address, &rule);
    if (found) {
        rule_cache_add(address, &rule);
        use(user, &rule);
    }
    --*counted;
    return found;
}

// Only the forking thread goes on in the child, and it is neither searching nor writing.
static void reset_in_child(void) {
    writing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    searches[0] = searches[1] = 0;
}

__attribute__((constructor)) static void prepare_for_forks(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
}
