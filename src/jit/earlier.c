// Code that a JIT had loaded before it was attached. Its objects are gone, but the JIT has the
// names of its functions, and the process's unwinder has its tables.
#include "jit/attachment.h"

#include "base/names.h"
#include "runtime/jit_code.h"

#include <dlfcn.h>

struct fde_bases {
    void *text, *data, *function;
};
const uint8_t *find_fde(void *address, struct fde_bases *bases) __asm__("_Unwind_Find_FDE");

struct function {
    uint64_t address;
    const uint8_t *fde;
    name_id name;
};

// An object is still there while the JIT has one of its functions.
struct witness {
    uint64_t address, key;
    name_id name;
};

struct earlier_code {
    pthread_mutex_t lock;
    struct names names;
    ARRAY(struct witness) witnesses;
};

struct search {
    struct earlier_code *earlier;
    ARRAY(struct function) functions;
    llscope_error *error;
};

static void ignore_rule(void *user, const struct frame_rule *rule) {
    (void)user, (void)rule;
}

static void take_symbol(void *user, struct slice name, uint64_t address) {
    struct search *search = user;
    struct fde_bases bases = {0};
    if (search->error || _dl_find_object((void *)address, &(struct dl_find_object){0}) == 0 ||
        jit_code_with_rule(address, ignore_rule, NULL))
        return;
    const uint8_t *fde = find_fde((void *)address, &bases);
    if (fde && KEY(bases.function) == address)
        search->error =
            PUSH(search->functions,
                 {address, fde, names_add(&search->earlier->names, name.bytes, name.length)});
}

static int by_fde(const void *a, const void *b) {
    return COMPARE(KEY(((const struct function *)a)->fde), KEY(((const struct function *)b)->fde));
}

static uint32_t word_at(const uint8_t *at) {
    uint32_t word = 0;
    memcpy(&word, at, sizeof word);
    return word;
}

// An entry has its length and then the distance back to its CIE, and a length of 0 ends the table.
static struct cfi_span table_around(const uint8_t *fde) {
    const uint8_t *start = fde;
    const uint8_t *end = fde;
    for (; word_at(end); end += sizeof(uint32_t) + word_at(end)) {
        const uint8_t *distance = end + sizeof(uint32_t);
        start = MIN_OF(start, distance - word_at(distance));
    }
    return (struct cfi_span){start, (size_t)(end - start)};
}

// Moves `*next` past the functions of one object. Its local functions stay without names.
static llscope_error *load_object(struct attachment *attachment, const struct search *search,
                                  uint32_t *next) {
    struct function first = search->functions.items[*next];
    struct cfi_span table = table_around(first.fde);
    SCOPED_ARRAY ARRAY(struct bridge_linked_symbol) symbols = {0};
    struct fde_range range;
    for (const uint8_t *at = table.bytes; cfi_next_fde(table, &at, &range);) {
        const char *name = "";
        for (; *next < search->functions.count && search->functions.items[*next].fde == range.fde;
             ++*next)
            name = names_get(&search->earlier->names, search->functions.items[*next].name);
        TRY(PUSH(symbols, {{name, strlen(name)}, range.start, range.end - range.start, true}));
    }
    while (*next < search->functions.count &&
           KEY(search->functions.items[*next].fde) < KEY(table.bytes) + table.size)
        ++*next;
    TRY(PUSH(search->earlier->witnesses, {first.address, KEY(table.bytes), first.name}));
    struct bridge_linked_object object = {
        {"", 0}, symbols.items, symbols.count, KEY(table.bytes), table.size};
    return jit_load(attachment->state, &object, (struct code_key){attachment, KEY(table.bytes)});
}

static void prune(struct attachment *attachment, bool all) {
    struct earlier_code *earlier = attachment->earlier;
    pthread_mutex_lock(&earlier->lock);
    uint32_t kept = 0;
    FOR_EACH (witness, earlier->witnesses) {
        if (!all && bridge_has_symbol(attachment->hooks, names_get(&earlier->names, witness->name),
                                      witness->address))
            earlier->witnesses.items[kept++] = *witness;
        else
            jit_remove_code(attachment->state, (struct code_key){attachment, witness->key});
    }
    earlier->witnesses.count = kept;
    pthread_mutex_unlock(&earlier->lock);
    if (!all)
        return;
    array_free(&earlier->witnesses);
    names_free(&earlier->names);
    free(earlier);
}

static llscope_error *load_all(struct attachment *attachment, struct search *search) {
    bridge_each_symbol(attachment->hooks, take_symbol, search);
    TRY(search->error);
    TRY(text_check(&search->earlier->names.text));
    SORT(search->functions, by_fde);
    for (uint32_t next = 0; next < search->functions.count;)
        TRY(load_object(attachment, search, &next));
    struct publisher publisher = jit_publisher(attachment->state);
    if (search->functions.count)
        publisher.note(publisher.self, "all",
                       "Some code was loaded before llscope was attached. Traces go through it and "
                       "name its exported functions, and nothing else is known of it.");
    return NULL;
}

llscope_error *jit_take_earlier_code(struct jit_state *state, const void *jit) {
    struct attachment *attachment = attachment_that_loads(state, jit);
    if (!attachment || attachment->earlier)
        return NULL;
    struct earlier_code *earlier = malloc(sizeof *earlier);
    if (!earlier)
        return error_no_memory();
    *earlier = (struct earlier_code){PTHREAD_MUTEX_INITIALIZER};
    attachment->earlier = earlier;
    attachment->prune_earlier = prune;
    struct search search = {earlier};
    llscope_error *error = load_all(attachment, &search);
    array_free(&search.functions);
    return error;
}
