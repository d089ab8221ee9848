// gdb's JIT interface: a list of object files, and a function with a breakpoint on it.
#include "jit/expose.h"

#include "base/map.h"
#include "base/names.h"
#include "jit/object_file.h"

#include <elf.h>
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

struct copy {
    struct object_file file;
    char *bytes;
    struct names names;
    struct map addresses; // by 1 + a symbol's name
};

static void copy_free(struct copy *copy) {
    object_file_close(&copy->file);
    names_free(&copy->names);
    map_free(&copy->addresses);
}

static void set_address(const struct copy *copy, const struct bridge_section_header *section,
                        uint64_t address) {
    memcpy(copy->bytes + section->header_offset + offsetof(Elf64_Shdr, sh_addr), &address,
           sizeof address);
}

static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    const struct copy *copy = user;
    name_id name = names_find(&copy->names, symbol->name.bytes);
    if (name)
        set_address(copy, &copy->file.sections.items[symbol->address.section],
                    map_get(&copy->addresses, name + 1UL) - symbol->address.value);
}

// A section lies where its symbols do. gdb relocates the debug info and unwind tables by that.
static llscope_error *set_addresses(const struct bridge_linked_object *object, char *bytes) {
    SCOPED(copy_free) struct copy copy = {.bytes = bytes};
    TRY(object_file_open(object->bytes, &copy.file));
    for (const struct bridge_linked_symbol *symbol = object->symbols;
         symbol < object->symbols + object->symbol_count; symbol++)
        if (!symbol->external)
            TRY(map_put(&copy.addresses,
                        names_add(&copy.names, symbol->name.bytes, symbol->name.length) + 1UL,
                        symbol->address));
    bridge_object_symbols(copy.file.object, take_symbol, &copy);
    const struct bridge_section_header *eh_frame = sections_named(&copy.file.sections, ".eh_frame");
    if (eh_frame)
        set_address(&copy, eh_frame, object->eh_frame);
    return text_check(&copy.names.text);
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
        set_addresses(object, memcpy(made->bytes, object->bytes.bytes, object->bytes.length));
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
