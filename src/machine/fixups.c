#include "machine/fixups.h"

#include "machine/dynamic.h"

#include <elf.h>

struct linked_symbol {
    struct bridge_table_symbol facts;
    uint64_t import; // its address, once it has one
};

struct placed_fixup {
    struct fixup fixup;
    uint32_t section, order;
};

struct linking {
    struct code_file *file;
    ARRAY(struct linked_symbol) symbols;
    ARRAY(struct placed_fixup) fixups;
    struct map slots; // by what they hold
    uint64_t descriptor_function;
    bool binds_now;
    llscope_error *error;
};

static void take_symbol(void *user, const struct bridge_table_symbol *symbol) {
    struct linking *linking = user;
    if (!linking->error)
        linking->error = EXTEND(linking->symbols, symbol->index + 1UL);
    if (!linking->error)
        linking->symbols.items[symbol->index].facts = *symbol;
}

static llscope_error *add_import(struct code_file *file, struct code_import import,
                                 uint64_t *address) {
    if (file->imports.count >= MOST_IMPORTS)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "it refers to over %d symbols", MOST_IMPORTS);
    *address = file->first_import + (uint64_t)file->imports.count * IMPORT_SPACING +
               (import.kind == IMPORT_SLOT ? FIRST_SLOT : 0);
    return PUSH(file->imports, import);
}

// Tables about the code mean the object's own functions, whichever the linker chooses.
static bool describes_own_code(const struct code_section *section) {
    return !(section->flags & SHF_ALLOC) || starts_with(section->name, ".eh_frame") ||
           starts_with(section->name, ".gcc_except_table") ||
           starts_with(section->name, ".ARM.exidx") || equal(section->name, ".llvm_stackmaps");
}

static llscope_error *address_of(struct linking *linking, struct linked_symbol *symbol,
                                 const struct code_section *user, uint64_t *address) {
    struct code_file *file = linking->file;
    const struct bridge_table_symbol *facts = &symbol->facts;
    bool defined = facts->section && facts->section < file->sections.count;
    *address = defined ? code_symbol_address(file, facts) : facts->value;
    if (defined && describes_own_code(user))
        return NULL;
    bool is_ifunc = defined && facts->type == STT_GNU_IFUNC;
    bool is_code = defined && (file->sections.items[facts->section].flags & SHF_EXECINSTR);
    // A linker may wrap any global function, and a loader may interpose any of a library's symbols.
    bool is_final = facts->binding == STB_LOCAL ||
                    (defined && (file->relocatable ? facts->binding != STB_WEAK && !is_code
                                                   : facts->visibility != STV_DEFAULT));
    if (is_final && !is_ifunc && defined)
        return NULL;
    if (!symbol->import)
        TRY(add_import(file,
                       (struct code_import){facts->name, facts->version, *address,
                                            is_final && is_ifunc ? IMPORT_IFUNC : IMPORT_SYMBOL,
                                            defined, facts->binding == STB_WEAK},
                       &symbol->import));
    *address = symbol->import;
    return NULL;
}

static llscope_error *slot_for(struct linking *linking, uint64_t *address) {
    uint64_t key = *address << 1 | 1;
    uint64_t slot = map_get(&linking->slots, key);
    if (!slot)
        TRY(add_import(linking->file, (struct code_import){"", "", *address, IMPORT_SLOT}, &slot));
    *address = slot;
    return map_put(&linking->slots, key, slot);
}

static llscope_error *aim_at_resolver(struct linking *linking, const struct code_section *section,
                                      struct fixup *fixup) {
    struct code_word word = {fixup->target};
    if (fixup->lacks_addend && !code_read_section(linking->file, section, fixup->address,
                                                  linking->file->word_bytes, &word))
        fixup->kind.role = FIXUP_UNKNOWN;
    fixup->lacks_addend = false;
    return add_import(linking->file, (struct code_import){"", "", word.value, IMPORT_IFUNC, true},
                      &fixup->target);
}

static llscope_error *aim(struct linking *linking, const struct code_section *section,
                          struct linked_symbol *symbol, struct fixup *fixup) {
    struct code_file *file = linking->file;
    uint64_t address = 0;
    switch (fixup->kind.role) {
    case FIXUP_UNKNOWN:
    case FIXUP_BASE:
        return NULL;
    case FIXUP_COPY:
        fixup->target = symbol ? symbol->facts.size : 0;
        return NULL;
    case FIXUP_IFUNC:
        return aim_at_resolver(linking, section, fixup);
    case FIXUP_TLS_DESCRIPTOR:
        if (!linking->descriptor_function)
            TRY(add_import(file, (struct code_import){"_dl_tlsdesc_dynamic", ""},
                           &linking->descriptor_function));
        fixup->target = linking->descriptor_function;
        fixup->lacks_addend = false;
        return NULL;
    default:
        break;
    }
    // Nothing is read at an object's own GOT, so any address will do that all its fixups agree on.
    uint64_t table = file->first_import - IMPORT_SPACING;
    if (fixup->kind.to_table || (symbol && equal(symbol->facts.name, "_GLOBAL_OFFSET_TABLE_")))
        address = table;
    else if (symbol)
        TRY(address_of(linking, symbol, section, &address));
    else
        fixup->kind.role = FIXUP_UNKNOWN;
    if (fixup->kind.to_slot)
        TRY(slot_for(linking, &address));
    // The loader ignores a jump slot's addend, in which `ld -z mark-plt` keeps its PLT entry.
    if (fixup->kind.lazy)
        fixup->target = 0;
    fixup->target += address - (fixup->kind.from_table ? table : 0);
    // What lies in a slot of the GOT is no addend, but the way to the lazy binder.
    if (!file->relocatable && starts_with(section->name, ".got")) {
        const struct code_import *import = code_import_at(file, address);
        fixup->lacks_addend = false;
        if (import && fixup->kind.lazy && !linking->binds_now)
            file->imports.items[import - file->imports.items].lazy = true;
    }
    return NULL;
}

// Only for the tables of sizes, which hold plain addresses.
static struct fixup_kind kind_without_set(const struct code_file *file,
                                          const struct code_section *section) {
    uint8_t bits = equal(section->name, ".stack_sizes") ? (uint8_t)(8 * file->word_bytes) : 64;
    return (struct fixup_kind){FIXUP_ABSOLUTE, bits};
}

static void take_relocation(void *user, const struct bridge_table_relocation *relocation) {
    struct linking *linking = user;
    struct code_file *file = linking->file;
    const struct code_section *section =
        !file->relocatable                           ? code_section_at(file, relocation->offset)
        : relocation->section < file->sections.count ? &file->sections.items[relocation->section]
                                                     : NULL;
    if (linking->error || !section || !code_section_matters(section))
        return;
    struct fixup fixup = {relocation->offset + (file->relocatable ? section->address : 0),
                          (uint64_t)relocation->addend, relocation->type,
                          file->set ? file->set->fixup_kind(relocation->type)
                                    : kind_without_set(file, section),
                          relocation->lacks_addend};
    if (fixup.kind.role == FIXUP_NONE)
        return;
    struct linked_symbol *symbol = relocation->symbol < linking->symbols.count
                                       ? &linking->symbols.items[relocation->symbol]
                                       : NULL;
    if (!file->set && !relocation->symbol)
        fixup.kind.role = FIXUP_BASE;
    linking->error = aim(linking, section, symbol && symbol->facts.name ? symbol : NULL, &fixup);
    if (!linking->error)
        linking->error = PUSH(linking->fixups, {fixup, (uint32_t)(section - file->sections.items),
                                                linking->fixups.count});
}

static int by_place(const void *a, const void *b) {
    const struct placed_fixup *x = a, *y = b;
    if (x->section != y->section)
        return COMPARE(x->section, y->section);
    return x->fixup.address != y->fixup.address ? COMPARE(x->fixup.address, y->fixup.address)
                                                : COMPARE(x->order, y->order);
}

static llscope_error *keep_fixups(struct linking *linking) {
    struct code_file *file = linking->file;
    SORT(linking->fixups, by_place);
    FOR_EACH (placed, linking->fixups) {
        struct code_section *section = &file->sections.items[placed->section];
        section->first_fixup = section->fixup_count ? section->first_fixup : file->fixups.count;
        TRY(PUSH(file->fixups, placed->fixup));
        section->fixup_count++;
    }
    return NULL;
}

llscope_error *fixups_read(struct code_file *file) {
    struct linking linking = {file, .binds_now = dynamic_binds_now(file)};
    bridge_object_table_symbols(file->object, !file->relocatable, take_symbol, &linking);
    bridge_object_table_relocations(file->object, take_relocation, &linking);
    llscope_error *error = linking.error ? linking.error : keep_fixups(&linking);
    array_free(&linking.symbols);
    array_free(&linking.fixups);
    map_free(&linking.slots);
    return error;
}
