// Objects as they are loaded and removed.
#include "jit/jit.h"

#include "jit/expose.h"
#include "jit/tag.h"
#include "runtime/jit_code.h"

struct loaded_code {
    struct code_key key;
    struct loaded_code *next; // whose key hashes alike
    struct jit_code *unwinding;
    struct gdb_entry *for_gdb;
    void *handle;   // the publisher's
    uint64_t forks; // before it was loaded
};

// A child keeps the code that its parent had, and may run it after the parent has removed it.
static _Atomic uint64_t forks;

static void count_fork(void) {
    forks++;
}

__attribute__((constructor)) static void watch_forks(void) {
    pthread_atfork(count_fork, NULL, NULL);
}

static uint64_t hash_of(struct code_key key) {
    return (key.value ^ KEY(key.owner) << 20) | 1ULL << 63;
}

llscope_error *jit_expect_object(struct jit_state *state, const struct object_tag *tag,
                                 const void *untagged) {
    pthread_mutex_lock(&state->code_lock);
    llscope_error *error = map_put(&state->expected, untagged ? KEY(untagged) : ~tag->serial,
                                   PAIR_KEY(tag->unit, tag->exact_frames));
    pthread_mutex_unlock(&state->code_lock);
    return error;
}

llscope_error *jit_expect_instead(struct jit_state *state, struct slice tagged,
                                  const void *untagged) {
    struct object_tag tag = {0};
    if (!tag_split(&tagged, &tag, &(struct slice){0}))
        return NULL;
    pthread_mutex_lock(&state->code_lock);
    map_remove(&state->expected, ~tag.serial);
    pthread_mutex_unlock(&state->code_lock);
    return jit_expect_object(state, &tag, untagged);
}

static uint64_t take_expected(struct jit_state *state, uint64_t key) {
    pthread_mutex_lock(&state->code_lock);
    uint64_t expected = map_remove(&state->expected, key);
    pthread_mutex_unlock(&state->code_lock);
    return expected;
}

static llscope_error *revive_unit(struct jit_state *state, struct slice bytes, uint32_t *number) {
    SCOPED_UNIT struct unit *unit = NULL;
    size_t used = 0;
    TRY(unit_deserialize(bytes.bytes, bytes.length, &used, &unit));
    if (state->settings->collect & COLLECT_COUNTED)
        unit->header.flags |= UNIT_WITHOUT_PROBES;
    // Nothing was compiled this time.
    unit->passes.count = 1;
    unit->header.optimize_ns = unit->header.codegen_ns = unit->header.waited_ns = 0;
    struct publisher publisher = jit_publisher(state);
    TRY(publisher.number_unit(publisher.self, unit, 0));
    *number = unit->header.number;
    return publisher.add_unit(publisher.self, &unit);
}

// Takes the tag off, and fills in what the record needs from it.
static llscope_error *identify(struct jit_state *state, struct slice *bytes,
                               struct object_record *header) {
    struct object_tag tag = {0};
    struct slice unit = {0};
    bool tagged = tag_split(bytes, &tag, &unit);
    uint64_t expected = tagged ? 0 : take_expected(state, KEY(bytes->bytes));
    // A transform that writes the object anew drops the tag, and keeps the mark.
    if (!expected && (tagged || tag_from_mark(*bytes, &tag)) && tag.session == state->settings->id)
        expected = take_expected(state, ~tag.serial);
    header->unit = (uint32_t)(expected >> 32);
    header->exact_frames = expected ? (uint32_t)expected : tag.exact_frames;
    if (expected || (state->has_unexpected && tag.session == state->settings->id))
        return NULL;
    tag.bound = false;
    TRY(tag_check_mark(tag, *bytes));
    if (unit.length)
        jit_fall_short(state, SHORTFALL_MODULE, revive_unit(state, unit, &header->unit));
    return NULL;
}

static llscope_error *make_record(struct object_record header,
                                  const struct bridge_linked_object *object, struct text *record) {
    const struct bridge_linked_symbol *end = object->symbols + object->symbol_count;
    header.symbol_count = (uint32_t)object->symbol_count;
    header.object_size = object->bytes.length;
    for (const struct bridge_linked_symbol *symbol = object->symbols; symbol < end; symbol++)
        header.names_size += symbol->name.length + 1;
    text_append(record, &header, sizeof header);
    uint32_t name = 0;
    for (const struct bridge_linked_symbol *symbol = object->symbols; symbol < end; symbol++) {
        struct symbol_record entry = {symbol->address, symbol->size, name, symbol->code,
                                      symbol->external};
        text_append(record, &entry, sizeof entry);
        name += (uint32_t)symbol->name.length + 1;
    }
    for (const struct bridge_linked_symbol *symbol = object->symbols; symbol < end; symbol++) {
        text_append(record, symbol->name.bytes, symbol->name.length);
        text_append(record, "", 1);
    }
    text_append(record, object->bytes.bytes, object->bytes.length);
    return text_check(record);
}

static struct jit_layout layout_of(const struct bridge_linked_object *object) {
    struct jit_layout layout = {
        UINTPTR_MAX, 0, {(const uint8_t *)object->eh_frame, object->eh_frame_size}};
    for (size_t i = 0; i < object->symbol_count; i++) {
        const struct bridge_linked_symbol *symbol = &object->symbols[i];
        if (symbol->code && !symbol->external) {
            layout.start = MIN_OF(layout.start, symbol->address);
            layout.end = MAX_OF(layout.end, symbol->address + symbol->size);
        }
    }
    return layout;
}

static void unload(struct jit_state *state, struct loaded_code *code) {
    gdb_unregister(code->for_gdb);
    uint64_t epoch = jit_code_remove(code->unwinding);
    struct publisher publisher = jit_publisher(state);
    jit_keep_error(
        state, publisher.remove_object(publisher.self, code->handle, epoch, code->forks != forks));
    free(code);
}

// With the lock held.
static llscope_error *file_code(struct jit_state *state, struct loaded_code *code) {
    uint64_t *first = map_slot(&state->codes, hash_of(code->key));
    if (!first)
        return error_no_memory();
    code->next = (struct loaded_code *)(uintptr_t)*first;
    *first = KEY(code);
    return NULL;
}

static llscope_error *announce(struct jit_state *state, struct loaded_code *code,
                               struct object_record header,
                               const struct bridge_linked_object *object) {
    SCOPED_TEXT struct text record = {0};
    TRY(make_record(header, object, &record));
    struct publisher publisher = jit_publisher(state);
    TRY(publisher.add_object(publisher.self, (struct slice){record.bytes, record.length},
                             &code->handle));
    if ((state->settings->expose & LLSCOPE_EXPOSE_GDB) && object->bytes.length)
        TRY(gdb_register(object, &code->for_gdb));
    if (state->settings->expose & LLSCOPE_EXPOSE_PERF)
        TRY(perf_register(object));
    return NULL;
}

typedef ARRAY(struct bridge_linked_symbol) symbol_list;

// Takes the stubs off the object's bytes, and adds them to its symbols.
static llscope_error *add_stubs(const struct jit_state *state, struct bridge_linked_object *object,
                                symbol_list *symbols) {
    struct slice stubs = tag_split_stubs(state->settings->id, &object->bytes);
    if (!stubs.length)
        return NULL;
    for (size_t i = 0; i < object->symbol_count; i++)
        TRY(PUSH(*symbols, object->symbols[i]));
    for (struct bridge_linked_symbol stub; tag_next_stub(&stubs, &stub);)
        TRY(PUSH(*symbols, stub));
    object->symbols = symbols->items;
    object->symbol_count = symbols->count;
    return NULL;
}

llscope_error *jit_load(struct jit_state *state, const struct bridge_linked_object *given,
                        struct code_key key) {
    struct bridge_linked_object object = *given;
    SCOPED_ARRAY symbol_list symbols = {0};
    TRY(add_stubs(state, &object, &symbols));
    struct object_record header = {0};
    TRY(identify(state, &object.bytes, &header));
    struct loaded_code *code = calloc(1, sizeof *code);
    if (!code || !(code->unwinding = jit_code_add(layout_of(&object), &header.epoch))) {
        free(code);
        jit_fall_short(state, SHORTFALL_PART, error_no_memory());
        return NULL;
    }
    code->key = key;
    code->forks = forks;
    jit_fall_short(state, SHORTFALL_PART, announce(state, code, header, &object));
    pthread_mutex_lock(&state->code_lock);
    llscope_error *error = file_code(state, code);
    pthread_mutex_unlock(&state->code_lock);
    // Its removal would go unseen. It is about to run, so the reader must keep its counters.
    if (error) {
        code->handle = NULL;
        unload(state, code);
    }
    jit_fall_short(state, SHORTFALL_PART, error);
    return NULL;
}

// With the lock held. Returns those with the key, or with its owner for a key of 0.
static struct loaded_code *take_codes(struct jit_state *state, uint64_t hash, struct code_key key,
                                      struct loaded_code *taken) {
    struct loaded_code *kept = NULL;
    for (struct loaded_code *code = map_get_pointer(&state->codes, hash), *next; code;
         code = next) {
        next = code->next;
        bool matches = code->key.owner == key.owner && (!key.value || code->key.value == key.value);
        code->next = matches ? taken : kept;
        *(matches ? &taken : &kept) = code;
    }
    // The entry is there, so putting it back needs no memory.
    if (map_remove(&state->codes, hash) && kept)
        llscope_error_destroy(map_put(&state->codes, hash, KEY(kept)));
    return taken;
}

static void unload_all(struct jit_state *state, struct loaded_code *code) {
    for (struct loaded_code *next = NULL; code; code = next) {
        next = code->next;
        unload(state, code);
    }
}

void jit_remove_code(struct jit_state *state, struct code_key key) {
    pthread_mutex_lock(&state->code_lock);
    struct loaded_code *codes = take_codes(state, hash_of(key), key, NULL);
    pthread_mutex_unlock(&state->code_lock);
    unload_all(state, codes);
}

void jit_remove_all_code(struct jit_state *state, const void *owner) {
    struct loaded_code *codes = NULL;
    pthread_mutex_lock(&state->code_lock);
    // Removing an entry moves later ones back, so each index is looked at until it stays.
    for (size_t index = 0; index < state->codes.capacity;) {
        const struct loaded_code *before = codes;
        if (state->codes.entries[index].key)
            codes =
                take_codes(state, state->codes.entries[index].key, (struct code_key){owner}, codes);
        index += codes == before;
    }
    pthread_mutex_unlock(&state->code_lock);
    unload_all(state, codes);
}

llscope_error *jit_move_code(struct jit_state *state, struct code_key key, uint64_t new_key) {
    llscope_error *error = NULL;
    pthread_mutex_lock(&state->code_lock);
    for (struct loaded_code *code = take_codes(state, hash_of(key), key, NULL), *next; code;
         code = next) {
        next = code->next;
        code->key.value = new_key;
        error_keep_first(&error, file_code(state, code));
    }
    pthread_mutex_unlock(&state->code_lock);
    return error;
}
