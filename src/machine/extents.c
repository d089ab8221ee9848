#include "machine/extents.h"

#include "machine/unwind_tables.h"

#include <elf.h>

struct address_range code_extent_at(const struct code_file *file, uint64_t address) {
    const struct code_symbol *symbol = code_symbol_around(file, address);
    if (symbol && symbol->kind != SYMBOL_VARIABLE) {
        uint64_t start = without_mode(file, symbol->address);
        return (struct address_range){start, start + symbol->size};
    }
    // One entry may cover all of a PLT.
    struct unwind_entry entry;
    if (!code_is_in_plt(file, address) && unwind_entry_at(file, address, &entry))
        return (struct address_range){entry.start, entry.end};
    return (struct address_range){0};
}

// Where a script has put the arrays of constructors into another section, only labels mark them.
static struct address_range labelled_array_around(const struct code_file *file, uint64_t address) {
    static const char *const labels[][2] = {
        {"__bothinit_array_start", "__bothinit_array_end"},
        {"__preinit_array_start", "__preinit_array_end"},
        {"__init_array_start", "__init_array_end"},
        {"__fini_array_start", "__fini_array_end"},
    };
    for (size_t at = 0; at < LENGTH(labels); at++) {
        const struct code_symbol *start = code_next_named(file, labels[at][0], NULL);
        const struct code_symbol *end = start ? code_next_named(file, labels[at][1], NULL) : NULL;
        if (end && address >= without_mode(file, start->address) &&
            address < without_mode(file, end->address))
            return (struct address_range){without_mode(file, start->address),
                                          without_mode(file, end->address)};
    }
    return (struct address_range){0};
}

struct address_range code_array_around(const struct code_file *file, uint64_t address) {
    const struct code_section *section = code_section_at(file, address);
    if (section && (section->type == SHT_INIT_ARRAY || section->type == SHT_FINI_ARRAY ||
                    section->type == SHT_PREINIT_ARRAY))
        return (struct address_range){section->address, section->address + section->size};
    return section && file->fixed ? labelled_array_around(file, address)
                                  : (struct address_range){0};
}

struct address_range code_variable_around(const struct code_file *file, uint64_t address) {
    const struct code_symbol *symbol = code_symbol_around(file, address);
    if (symbol && symbol->kind == SYMBOL_VARIABLE && symbol->size <= UINT32_MAX)
        return (struct address_range){symbol->address, symbol->address + symbol->size};
    return (struct address_range){0};
}

static bool is_named_as_part(const struct code_symbol *symbol) {
    const char *suffix = strstr(symbol->name, ".cold");
    // Those with a number are functions that LLVM has outlined.
    return (suffix && !suffix[strlen(".cold")]) || strstr(symbol->name, ".__part.") ||
           (strlen(symbol->name) > 3 && equal(strchr(symbol->name, '\0') - 3, ".eh"));
}

bool code_starts_function(const struct code_file *file, uint64_t code_address) {
    const struct code_symbol *symbol = code_function_at(file, code_address);
    uint64_t address = without_mode(file, code_address);
    struct unwind_entry entry;
    if (symbol)
        return !is_named_as_part(symbol);
    return unwind_entry_at(file, address, &entry) && entry.start == address &&
           entry.starts_function && !code_is_in_plt(file, address);
}

bool code_is_split_part(const struct code_file *file, uint64_t address) {
    const struct code_symbol *symbol = code_symbol_around(file, address);
    struct unwind_entry entry;
    return symbol ? is_named_as_part(symbol)
                  : unwind_entry_at(file, address, &entry) && !entry.starts_function;
}

bool code_is_in_plt(const struct code_file *file, uint64_t address) {
    const struct code_section *section = code_section_at(file, address);
    return section && (starts_with(section->name, ".plt") || equal(section->name, ".iplt"));
}

static int by_address(const void *a, const void *b) {
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

void address_list_sort(address_list *addresses) {
    SORT(*addresses, by_address);
    uint32_t kept = 0;
    FOR_EACH (address, *addresses)
        if (!kept || *address != addresses->items[kept - 1])
            addresses->items[kept++] = *address;
    addresses->count = kept;
}

llscope_error *code_list_functions(struct code_file *file, address_list *entries) {
    TRY(unwind_tables_read(file));
    FOR_EACH (symbol, file->symbols) {
        // A linker script's labels are global too, and a function's own may be.
        bool is_label = symbol->kind == SYMBOL_LABEL &&
                        (starts_with(symbol->name, "__") || strstr(symbol->name, "text") ||
                         code_symbol_around(file, without_mode(file, symbol->address))) &&
                        !symbol->size;
        if (code_function_at(file, symbol->address) == symbol && !is_named_as_part(symbol) &&
            !is_label)
            TRY(PUSH(*entries, symbol->address));
    }
    // An unwind table does not tell a function's mode.
    for (uint64_t start = 0; !file->has_symbol_table && file->set && !file->set->mode_mask &&
                             unwind_next_start(file, start, &start) && start + 1;
         start++)
        if (code_is_instruction(file, start) && code_starts_function(file, start))
            TRY(PUSH(*entries, start));
    if (!file->relocatable && file->entry && code_is_instruction(file, file->entry))
        TRY(PUSH(*entries, file->entry));
    address_list_sort(entries);
    return NULL;
}
