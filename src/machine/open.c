// Reads an ELF file's sections and symbols into a code_file.
#include "machine/fixups.h"
#include "machine/unwind_tables.h"

#include <elf.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// An object's addresses start well above the small numbers that code computes with.
enum { FIRST_ADDRESS = 0x10000, SECTION_ALIGNMENT = 16 };

struct mark {
    uint64_t address, section_end;
    char letter; // of a mapping symbol
};

struct opening {
    struct code_file *file;
    ARRAY(struct mark) marks;
    uint64_t next_address;
    uint32_t sources;
    bool dynamic;
    llscope_error *error;
};

uint64_t code_name_key(const char *name) {
    return XXH3_64bits(name, strlen(name)) | 1;
}

static void take_section(void *user, const struct bridge_section_header *header) {
    struct opening *opening = user;
    struct code_file *file = opening->file;
    struct code_section section = {
        0,           header->size, header->name.bytes, header->bytes, header->flags, header->type,
        header->link};
    if (header->type == SHT_NOBITS)
        section.bytes = (struct slice){0};
    bool loaded = (header->flags & SHF_ALLOC) && !(header->flags & SHF_TLS);
    if (loaded && file->relocatable) {
        // The hole keeps the end of one section from being the start of the next.
        section.size = MIN_OF(section.size, MAX_OF(section.bytes.length, 1 << 20));
        section.address = opening->next_address;
        opening->next_address += (section.size / SECTION_ALIGNMENT + 2) * SECTION_ALIGNMENT;
    } else if (loaded) {
        section.address = header->address;
        opening->next_address = MAX_OF(opening->next_address, header->address + header->size);
    }
    error_keep_first(&opening->error, PUSH(file->sections, section));
    if (loaded && section.size && !opening->error)
        opening->error = PUSH(file->loaded, file->sections.count - 1);
}

static int by_section_address(const void *a, const void *b, void *file) {
    const struct code_section *sections = ((const struct code_file *)file)->sections.items;
    return COMPARE(sections[*(const uint32_t *)a].address, sections[*(const uint32_t *)b].address);
}

// In 32 bits, the room after the last section may not be enough.
static uint64_t room_for_imports(const struct code_file *file, uint64_t end) {
    const uint64_t wanted = 2UL * FIRST_SLOT;
    for (uint32_t at = file->loaded.count; at > 1 && end > code_address_mask(file) - 2 * wanted;
         at--) {
        const struct code_section *lower = &file->sections.items[file->loaded.items[at - 2]];
        if (file->sections.items[file->loaded.items[at - 1]].address - lower->address >
            lower->size + 2 * wanted)
            end = lower->address + lower->size;
    }
    return (end / 4096 + 2) * 4096;
}

static uint8_t kind_of(uint8_t type) {
    return type == STT_FUNC        ? SYMBOL_FUNCTION
           : type == STT_GNU_IFUNC ? SYMBOL_IFUNC
           : type == STT_OBJECT    ? SYMBOL_VARIABLE
                                   : SYMBOL_LABEL;
}

static bool is_mapping_symbol(const struct bridge_table_symbol *symbol) {
    const char *name = symbol->name;
    return symbol->type == STT_NOTYPE && name[0] == '$' && name[1] && strchr("adtx", name[1]) &&
           (!name[2] || name[2] == '.' || name[1] == 'x');
}

static void take_symbol(void *user, const struct bridge_table_symbol *symbol) {
    struct opening *opening = user;
    struct code_file *file = opening->file;
    opening->sources += symbol->type == STT_FILE;
    file->has_symbol_table |= !opening->dynamic;
    if (opening->error || !symbol->section || symbol->section >= file->sections.count ||
        !*symbol->name || symbol->type == STT_SECTION || symbol->type == STT_TLS)
        return;
    const struct code_section *section = &file->sections.items[symbol->section];
    uint64_t address = code_symbol_address(file, symbol);
    bool local = symbol->binding == STB_LOCAL;
    if (!(section->flags & SHF_ALLOC) ||
        (symbol->type == STT_NOTYPE && starts_with(symbol->name, ".L")))
        return;
    if (!is_mapping_symbol(symbol))
        opening->error = PUSH(file->symbols, {address, symbol->size, symbol->name, symbol->version,
                                              local ? opening->sources : 0, kind_of(symbol->type),
                                              local, symbol->binding == STB_WEAK,
                                              opening->dynamic && !local, symbol->old_version});
    else if (section->flags & SHF_EXECINSTR)
        opening->error =
            PUSH(opening->marks, {address, section->address + section->size, symbol->name[1]});
}

static int by_mark_address(const void *a, const void *b) {
    const struct mark *x = a, *y = b;
    return x->address != y->address ? COMPARE(x->address, y->address)
                                    : COMPARE(x->letter != 'd', y->letter != 'd');
}

static llscope_error *read_marks(struct opening *opening) {
    struct code_file *file = opening->file;
    SORT(opening->marks, by_mark_address);
    FOR_EACH (mark, opening->marks) {
        uint64_t end = mark == &LAST(opening->marks) ? UINT64_MAX : mark[1].address;
        if (mark->letter == 'd' && end > mark->address)
            TRY(PUSH(file->data, {mark->address, MIN_OF(end, mark->section_end)}));
    }
    // A label has no bit for its mode.
    FOR_EACH (symbol, file->symbols) {
        if (symbol->kind != SYMBOL_LABEL || !file->set || !file->set->mode_mask)
            continue;
        uint32_t after = FIRST_WHERE(at, opening->marks.count,
                                     opening->marks.items[at].address > symbol->address);
        symbol->address |= after && opening->marks.items[after - 1].letter == 't';
    }
    return NULL;
}

// Lower is better. Users know `memcpy` sooner than `__memcpy`, and `main` sooner than `_stext`.
static size_t name_rank(const struct code_symbol *symbol) {
    return (size_t)(symbol->kind == SYMBOL_LABEL) << 20 | (size_t)symbol->old_version << 19 |
           MIN_OF(strspn(symbol->name, "_"), 7) << 16 | (size_t)symbol->local << 15 |
           (size_t)symbol->weak << 14 | MIN_OF(strlen(symbol->name), 0x3fff);
}

static int by_symbol_address(const void *a, const void *b, void *file) {
    const struct code_symbol *x = a, *y = b;
    uint64_t first = without_code_mode(file, x), second = without_code_mode(file, y);
    if (first != second)
        return COMPARE(first, second);
    return name_rank(x) != name_rank(y) ? COMPARE(name_rank(x), name_rank(y))
                                        : strcmp(x->name, y->name);
}

static llscope_error *index_symbols(struct code_file *file) {
    if (file->symbols.count)
        qsort_r(file->symbols.items, file->symbols.count, sizeof *file->symbols.items,
                by_symbol_address, file);
    TRY(EXTEND(file->same_name, file->symbols.count));
    TRY(map_reserve(&file->by_name, file->symbols.count));
    for (uint32_t at = file->symbols.count; at--;) {
        const struct code_symbol *symbol = &file->symbols.items[at];
        uint64_t *first = map_slot(&file->by_name, code_name_key(symbol->name));
        if (!first)
            return error_no_memory();
        file->same_name.items[at] = (uint32_t)*first;
        *first = at + 1UL;
        bool is_code = symbol->kind == SYMBOL_FUNCTION || symbol->kind == SYMBOL_IFUNC ||
                       (symbol->kind == SYMBOL_LABEL && !symbol->local);
        if (is_code && symbol->address + 1 && code_is_instruction(file, symbol->address))
            TRY(map_put(&file->functions, symbol->address + 1, at + 1UL));
    }
    return NULL;
}

static const struct instruction_set *set_for(struct bridge_object_facts facts) {
    for (const struct instruction_set *const *set = instruction_sets; *set; set++)
        if ((*set)->machine == facts.machine && (*set)->word_bytes == facts.pointer_bytes &&
            facts.little_endian)
            return *set;
    return NULL;
}

static llscope_error *read_file(struct opening *opening) {
    struct code_file *file = opening->file;
    struct bridge_object_facts facts = bridge_object_describe(file->object);
    file->set = set_for(facts);
    file->word_bytes = (uint8_t)facts.pointer_bytes;
    file->big_endian = !facts.little_endian;
    file->relocatable = facts.relocatable;
    file->fixed = facts.type == ET_EXEC;
    file->flags = facts.flags;
    file->entry = facts.entry;
    bridge_object_sections(file->object, take_section, opening);
    if (opening->error)
        return NULL;
    if (file->loaded.count)
        qsort_r(file->loaded.items, file->loaded.count, sizeof *file->loaded.items,
                by_section_address, file);
    file->first_import = room_for_imports(file, opening->next_address);
    bridge_object_table_symbols(file->object, false, take_symbol, opening);
    opening->dynamic = true;
    bridge_object_table_symbols(file->object, true, take_symbol, opening);
    if (file->set && file->set->read_variant)
        file->variant = file->set->read_variant(file);
    TRY(read_marks(opening));
    TRY(index_symbols(file));
    return fixups_read(file);
}

llscope_error *code_file_open(bridge_object *object, const char *name, struct code_file **file) {
    struct code_file *made = calloc(1, sizeof *made);
    if (!made) {
        bridge_object_destroy(object);
        return error_no_memory();
    }
    *made = (struct code_file){object, strdup(name)};
    struct opening opening = {made, .next_address = FIRST_ADDRESS};
    llscope_error *error = made->name ? read_file(&opening) : error_no_memory();
    error_keep_first(&error, opening.error);
    array_free(&opening.marks);
    if (error)
        code_file_destroy(made);
    else
        *file = made;
    return error;
}

void code_file_destroy(struct code_file *file) {
    if (!file)
        return;
    unwind_tables_destroy(file->unwind_tables);
    array_free(&file->sections);
    array_free(&file->loaded);
    array_free(&file->fixups);
    array_free(&file->symbols);
    array_free(&file->data);
    array_free(&file->imports);
    array_free(&file->same_name);
    map_free(&file->functions);
    map_free(&file->by_name);
    bridge_object_destroy(file->object);
    free(file->name);
    free(file);
}
