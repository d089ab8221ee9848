// Objects as they are loaded and removed.
#include "session/session.h"

#include "base/elf_object.h"
#include "jit/expose.h"
#include "runtime/jit_code.h"
#include "runtime/recorder.h"
#include "session/tag.h"

#include <unistd.h>

struct loaded_code {
    struct code_key key;
    struct loaded_code *next; // whose key hashes alike
    struct jit_code *unwinding;
    struct gdb_entry *for_gdb;
    struct image *image; // NULL in a child, whose reader is elsewhere
};

static uint64_t hash_of(struct code_key key) {
    return (key.value ^ KEY(key.owner) << 20) | 1ULL << 63;
}

llscope_error *session_expect_object(llscope_session *session, const struct object_tag *tag,
                                     const void *untagged) {
    pthread_mutex_lock(&session->code_lock);
    llscope_error *error = map_put(&session->expected, untagged ? KEY(untagged) : ~tag->serial,
                                   PAIR_KEY(tag->unit, tag->exact_frames));
    pthread_mutex_unlock(&session->code_lock);
    return error;
}

static llscope_error *revive_unit(llscope_session *session, struct slice bytes, uint32_t *number) {
    SCOPED_UNIT struct unit *unit = NULL;
    size_t used = 0;
    TRY(unit_deserialize(bytes.bytes, bytes.length, &used, &unit));
    // Nothing was compiled this time.
    unit->passes.count = 1;
    unit->header.optimize_ns = unit->header.codegen_ns = unit->header.waited_ns = 0;
    TRY(session_number_unit(session, unit));
    *number = unit->header.number;
    return session_give_unit(session, &unit);
}

// Takes the tag off, and fills in what the record needs from it.
static llscope_error *identify(llscope_session *session, struct slice *bytes,
                               struct object_record *header) {
    struct object_tag tag = {0};
    struct slice unit = {0};
    bool tagged = tag_split(bytes, &tag, &unit);
    pthread_mutex_lock(&session->code_lock);
    uint64_t expected =
        tagged && tag.session != session->id
            ? 0
            : map_remove(&session->expected, tagged ? ~tag.serial : KEY(bytes->bytes));
    pthread_mutex_unlock(&session->code_lock);
    header->unit = (uint32_t)(expected >> 32);
    header->exact_frames = expected ? (uint32_t)expected : tag.exact_frames;
    if (expected)
        return NULL;
    tag.bound = false;
    TRY(tag_check_mark(tag, *bytes));
    return unit.length ? revive_unit(session, unit, &header->unit) : NULL;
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

static llscope_error *tell_reader(llscope_session *session, const struct text *bytes,
                                  struct image **image) {
    if (getpid() == session->reader_pid) {
        TRY(session_enter(session));
        llscope_error *error = reader_take_records(session->reader);
        if (!error)
            error = reader_add_object(session->reader, bytes->bytes, bytes->length, 0, image);
        session_leave(session);
        return error;
    }
    struct record *record = recorder_new_record(RECORD_OBJECT, bytes->length);
    if (!record)
        return error_no_memory();
    memcpy(record->bytes, bytes->bytes, bytes->length);
    arena_publish(recorder_arena, record);
    return NULL;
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

static void unload(llscope_session *session, struct loaded_code *code) {
    gdb_unregister(code->for_gdb);
    uint64_t epoch = jit_code_remove(code->unwinding);
    // A forked child has only a copy of the reader.
    if (code->image && getpid() == session->reader_pid && !session_enter(session)) {
        error_keep_first(&session->error,
                         reader_remove_object(session->reader, code->image, epoch));
        session_leave(session);
    }
    free(code);
}

// With the lock held.
static llscope_error *file_code(llscope_session *session, struct loaded_code *code) {
    uint64_t *first = map_slot(&session->codes, hash_of(code->key));
    if (!first)
        return error_no_memory();
    code->next = (struct loaded_code *)(uintptr_t)*first;
    *first = KEY(code);
    return NULL;
}

static llscope_error *announce(llscope_session *session, struct loaded_code *code,
                               struct object_record header,
                               const struct bridge_linked_object *object) {
    SCOPED_TEXT struct text record = {0};
    TRY(make_record(header, object, &record));
    TRY(tell_reader(session, &record, &code->image));
    if (session->expose & LLSCOPE_EXPOSE_GDB)
        TRY(gdb_register(object, &code->for_gdb));
    if (session->expose & LLSCOPE_EXPOSE_PERF)
        TRY(perf_register(object));
    pthread_mutex_lock(&session->code_lock);
    llscope_error *error = file_code(session, code);
    pthread_mutex_unlock(&session->code_lock);
    return error;
}

llscope_error *session_load(llscope_session *session, const struct bridge_linked_object *given,
                            struct code_key key) {
    struct bridge_linked_object object = *given;
    struct object_record header = {0};
    TRY(identify(session, &object.bytes, &header));
    struct loaded_code *code = calloc(1, sizeof *code);
    if (!code || !(code->unwinding = jit_code_add(layout_of(&object), &header.epoch))) {
        free(code);
        return error_no_memory();
    }
    code->key = key;
    llscope_error *error = announce(session, code, header, &object);
    if (error)
        unload(session, code);
    return error;
}

llscope_error *session_load_sections(llscope_session *session, struct slice bytes,
                                     const uint64_t *addresses, size_t count, struct code_key key) {
    struct elf_object file;
    TRY(elf_object_open(bytes.bytes, bytes.length, &file));
    SCOPED_ARRAY ARRAY(struct bridge_linked_symbol) symbols = {0};
    for (uint32_t i = 1; i < file.symbol_count; i++) {
        uint32_t section = 0;
        Elf64_Sym symbol = elf_symbol(&file, i, &section);
        const char *name = elf_name(&file, file.symbol_names, symbol.st_name);
        if (section && section < count && addresses[section] && symbol.st_size && *name)
            TRY(PUSH(symbols, {{name, strlen(name)},
                               addresses[section] + symbol.st_value,
                               symbol.st_size,
                               elf_section(&file, section).sh_flags & SHF_EXECINSTR}));
    }
    struct bridge_linked_object object = {bytes, symbols.items, symbols.count};
    for (uint32_t i = 1; i < MIN_OF(count, file.section_count); i++) {
        Elf64_Shdr section = elf_section(&file, i);
        if (addresses[i] &&
            equal(elf_name(&file, file.section_names, section.sh_name), ".eh_frame")) {
            object.eh_frame = addresses[i];
            object.eh_frame_size = section.sh_size;
        }
    }
    return session_load(session, &object, key);
}

// With the lock held. Returns those with the key, or with its owner for a key of 0.
static struct loaded_code *take_codes(llscope_session *session, uint64_t hash, struct code_key key,
                                      struct loaded_code *taken) {
    struct loaded_code *kept = NULL;
    for (struct loaded_code *code = map_get_pointer(&session->codes, hash), *next; code;
         code = next) {
        next = code->next;
        bool matches = code->key.owner == key.owner && (!key.value || code->key.value == key.value);
        code->next = matches ? taken : kept;
        *(matches ? &taken : &kept) = code;
    }
    // The entry is there, so putting it back needs no memory.
    if (map_remove(&session->codes, hash) && kept)
        llscope_error_destroy(map_put(&session->codes, hash, KEY(kept)));
    return taken;
}

static void unload_all(llscope_session *session, struct loaded_code *code) {
    for (struct loaded_code *next = NULL; code; code = next) {
        next = code->next;
        unload(session, code);
    }
}

void session_remove_code(llscope_session *session, struct code_key key) {
    pthread_mutex_lock(&session->code_lock);
    struct loaded_code *codes = take_codes(session, hash_of(key), key, NULL);
    pthread_mutex_unlock(&session->code_lock);
    unload_all(session, codes);
}

void session_remove_all_code(llscope_session *session, const void *owner) {
    struct loaded_code *codes = NULL;
    pthread_mutex_lock(&session->code_lock);
    // Removing an entry moves later ones back, so each place is looked at until it stays.
    for (size_t place = 0; place < session->codes.capacity;) {
        const struct loaded_code *before = codes;
        if (session->codes.entries[place].key)
            codes = take_codes(session, session->codes.entries[place].key, (struct code_key){owner},
                               codes);
        place += codes == before;
    }
    pthread_mutex_unlock(&session->code_lock);
    unload_all(session, codes);
}

llscope_error *session_move_code(llscope_session *session, struct code_key key, uint64_t new_key) {
    llscope_error *error = NULL;
    pthread_mutex_lock(&session->code_lock);
    for (struct loaded_code *code = take_codes(session, hash_of(key), key, NULL), *next; code;
         code = next) {
        next = code->next;
        code->key.value = new_key;
        error_keep_first(&error, file_code(session, code));
    }
    pthread_mutex_unlock(&session->code_lock);
    return error;
}

llscope_error *llscope_object_loaded(llscope_session *session, const void *object, size_t size,
                                     llscope_section_callback address_of, void *user,
                                     uint64_t key) {
    REQUIRE(session && object && address_of && key);
    TRY(session_start_recording(session));
    struct elf_object file;
    TRY(elf_object_open(object, size, &file));
    SCOPED_ARRAY ARRAY(uint64_t) addresses = { 0 };
    TRY(EXTEND(addresses, file.section_count));
    for (uint32_t i = 1; i < file.section_count; i++) {
        Elf64_Shdr section = elf_section(&file, i);
        if (section.sh_flags & SHF_ALLOC)
            addresses.items[i] =
                address_of(user, i, elf_name(&file, file.section_names, section.sh_name));
    }
    return session_load_sections(session, (struct slice){object, size}, addresses.items,
                                 addresses.count, (struct code_key){NULL, key});
}

llscope_error *llscope_object_removed(llscope_session *session, uint64_t key) {
    REQUIRE(session && key);
    session_remove_code(session, (struct code_key){NULL, key});
    return NULL;
}
