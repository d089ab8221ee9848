// Works out where an object's symbols lie from where its sections do.
#include "jit/jit.h"

#include "jit/arch.h"
#include "jit/object_file.h"

#include <elf.h>

struct linking {
    ARRAY(uint64_t) addresses; // by section; 0 for one that was not loaded
    ARRAY(struct bridge_linked_symbol) symbols;
    struct placement placement;
    const struct bridge_section_header *section; // whose relocations are being read
    struct map imported;                         // by where the name lies
    llscope_error *error;
};

static void linking_free(struct linking *linking) {
    array_free(&linking->addresses);
    array_free(&linking->symbols);
    map_free(&linking->imported);
}

static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    struct linking *linking = user;
    uint64_t section = symbol->address.section;
    uint64_t start = section < linking->addresses.count ? linking->addresses.items[section] : 0;
    if (start && symbol->size && symbol->name.length && !linking->error)
        linking->error =
            PUSH(linking->symbols, {symbol->name, start + symbol->address.value, symbol->size,
                                    symbol->section_flags & SHF_EXECINSTR});
}

static void take_import(void *user, const struct bridge_relocation *relocation) {
    struct linking *linking = user;
    struct slice name = relocation->symbol;
    if (!name.length || relocation->target.section != BRIDGE_ANY_SECTION || linking->error ||
        map_get(&linking->imported, KEY(name.bytes)))
        return;
    uint64_t place = linking->addresses.items[linking->section->index] + relocation->offset;
    uint64_t address =
        linking->placement.engine
            ? bridge_engine_mapping(linking->placement.engine, name.bytes)
            : arch_relocated_symbol(relocation->type, place, relocation->target.value);
    if (address && !(linking->error = map_put(&linking->imported, KEY(name.bytes), true)))
        linking->error = PUSH(linking->symbols, {name, address, .external = true});
}

static void find_imports(const struct object_file *file, struct linking *linking) {
    FOR_EACH (section, file->sections) {
        linking->section = section;
        if ((section->flags & SHF_EXECINSTR) && linking->addresses.items[section->index])
            bridge_object_relocations(file->object, section->index, take_import, linking);
    }
}

llscope_error *jit_load_sections(struct jit_state *state, struct slice bytes,
                                 struct placement placement, struct code_key key) {
    SCOPED(object_file_close) struct object_file file;
    TRY(object_file_open(bytes, &file));
    SCOPED(linking_free) struct linking linking = {.placement = placement};
    struct bridge_linked_object object = {bytes};
    FOR_EACH (section, file.sections) {
        uint64_t address = section->flags & SHF_ALLOC
                               ? placement.address_of(placement.user, (uint32_t)section->index,
                                                      section->name.bytes)
                               : 0;
        TRY(PUSH(linking.addresses, address));
        if (address && equal(section->name.bytes, ".eh_frame")) {
            object.eh_frame = address;
            object.eh_frame_size = section->size;
        }
    }
    bridge_object_symbols(file.object, take_symbol, &linking);
    if (placement.is_relocated || placement.engine)
        find_imports(&file, &linking);
    TRY(linking.error);
    object.symbols = linking.symbols.items;
    object.symbol_count = linking.symbols.count;
    return jit_load(state, &object, key);
}
