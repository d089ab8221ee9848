#include "binary/stack_sizes.h"

#include "base/file.h"
#include "bridge/dwarf.h"

#include <elf.h>

struct reader {
    const char *path;
    unit_list *units;
    struct unit *unit;
    bridge_object *object;
    unsigned pointer_bytes;
    bool little_endian, found;
    struct map functions; // from an address's key to the row
    struct map sized;     // the rows that have a frame
    llscope_error *error;
};

// Thumb marks its functions in the lowest bit, but not everywhere.
static uint64_t key_of(const struct reader *reader, struct bridge_address address) {
    uint64_t value = reader->pointer_bytes == 4 ? address.value & ~1ULL : address.value;
    return ((address.section + 2) << 40) + value;
}

static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    struct reader *reader = user;
    if (!symbol->code || map_get(&reader->functions, key_of(reader, symbol->address)))
        return;
    name_id name = names_add(&reader->unit->names, symbol->name.bytes, symbol->name.length);
    uint32_t flags = FUNCTION_DEFINED | (symbol->local ? FUNCTION_LOCAL : 0U) |
                     (symbol->weak ? FUNCTION_WEAK : 0U);
    uint32_t row = UNIT_ADD(reader->unit, functions, {.symbol = name, .flags = flags});
    error_keep_first(&reader->error,
                     map_put(&reader->functions, key_of(reader, symbol->address), row));
}

static void start_object(void *user, bridge_object *object, struct slice member,
                         unsigned pointer_bytes, bool little_endian) {
    struct reader *reader = user;
    map_free(&reader->functions);
    map_free(&reader->sized);
    error_keep_first(&reader->error, PUSH(*reader->units, NULL));
    if (!reader->error)
        reader->error = unit_create(&LAST(*reader->units));
    if (reader->error)
        return;
    reader->unit = LAST(*reader->units);
    reader->object = object;
    reader->pointer_bytes = pointer_bytes;
    reader->little_endian = little_endian;
    SCOPED_TEXT struct text name = {0};
    text_add(&name, reader->path);
    if (member.length)
        text_printf(&name, "(%.*s)", (int)member.length, member.bytes);
    reader->unit->failed |= name.failed;
    reader->unit->header.name = names_intern(&reader->unit->names, text_string(&name));
    reader->unit->header.flags = UNIT_FOREIGN | UNIT_FROM_FILE;
    bridge_object_symbols(object, take_symbol, reader);
}

// Reading past the end sets `cut_short` and yields zeros.
struct cursor {
    struct reader *reader;
    const struct bridge_section *section;
    ARRAY(struct bridge_relocation) relocations;
    struct map relocated; // from 1 + an offset to 1 + an index
    uint64_t address;     // of a section that is loaded
    uint64_t at;
    bool cut_short;
};

static uint64_t read_number(struct cursor *cursor, size_t size) {
    struct slice bytes = cursor->section->bytes;
    cursor->cut_short |= cursor->at > bytes.length || size > bytes.length - cursor->at;
    uint64_t value = 0;
    for (size_t i = 0; i < size && !cursor->cut_short; i++)
        value |= (uint64_t)(unsigned char)bytes.bytes[cursor->at + i]
                 << 8 * (cursor->reader->little_endian ? i : size - 1 - i);
    cursor->at += size;
    return value;
}

static uint32_t read_function(struct cursor *cursor, size_t size) {
    uint64_t index = map_get(&cursor->relocated, cursor->at + 1);
    struct bridge_address address = {BRIDGE_ANY_SECTION, read_number(cursor, size)};
    if (index && index <= cursor->relocations.count) {
        struct bridge_relocation relocation = cursor->relocations.items[index - 1];
        relocation.target.value += relocation.implicit_addend ? address.value : 0;
        address = relocation.target;
    }
    return (uint32_t)map_get(&cursor->reader->functions, key_of(cursor->reader, address));
}

static void add_frame(struct cursor *cursor, uint32_t function, uint64_t bytes) {
    struct reader *reader = cursor->reader;
    if (!function || cursor->cut_short || map_get(&reader->sized, function))
        return;
    reader->found = true;
    error_keep_first(&reader->error, map_put(&reader->sized, function, true));
    (void)UNIT_ADD(reader->unit, frames,
                   {.llvm_bytes = bytes, .function = function, .dynamic = bytes == UINT64_MAX});
}

// An address, then the size as unsigned LEB128.
static void read_stack_size(struct cursor *cursor) {
    uint32_t function = read_function(cursor, cursor->reader->pointer_bytes);
    uint64_t bytes = 0;
    uint64_t byte = 0x80;
    for (unsigned shift = 0; shift < 64 && (byte & 0x80); shift += 7) {
        byte = read_number(cursor, 1);
        bytes |= (byte & 0x7f) << shift;
    }
    add_frame(cursor, function, bytes);
}

// One table of format 3. A linked file has one from each object, so all of it must be skipped.
static void read_stack_map(struct cursor *cursor) {
    cursor->cut_short |= read_number(cursor, 1) != 3;
    cursor->at += 3;
    uint64_t functions = read_number(cursor, 4);
    uint64_t constants = read_number(cursor, 4);
    uint64_t records = read_number(cursor, 4);
    for (; functions && !cursor->cut_short; functions--) {
        uint32_t function = read_function(cursor, 8);
        add_frame(cursor, function, read_number(cursor, 8));
        cursor->at += 8;
    }
    cursor->at += constants * 8;
    for (; records && !cursor->cut_short; records--) {
        cursor->at += 14;
        uint64_t locations = read_number(cursor, 2);
        cursor->at = (cursor->at + locations * 12 + 7) / 8 * 8 + 2;
        uint64_t live_registers = read_number(cursor, 2);
        cursor->at = (cursor->at + live_registers * 4 + 7) / 8 * 8;
    }
}

static void take_relocation(void *user, const struct bridge_relocation *relocation) {
    struct cursor *cursor = user;
    uint64_t offset = relocation->offset - cursor->address;
    if (offset >= cursor->section->bytes.length || cursor->reader->error)
        return;
    cursor->reader->error = PUSH(cursor->relocations, *relocation);
    if (!cursor->reader->error)
        cursor->reader->error = map_put(&cursor->relocated, offset + 1, cursor->relocations.count);
}

// Where the loader is to write an address, the linker need not have written any.
static void take_loaders_relocations(void *user, const struct bridge_section_header *header) {
    struct cursor *cursor = user;
    if (header->bytes.bytes != cursor->section->bytes.bytes || !header->bytes.length ||
        !(header->flags & SHF_ALLOC))
        return;
    cursor->address = header->address;
    bridge_object_relocations(cursor->reader->object, BRIDGE_ANY_SECTION, take_relocation, cursor);
}

static const char *const section_names[] = {".stack_sizes", ".llvm_stackmaps"};

static void take_section(void *user, const struct bridge_section *section) {
    struct reader *reader = user;
    if (reader->error)
        return;
    struct cursor cursor = {reader, section};
    bool is_map = section->name.length == strlen(section_names[1]);
    for (size_t i = 0; i < section->relocation_count; i++)
        take_relocation(&cursor, &section->relocations[i]);
    if (!bridge_object_describe(reader->object).relocatable)
        bridge_object_sections(reader->object, take_loaders_relocations, &cursor);
    while (!reader->error && !cursor.cut_short && cursor.at < section->bytes.length)
        (is_map ? read_stack_map : read_stack_size)(&cursor);
    if (cursor.cut_short)
        error_keep_first(&reader->error, error_new(LLSCOPE_ERROR_INPUT, "its %s section is damaged",
                                                   section_names[is_map]));
    array_free(&cursor.relocations);
    map_free(&cursor.relocated);
}

llscope_error *binary_read_sizes(const char *path, unit_list *units) {
    SCOPED_TEXT struct text bytes = {0};
    TRY(file_read(path, &bytes));
    struct reader reader = {path, units};
    bool readable =
        bridge_read_binary((struct slice){text_string(&bytes), bytes.length}, section_names,
                           (struct bridge_binary_reader){&reader, start_object, take_section});
    map_free(&reader.functions);
    map_free(&reader.sized);
    if (!readable)
        error_keep_first(
            &reader.error,
            error_new(LLSCOPE_ERROR_INPUT, "not an ELF file or an archive of them, or damaged"));
    else if (!reader.found)
        error_keep_first(&reader.error,
                         error_new(LLSCOPE_ERROR_INPUT,
                                   "it holds no frame sizes; give its sources, or build it with "
                                   "`llscope cc` or with clang -fstack-size-section"));
    return reader.error;
}
