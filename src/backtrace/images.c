#include "backtrace/images.h"

#include "runtime/layout.h"

static llscope_error *damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "the record of loaded code is damaged");
}

static llscope_error *new_image(struct images *images, struct image **image) {
    TRY(array_reserve(&images->list, sizeof(struct image *), images->list.count + 1UL));
    *image = calloc(1, sizeof **image);
    return *image ? PUSH(images->list, *image) : error_no_memory();
}

static int by_address(const void *a, const void *b) {
    const struct image_symbol *x = a, *y = b;
    if (x->address != y->address)
        return COMPARE(x->address, y->address);
    // The last at an address is the one that names it.
    return x->weak != y->weak ? COMPARE(y->weak, x->weak) : COMPARE(y->name, x->name);
}

static llscope_error *add_linked_symbol(struct images *images, struct image *image,
                                        struct symbol_record symbol, const char *name,
                                        size_t room) {
    if (symbol.external) {
        name_id id = names_add(&images->import_names, name, room);
        // Where two names share an address, as memcpy and memmove may, the first is kept.
        bool is_new = symbol.address && !map_get(&images->imports, symbol.address);
        return is_new ? map_put(&images->imports, symbol.address, id) : NULL;
    }
    image->start = MIN_OF(image->start, symbol.address);
    image->end = MAX_OF(image->end, symbol.address + symbol.size);
    return PUSH(image->symbols,
                {symbol.address, symbol.size, names_add(&image->names, name, room), symbol.code});
}

llscope_error *images_add_object(struct images *images, const void *record, size_t size,
                                 const struct image **added) {
    struct object_record header;
    if (size < sizeof header)
        return damaged();
    memcpy(&header, record, sizeof header);
    uint64_t table_size = header.symbol_count * sizeof(struct symbol_record);
    if (header.names_size > size || header.object_size > size ||
        sizeof header + table_size + header.names_size + header.object_size != size)
        return damaged();
    const char *table = (const char *)record + sizeof header;
    const char *names = table + table_size;
    struct image *image = NULL;
    TRY(new_image(images, &image));
    image->unit = header.unit;
    image->start = UINT64_MAX;
    text_append(&image->bytes, names + header.names_size, header.object_size);
    for (size_t i = 0; i < header.symbol_count; i++) {
        struct symbol_record symbol;
        memcpy(&symbol, table + i * sizeof symbol, sizeof symbol);
        if (symbol.name >= header.names_size)
            return damaged();
        TRY(add_linked_symbol(images, image, symbol, names + symbol.name,
                              header.names_size - symbol.name));
    }
    SORT(image->symbols, by_address);
    *added = image;
    TRY(text_check(&image->bytes));
    return text_check(&image->names.text);
}

llscope_error *images_add_library(struct images *images, const void *record, size_t size) {
    const size_t path_offset = offsetof(struct library_record, path);
    struct library_record header;
    if (size <= sizeof header)
        return damaged();
    memcpy(&header, record, sizeof header);
    SCOPED_FREE char *path = strndup((const char *)record + path_offset, size - path_offset);
    if (!path)
        return error_no_memory();
    FOR_EACH (known, images->list)
        if ((*known)->path && (*known)->start == header.start && equal((*known)->path, path))
            return NULL;
    struct image *image = NULL;
    TRY(new_image(images, &image));
    *image = (struct image){header.start, header.end, header.bias, path, .own = header.own};
    path = NULL;
    return NULL;
}

void images_free(struct images *images) {
    FOR_EACH (image, images->list) {
        bridge_object_destroy((*image)->object);
        text_free(&(*image)->bytes);
        names_free(&(*image)->names);
        array_free(&(*image)->symbols);
        free((*image)->path);
        free(*image);
    }
    array_free(&images->list);
    names_free(&images->import_names);
    map_free(&images->imports);
}

// Running out of memory here only leaves an address without a name.
static void take_library_symbol(void *user, const struct bridge_symbol *symbol) {
    struct image *image = user;
    name_id name = names_add(&image->names, symbol->name.bytes, symbol->name.length);
    if (name && symbol->size)
        (void)PUSH(image->symbols, {symbol->address.value + image->bias, symbol->size, name,
                                    symbol->code, symbol->address, symbol->weak});
}

struct jit_symbols {
    struct image *image;
    struct map by_name; // to 1 + the symbol's index
};

static void take_jit_symbol(void *user, const struct bridge_symbol *symbol) {
    struct jit_symbols *known = user;
    name_id name = names_add(&known->image->names, symbol->name.bytes, symbol->name.length);
    uint64_t index = name ? map_get(&known->by_name, name) : 0;
    if (index)
        known->image->symbols.items[index - 1].in_file = symbol->address;
}

static void open_image(struct image *image) {
    if (image->opened)
        return;
    image->opened = true;
    if (image->path) {
        // The loader gives the executable no name, and the recorded one is a fork of this one.
        image->object = bridge_object_from_file(*image->path ? image->path : "/proc/self/exe");
        if (image->object)
            bridge_object_symbols(image->object, take_library_symbol, image);
        SORT(image->symbols, by_address);
        return;
    }
    image->object =
        bridge_object_from_bytes((struct bridge_string){image->bytes.bytes, image->bytes.length});
    struct jit_symbols known = {image};
    for (uint32_t i = 0; i < image->symbols.count; i++)
        if (image->symbols.items[i].name)
            (void)map_put(&known.by_name, image->symbols.items[i].name, i + 1UL);
    if (image->object)
        bridge_object_symbols(image->object, take_jit_symbol, &known);
    map_free(&known.by_name);
}

static const struct image_symbol *symbol_at(const struct image *image, uint64_t address) {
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

struct image *images_find(const struct images *images, uint64_t address) {
    for (uint32_t i = images->list.count; i--;) {
        struct image *image = images->list.items[i];
        if (address >= image->start && address < image->end &&
            (image->path || symbol_at(image, address)))
            return image;
    }
    return NULL;
}

struct located images_locate(struct images *images, uint64_t address) {
    struct image *image = images_find(images, address);
    if (!image)
        return (struct located){0};
    open_image(image);
    const struct image_symbol *symbol = symbol_at(image, address);
    if (image->path)
        return (struct located){image, symbol, {BRIDGE_ANY_SECTION, address - image->bias}};
    uint64_t offset = symbol->in_file.value + address - symbol->address;
    return (struct located){image, symbol, {symbol->in_file.section, offset}};
}

static struct located find_in(struct image *image, const char *symbol) {
    name_id name = image->path ? 0 : names_find(&image->names, symbol);
    FOR_EACH (candidate, image->symbols) {
        if (name && candidate->name == name && candidate->code) {
            open_image(image);
            return (struct located){image, candidate, candidate->in_file};
        }
    }
    return (struct located){0};
}

struct located images_find_function(struct images *images, struct image *near, const char *symbol) {
    struct located found = find_in(near, symbol);
    // Another object's function is the one that this name was linked to, not a static namesake.
    FOR_EACH (image, images->list) {
        struct located other = found.image ? found : find_in(*image, symbol);
        if (other.image && map_get(&images->imports, other.symbol->address))
            found = other;
    }
    return found;
}
