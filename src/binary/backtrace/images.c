#include "binary/backtrace/images.h"

#include "format/arena/program_file.h"

enum { GRANULE_BITS = 14 };

struct listed_image {
    struct image image; // first, since it is freed as one
    struct map imports; // by name
};

typedef ARRAY(struct image *) image_list;

static llscope_error *damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "the record of loaded code is damaged");
}

static llscope_error *new_image(struct images *images, struct image **image) {
    TRY(array_reserve(&images->list, sizeof(struct image *), images->list.count + 1UL));
    struct listed_image *listed = calloc(1, sizeof *listed);
    llscope_error *error = listed ? PUSH(images->list, (struct image *)listed) : error_no_memory();
    if (error)
        free(listed);
    else
        *image = (struct image *)listed;
    return error;
}

static llscope_error *add_linked_symbol(struct images *images, struct image *image,
                                        struct symbol_record symbol, const char *name,
                                        size_t room) {
    if (symbol.external) {
        TRY(map_put(&((struct listed_image *)image)->imports,
                    names_add(&image->names, name, room) + 1UL, symbol.address));
        // Where two names share an address, as memcpy and memmove may, the first is kept.
        const struct image *holder = images_find(images, symbol.address);
        if (!symbol.address || map_get(&images->imports, symbol.address) ||
            (holder && !holder->path && !holder->removed))
            return NULL;
        return map_put(&images->imports, symbol.address,
                       names_add(&images->import_names, name, room));
    }
    if (symbol.size >> 40 || symbol.address >> 57)
        return damaged();
    image->start = MIN_OF(image->start, symbol.address);
    image->end = MAX_OF(image->end, symbol.address + symbol.size);
    return PUSH(image->symbols,
                {symbol.address, symbol.size, names_add(&image->names, name, room), symbol.code});
}

// Symbols are in order, so a granule's list has the image last if it has it at all.
static llscope_error *index_image(struct images *images, struct image *image) {
    FOR_EACH (symbol, image->symbols) {
        for (uint64_t granule = symbol->address >> GRANULE_BITS;
             symbol->size && granule <= (symbol->address + symbol->size - 1) >> GRANULE_BITS &&
             (symbol->code || granule == symbol->address >> GRANULE_BITS);
             granule++) {
            uint64_t *slot = map_slot(&images->granules, granule + 1);
            if (!slot || (!*slot && !(*slot = KEY(calloc(1, sizeof(image_list)))))) {
                map_remove(&images->granules, granule + 1);
                return error_no_memory();
            }
            image_list *list = (image_list *)(uintptr_t)*slot;
            if (!list->count || LAST(*list) != image)
                TRY(PUSH(*list, image));
        }
    }
    return NULL;
}

llscope_error *images_add_object(struct images *images, const void *record, size_t size,
                                 struct image **added) {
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
    image->added = header.epoch;
    image->exact_frames = header.exact_frames;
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
    TRY(index_image(images, image));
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
    for (uint32_t i = images->libraries.count; i--;) {
        const struct image *known = images->libraries.items[i];
        if (known->start == header.start && known->end == header.end &&
            (!*path || equal(known->path, path)))
            return NULL;
        if (known->start < header.end && known->end > header.start)
            break;
    }
    // The loader gives the executable no name, and the recorded one is this one or a fork of it.
    SCOPED_FREE char *executable = *path ? NULL : realpath(program_file(), NULL);
    struct image *image = NULL;
    return images_add_file(images, header, executable ? executable : path, &image);
}

llscope_error *images_add_file(struct images *images, struct library_record header,
                               const char *path, struct image **image) {
    TRY(new_image(images, image));
    **image = (struct image){header.start,
                             header.end,
                             header.bias,
                             strdup(path),
                             .own = header.own,
                             .file = header.file,
                             .executable = header.executable};
    return (*image)->path ? PUSH(images->libraries, *image) : error_no_memory();
}

static void destroy(struct image *image) {
    map_free(&((struct listed_image *)image)->imports);
    image_destroy(image);
}

static void take_out(struct image **items, uint32_t *count, const struct image *image) {
    for (uint32_t i = *count; i--;) {
        if (items[i] == image) {
            memmove((void *)&items[i], (void *)&items[i + 1], (--*count - i) * sizeof(void *));
            return;
        }
    }
}

void images_forget(struct images *images, struct image *image) {
    FOR_EACH (symbol, image->symbols) {
        uint64_t last = symbol->code ? symbol->address + symbol->size : symbol->address;
        for (uint64_t granule = symbol->address >> GRANULE_BITS; granule <= last >> GRANULE_BITS;
             granule++) {
            image_list *list = map_get_pointer(&images->granules, granule + 1);
            if (list)
                take_out(list->items, &list->count, image);
            if (list && !list->count) {
                map_remove(&images->granules, granule + 1);
                array_free(list);
                free(list);
            }
        }
    }
    take_out(images->list.items, &images->list.count, image);
    destroy(image);
}

void images_free(struct images *images) {
    FOR_EACH (image, images->list)
        destroy(*image);
    FOR_MAP (granule, &images->granules) {
        array_free((void *)(uintptr_t)granule->value);
        free((void *)(uintptr_t)granule->value);
    }
    array_free(&images->list);
    array_free(&images->libraries);
    map_free(&images->granules);
    names_free(&images->import_names);
    map_free(&images->imports);
}

static bool was_there(const struct images *images, const struct image *image) {
    return !images->as_of ||
           (image->added < images->as_of && (!image->removed || image->removed >= images->as_of));
}

struct image *images_find(const struct images *images, uint64_t address) {
    const image_list *list = map_get_pointer(&images->granules, (address >> GRANULE_BITS) + 1);
    for (uint32_t i = list ? list->count : 0; i--;)
        if (was_there(images, list->items[i]) && image_symbol_at(list->items[i], address))
            return list->items[i];
    for (uint32_t i = images->libraries.count; i--;)
        if (address >= images->libraries.items[i]->start &&
            address < images->libraries.items[i]->end)
            return images->libraries.items[i];
    return NULL;
}

struct located images_locate(struct images *images, uint64_t address) {
    struct image *image = images_find(images, address);
    return image ? image_locate(image, address) : (struct located){0};
}

uint64_t image_import(const struct image *image, const char *symbol) {
    name_id name = names_find(&image->names, symbol);
    return name ? map_get(&((const struct listed_image *)image)->imports, name + 1UL) : 0;
}
