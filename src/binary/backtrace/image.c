#include "binary/backtrace/image.h"

#include "base/file.h"
#include "binary/backtrace/routines.h"
#include "binary/symbolize/sections.h"

#include <elf.h>
#include <sys/auxv.h>

static int by_address(const void *a, const void *b) {
    const struct image_symbol *x = a, *y = b;
    if (x->address != y->address)
        return COMPARE(x->address, y->address);
    // The last at an address is the one that names it.
    return x->weak != y->weak ? COMPARE(y->weak, x->weak) : COMPARE(y->name, x->name);
}

void image_sort_symbols(struct image *image) {
    SORT(image->symbols, by_address);
}

void image_close(struct image *image) {
    routines_destroy(image->routines);
    if (image->debug_info)
        debug_info_close(image->debug_info);
    free(image->debug_info);
    array_free(&image->sections);
    bridge_object_destroy(image->object);
    image->routines = NULL;
    image->debug_info = NULL;
    image->object = NULL;
    image->opened = false;
}

void image_destroy(struct image *image) {
    image_close(image);
    text_free(&image->bytes);
    names_free(&image->names);
    array_free(&image->symbols);
    array_free(&image->units);
    map_free(&image->definitions);
    free(image->path);
    free(image);
}

// Running out of memory here only leaves an address without a name.
static void take_library_symbol(void *user, const struct bridge_symbol *symbol) {
    struct image *image = user;
    bool ifunc = symbol->type == STT_GNU_IFUNC;
    if (!symbol->size || !(symbol->code || ifunc || symbol->type == STT_OBJECT))
        return;
    name_id name = names_add(&image->names, symbol->name.bytes, symbol->name.length);
    if (name)
        (void)PUSH(image->symbols,
                   {symbol->address.value + image->bias, symbol->size, name, symbol->code,
                    symbol->address, symbol->weak, symbol->dynamic, ifunc, symbol->local,
                    symbol->local && symbol->source.length ? symbol->source_number : 0});
}

struct jit_symbols {
    struct image *image;
    struct map by_name; // to 1 + the symbol's index
};

static void take_jit_symbol(void *user, const struct bridge_symbol *symbol) {
    struct jit_symbols *known = user;
    name_id name = names_add(&known->image->names, symbol->name.bytes, symbol->name.length);
    uint64_t index = name ? map_get(&known->by_name, name) : 0;
    if (!index)
        return;
    known->image->symbols.items[index - 1].in_file = symbol->address;
    known->image->symbols.items[index - 1].local = symbol->local;
}

// The loader gives the executable no name, and the recorded one is a fork of this one.
static const char *file_of(const struct image *image) {
    return image->path && !*image->path ? "/proc/self/exe" : image->path;
}

static bool is_unchanged(const struct image *image) {
    struct stat status;
    if (!image->file.inode)
        return true;
    if (stat(image->path, &status) != 0)
        return false;
    struct file_identity now = file_identity_of(&status);
    return memcmp(&now, &image->file, sizeof now) == 0;
}

llscope_error *image_keep_if(struct image *image, const char *section) {
    bridge_object *object = object_open(image->path);
    SCOPED_ARRAY section_list sections = {0};
    llscope_error *error = object ? sections_read(object, &sections) : NULL;
    bool wanted = sections_named(&sections, section);
    bridge_object_destroy(object);
    if (!error && wanted)
        error = file_read(image->path, &image->bytes);
    if (error || !is_unchanged(image))
        text_clear(&image->bytes);
    return error;
}

// It has no file, but the kernel gives the same one to every process.
static struct slice own_vdso(void) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    return (struct slice){(const char *)header,
                          header ? header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) : 0};
}

bridge_object *image_open_object(const struct image *image) {
    struct slice kept = image->path && equal(image->path, "linux-vdso.so.1")
                            ? own_vdso()
                            : (struct slice){image->bytes.bytes, image->bytes.length};
    if (kept.length)
        return bridge_object_from_bytes(kept);
    return image->path && is_unchanged(image) ? object_open(file_of(image)) : NULL;
}

static void open_library(struct image *image) {
    image->object = image_open_object(image);
    if (!image->object)
        return;
    llscope_error_destroy(sections_read(image->object, &image->sections));
    bridge_object_symbols(image->object, take_library_symbol, image);
    SORT(image->symbols, by_address);
}

void image_open(struct image *image) {
    if (image->opened)
        return;
    image->opened = true;
    if (image->path) {
        open_library(image);
        return;
    }
    image->object =
        bridge_object_from_bytes((struct slice){image->bytes.bytes, image->bytes.length});
    struct jit_symbols known = {image};
    for (uint32_t i = 0; i < image->symbols.count; i++)
        if (image->symbols.items[i].name)
            (void)map_put(&known.by_name, image->symbols.items[i].name, i + 1UL);
    if (image->object)
        bridge_object_symbols(image->object, take_jit_symbol, &known);
    map_free(&known.by_name);
}

const struct image_symbol *image_symbol_at(const struct image *image, uint64_t address) {
    const struct image_symbol *found = NULL;
    for (uint32_t low = 0, high = image->symbols.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (image->symbols.items[middle].address <= address) {
            found = &image->symbols.items[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found && address - found->address < found->size ? found : NULL;
}

struct located image_locate(struct image *image, uint64_t address) {
    image_open(image);
    const struct image_symbol *symbol = image_symbol_at(image, address);
    if (image->path)
        return (struct located){image, symbol, {BRIDGE_ANY_SECTION, address - image->bias}};
    uint64_t offset = symbol->in_file.value + address - symbol->address;
    return (struct located){image, symbol, {symbol->in_file.section, offset}};
}

struct slice located_bytes(struct located located) {
    const struct bridge_section_header *section =
        located.image ? sections_at(&located.image->sections, located.in_file.value, 0) : NULL;
    uint64_t offset = section ? located.in_file.value - section->address : 0;
    return section && offset < section->bytes.length
               ? (struct slice){section->bytes.bytes + offset, section->bytes.length - offset}
               : (struct slice){0};
}

struct located image_find_function(struct image *image, const char *symbol) {
    name_id name = image->path ? 0 : names_find(&image->names, symbol);
    FOR_EACH (candidate, image->symbols) {
        if (name && candidate->name == name && candidate->code) {
            image_open(image);
            return (struct located){image, candidate, candidate->in_file};
        }
    }
    return (struct located){0};
}

bool image_address_of(const struct image *image, struct bridge_address in_file, uint64_t *address) {
    if (image->path) {
        *address = in_file.value + image->bias;
        return true;
    }
    FOR_EACH (symbol, image->symbols) {
        uint64_t offset = in_file.value - symbol->in_file.value;
        if (symbol->in_file.section == in_file.section && offset < symbol->size) {
            *address = symbol->address + offset;
            return true;
        }
    }
    return false;
}

struct debug_info *image_debug_info(struct image *image) {
    image_open(image);
    if (image->debug_info || !image->object)
        return image->debug_info;
    image->debug_info = calloc(1, sizeof *image->debug_info);
    llscope_error *error = image->debug_info
                               ? debug_info_open(image->debug_info, image->object, file_of(image),
                                                 (struct debug_search){0})
                               : NULL;
    if (error)
        image->debug_info->failed = true;
    llscope_error_destroy(error);
    return image->debug_info;
}
