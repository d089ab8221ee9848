#include "binary/backtrace/images.h"

#include "binary/backtrace/processes.h"
#include "format/arena/program_file.h"
#include "machine/search.h"

enum { GRANULE_BITS = 12 };

struct listed_image {
    struct image image; // first, since it is freed as one
    struct map imports; // by name
    uint32_t first_stub, end_stub;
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

llscope_error *image_add_symbol(struct image *image, struct slice name, uint64_t address,
                                uint64_t size, bool is_code) {
    if (size >> 40 || address >> 57)
        return damaged();
    image->start = MIN_OF(image->start, address);
    image->end = MAX_OF(image->end, address + size);
    return PUSH(image->symbols,
                {address, size, names_add(&image->names, name.bytes, name.length), is_code});
}

static llscope_error *add_import(struct images *images, struct image *image, struct slice name,
                                 uint64_t address) {
    uint64_t in_process = address;
    if (images->processes)
        address = process_to_image(images->processes, images->process, address);
    TRY(map_put(&((struct listed_image *)image)->imports,
                names_add(&image->names, name.bytes, name.length) + 1UL, address));
    // Where two names share an address, as memcpy and memmove may, the first is kept.
    const struct image *holder = images_find(images, address);
    if (!address || map_get(&images->imports, address) ||
        (holder && !holder->path && !holder->removed))
        return NULL;
    // Outside the files, an address has another meaning in each process.
    if (images->processes && address == in_process)
        return NULL;
    return map_put(&images->imports, address,
                   names_add(&images->import_names, name.bytes, name.length));
}

// An object lists its stubs after its own symbols.
static llscope_error *add_stub(struct images *images, struct image *image, struct slice name,
                               uint64_t address) {
    struct listed_image *listed = (struct listed_image *)image;
    struct image_stub stub = {image, .name = names_add(&image->names, name.bytes, name.length)};
    FOR_EACH (symbol, image->symbols)
        stub.target = symbol->name == stub.name ? symbol->address : stub.target;
    if (!address || !stub.target)
        return NULL;
    stub.earlier = (uint32_t)map_get(&images->newest_stubs, address);
    listed->first_stub = listed->end_stub ? listed->first_stub : images->stubs.count;
    TRY(PUSH(images->stubs, stub));
    listed->end_stub = images->stubs.count;
    return map_put(&images->newest_stubs, address, images->stubs.count);
}

static uint64_t list_key(const struct images *images, uint32_t process, uint64_t granule) {
    enum { GRANULES_BITS = 37 };
    return granule + 1 + (images->processes ? (uint64_t)process << GRANULES_BITS : 0);
}

// A list is in the order of epochs, which may differ a little from that of the records.
static llscope_error *insert_once(image_list *list, struct image *image) {
    uint32_t at = list->count;
    while (at && list->items[at - 1]->added > image->added)
        at--;
    if (at && list->items[at - 1] == image)
        return NULL;
    TRY(PUSH(*list, image));
    memmove((void *)&list->items[at + 1], (void *)&list->items[at],
            (list->count - 1 - at) * sizeof(void *));
    list->items[at] = image;
    return NULL;
}

static llscope_error *index_image(struct images *images, struct image *image) {
    FOR_EACH (symbol, image->symbols) {
        for (uint64_t granule = symbol->address >> GRANULE_BITS;
             symbol->size && granule <= (symbol->address + symbol->size - 1) >> GRANULE_BITS &&
             (symbol->code || granule == symbol->address >> GRANULE_BITS);
             granule++) {
            uint64_t *slot = map_slot(&images->granules, list_key(images, image->process, granule));
            if (!slot || (!*slot && !(*slot = KEY(calloc(1, sizeof(image_list)))))) {
                map_remove(&images->granules, list_key(images, image->process, granule));
                return error_no_memory();
            }
            TRY(insert_once((image_list *)(uintptr_t)*slot, image));
        }
    }
    return NULL;
}

llscope_error *images_begin_object(struct images *images, uint64_t epoch, struct slice bytes,
                                   struct image **image) {
    TRY(new_image(images, image));
    (*image)->added = epoch;
    (*image)->process = images->process;
    (*image)->start = UINT64_MAX;
    text_append(&(*image)->bytes, bytes.bytes, bytes.length);
    return text_check(&(*image)->bytes);
}

llscope_error *images_end_object(struct images *images, struct image *image) {
    image_sort_symbols(image);
    TRY(index_image(images, image));
    return text_check(&image->names.text);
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
    TRY(images_begin_object(images, header.epoch,
                            (struct slice){names + header.names_size, header.object_size}, &image));
    image->unit = header.unit;
    image->exact_frames = header.exact_frames;
    for (size_t i = 0; i < header.symbol_count; i++) {
        struct symbol_record symbol;
        memcpy(&symbol, table + i * sizeof symbol, sizeof symbol);
        if (symbol.name >= header.names_size)
            return damaged();
        struct slice name = {names + symbol.name, header.names_size - symbol.name};
        TRY(symbol.external && symbol.code ? add_stub(images, image, name, symbol.address)
            : symbol.external
                ? add_import(images, image, name, symbol.address)
                : image_add_symbol(image, name, symbol.address, symbol.size, symbol.code));
    }
    *added = image;
    return images_end_object(images, image);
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
            image_list *list =
                map_get_pointer(&images->granules, list_key(images, image->process, granule));
            if (list)
                take_out(list->items, &list->count, image);
            if (list && !list->count) {
                map_remove(&images->granules, list_key(images, image->process, granule));
                array_free(list);
                free(list);
            }
        }
    }
    const struct listed_image *listed = (struct listed_image *)image;
    for (uint32_t i = listed->first_stub; i < listed->end_stub; i++)
        images->stubs.items[i].image = NULL;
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
    array_free(&images->stubs);
    map_free(&images->newest_stubs);
}

bool images_process_had(const struct images *images, const struct image *image) {
    if (image_is_of(images, image, images->process))
        return true;
    FOR_LINEAGE (process, images->processes, images->process)
        if (process->parent == image->process + 1)
            return image->added <= process->epoch &&
                   (!image->removed || image->removed > process->epoch);
    return false;
}

// Among one process's own objects. `as_of` is as in `images`.
static struct image *find_in_process(const struct images *images, uint32_t process, uint64_t as_of,
                                     const struct image *except, uint64_t address) {
    const image_list *list =
        map_get_pointer(&images->granules, list_key(images, process, address >> GRANULE_BITS));
    uint32_t end = !list   ? 0
                   : as_of ? FIRST_WHERE(at, list->count, list->items[at]->added >= as_of)
                           : list->count;
    for (uint32_t i = end; i--;) {
        struct image *image = list->items[i];
        if (image != except && (!as_of || !image->removed || image->removed >= as_of) &&
            image_symbol_at(image, address))
            return image;
    }
    return NULL;
}

struct image *images_find_other(const struct images *images, const struct image *except,
                                uint64_t address) {
    struct image *found = find_in_process(images, images->process, images->as_of, except, address);
    if (!images->processes || !images->granules.count)
        return found;
    // Each process counts its own epochs, so what a parent does after a fork is nothing to the
    // child.
    FOR_LINEAGE (process, images->processes, images->process)
        if (!found && process->parent)
            found =
                find_in_process(images, process->parent - 1, process->epoch + 1, except, address);
    return found;
}

struct image *images_find(const struct images *images, uint64_t address) {
    struct image *object = images_find_other(images, NULL, address);
    if (object)
        return object;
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

// A stub lasts as long as its JIT, so only what came later can have taken its address.
struct image *images_find_callee(const struct images *images, uint64_t *address) {
    struct image *holder = images_find(images, *address);
    for (uint64_t at = *address ? map_get(&images->newest_stubs, *address) : 0; at;
         at = images->stubs.items[at - 1].earlier) {
        const struct image_stub *stub = &images->stubs.items[at - 1];
        if (!stub->image || !images_process_had(images, stub->image) ||
            (images->as_of && stub->image->added >= images->as_of))
            continue;
        if (holder && (holder->path || holder->added > stub->image->added))
            break;
        *address = stub->target;
        return stub->image;
    }
    return holder;
}

struct located images_locate_callee(struct images *images, uint64_t *address) {
    struct image *image = images_find_callee(images, address);
    return image ? image_locate(image, *address) : (struct located){0};
}

uint64_t image_import(const struct image *image, const char *symbol) {
    name_id name = names_find(&image->names, symbol);
    return name ? map_get(&((const struct listed_image *)image)->imports, name + 1UL) : 0;
}
