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
    image_sort_symbols(image);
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
    FOR_EACH (image, images->list)
        image_destroy(*image);
    array_free(&images->list);
    names_free(&images->import_names);
    map_free(&images->imports);
}

struct image *images_find(const struct images *images, uint64_t address) {
    for (uint32_t i = images->list.count; i--;) {
        struct image *image = images->list.items[i];
        if (address >= image->start && address < image->end &&
            (image->path || image_symbol_at(image, address)))
            return image;
    }
    return NULL;
}

struct located images_locate(struct images *images, uint64_t address) {
    struct image *image = images_find(images, address);
    return image ? image_locate(image, address) : (struct located){0};
}

struct located images_find_function(struct images *images, struct image *near, const char *symbol) {
    struct located found = image_find_function(near, symbol);
    // Another object's function is the one that this name was linked to, not a static namesake.
    FOR_EACH (image, images->list) {
        struct located other = found.image ? found : image_find_function(*image, symbol);
        if (other.image && map_get(&images->imports, other.symbol->address))
            found = other;
    }
    return found;
}
