#include "binary/backtrace/registered.h"

#include "arch/arch.h"
#include "binary/symbolize/sections.h"

#include <elf.h>

struct reading {
    struct image *image;
    bridge_object *object;
    section_list sections;
    llscope_error *error;
};

static void reading_free(struct reading *reading) {
    array_free(&reading->sections);
    bridge_object_destroy(reading->object);
}

static void take_symbol(void *user, const struct bridge_symbol *symbol) {
    struct reading *reading = user;
    if (symbol->source.length && !reading->image->source)
        reading->image->source =
            names_add(&reading->image->names, symbol->source.bytes, symbol->source.length);
    uint64_t section = symbol->address.section;
    uint64_t start =
        section < reading->sections.count ? reading->sections.items[section].address : 0;
    if (start && symbol->size && symbol->name.length && (symbol->section_flags & SHF_EXECINSTR) &&
        !reading->error)
        reading->error = image_add_symbol(reading->image, symbol->name,
                                          start + symbol->address.value, symbol->size, true);
}

llscope_error *images_add_registered(struct images *images, uint64_t epoch, struct slice file,
                                     struct image **image) {
    TRY(images_begin_object(images, epoch, file, image));
    struct text *bytes = &(*image)->bytes;
    SCOPED(reading_free)
    struct reading reading = {
        *image, bridge_object_from_bytes((struct slice){text_string(bytes), bytes->length})};
    struct bridge_object_facts facts = {0};
    if (reading.object)
        facts = bridge_object_describe(reading.object);
    if (!facts.relocatable || facts.machine != ELF_MACHINE ||
        facts.pointer_bytes != sizeof(void *)) {
        images_forget(images, *image);
        *image = NULL;
        return NULL;
    }
    TRY(sections_read(reading.object, &reading.sections));
    // That leaves the file as the compiler wrote it, like any other JIT object's.
    FOR_EACH (section, reading.sections)
        memset(bytes->bytes + section->header_offset + offsetof(Elf64_Shdr, sh_addr), 0,
               sizeof(Elf64_Addr));
    (*image)->registered = true;
    bridge_object_symbols(reading.object, take_symbol, &reading);
    TRY(reading.error);
    return images_end_object(images, *image);
}
