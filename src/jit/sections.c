// Works out where an object's symbols lie from where its sections do.
#include "jit/jit.h"

#include "jit/object_file.h"

#include <elf.h>

struct linking {
    ARRAY(uint64_t) addresses; // by section; 0 for one that was not loaded
    ARRAY(struct bridge_linked_symbol) symbols;
    llscope_error *error;
};

static void linking_free(struct linking *linking) {
    array_free(&linking->addresses);
    array_free(&linking->symbols);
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

llscope_error *jit_load_sections(struct jit_state *state, struct slice bytes,
                                 llscope_section_callback address_of, void *user,
                                 struct code_key key) {
    SCOPED(object_file_close) struct object_file file;
    TRY(object_file_open(bytes, &file));
    SCOPED(linking_free) struct linking linking = {0};
    struct bridge_linked_object object = {bytes};
    FOR_EACH (section, file.sections) {
        uint64_t address = section->flags & SHF_ALLOC
                               ? address_of(user, (uint32_t)section->index, section->name.bytes)
                               : 0;
        TRY(PUSH(linking.addresses, address));
        if (address && equal(section->name.bytes, ".eh_frame")) {
            object.eh_frame = address;
            object.eh_frame_size = section->size;
        }
    }
    bridge_object_symbols(file.object, take_symbol, &linking);
    TRY(linking.error);
    object.symbols = linking.symbols.items;
    object.symbol_count = linking.symbols.count;
    return jit_load(state, &object, key);
}
