// gdb's JIT interface: a list of object files, and a function with a breakpoint on it.
#include "jit/expose.h"

#include "base/elf_object.h"
#include "base/names.h"

#include <pthread.h>
#include <stddef.h>

struct gdb_entry {
    struct gdb_entry *next, *previous;
    const char *object;
    uint64_t size;
    char bytes[];
};

enum { GDB_REGISTER = 1, GDB_UNREGISTER = 2 };

// LLVM defines both.
extern struct {
    uint32_t version, action;
    struct gdb_entry *subject, *first;
} descriptor __asm__("__jit_debug_descriptor");
void tell_gdb(void) __asm__("__jit_debug_register_code");

static pthread_mutex_t list_lock = PTHREAD_MUTEX_INITIALIZER;

static void place_section(const struct elf_object *file, char *copy, uint32_t index,
                          uint64_t address) {
    memcpy(copy + file->header.e_shoff + index * sizeof(Elf64_Shdr) + offsetof(Elf64_Shdr, sh_addr),
           &address, sizeof address);
}

// A section lies where its symbols do. gdb relocates the debug info and unwind tables by that.
static llscope_error *place_sections(const struct bridge_linked_object *object, char *copy) {
    struct elf_object file;
    TRY(elf_object_open(object->bytes.bytes, object->bytes.length, &file));
    SCOPED(names_free) struct names names = {0};
    SCOPED_MAP struct map addresses = {0};
    for (const struct bridge_linked_symbol *symbol = object->symbols;
         symbol < object->symbols + object->symbol_count; symbol++)
        if (!symbol->external)
            TRY(map_put(&addresses,
                        names_add(&names, symbol->name.bytes, symbol->name.length) + 1UL,
                        symbol->address));
    for (uint32_t i = 1; i < file.symbol_count; i++) {
        uint32_t section = 0;
        Elf64_Sym symbol = elf_symbol(&file, i, &section);
        name_id name = names_find(&names, elf_name(&file, file.symbol_names, symbol.st_name));
        if (section && name)
            place_section(&file, copy, section, map_get(&addresses, name + 1UL) - symbol.st_value);
    }
    for (uint32_t i = 1; i < file.section_count; i++)
        if (equal(elf_name(&file, file.section_names, elf_section(&file, i).sh_name), ".eh_frame"))
            place_section(&file, copy, i, object->eh_frame);
    return text_check(&names.text);
}

static void announce(struct gdb_entry *entry, uint32_t action) {
    descriptor.subject = entry;
    descriptor.action = action;
    tell_gdb();
}

llscope_error *gdb_register(const struct bridge_linked_object *object, struct gdb_entry **entry) {
    struct gdb_entry *made = malloc(sizeof *made + object->bytes.length);
    if (!made)
        return error_no_memory();
    *made = (struct gdb_entry){.object = made->bytes, .size = object->bytes.length};
    llscope_error *error =
        place_sections(object, memcpy(made->bytes, object->bytes.bytes, object->bytes.length));
    if (error) {
        free(made);
        return error;
    }
    pthread_mutex_lock(&list_lock);
    made->next = descriptor.first;
    if (made->next)
        made->next->previous = made;
    descriptor.first = *entry = made;
    announce(made, GDB_REGISTER);
    pthread_mutex_unlock(&list_lock);
    return NULL;
}

void gdb_unregister(struct gdb_entry *entry) {
    if (!entry)
        return;
    pthread_mutex_lock(&list_lock);
    *(entry->previous ? &entry->previous->next : &descriptor.first) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    announce(entry, GDB_UNREGISTER);
    pthread_mutex_unlock(&list_lock);
    free(entry);
}
