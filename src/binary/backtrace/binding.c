#include "binary/backtrace/binding.h"

#include "binary/backtrace/processes.h"

static struct binding at_address(struct images *images, uint64_t address) {
    return (struct binding){images_locate(images, address)};
}

static bool is_same_symbol(struct located a, struct located b) {
    return a.symbol && b.symbol && a.image == b.image && a.symbol->address == b.symbol->address;
}

// Which of two libraries' definitions wins depends on how they were loaded, which is not recorded.
static struct binding find_exported(struct images *images, const char *name,
                                    struct located reached) {
    struct located found = {0};
    bool several = false;
    FOR_EACH (entry, images->libraries) {
        struct image *image = *entry;
        if (images_find(images, image->start) != image ||
            (images->processes &&
             process_from_image(images->processes, images->process, image->start) == image->start))
            continue;
        image_open(image);
        name_id id = names_find(&image->names, name);
        for (uint32_t i = 0; id && i < image->symbols.count; i++) {
            const struct image_symbol *symbol = &image->symbols.items[i];
            struct located candidate = {image, symbol, symbol->in_file};
            if (symbol->name != id || !symbol->exported)
                continue;
            if (found.image && found.image != image)
                return (struct binding){0};
            several |= found.image && !is_same_symbol(found, candidate);
            if (!is_same_symbol(found, reached) &&
                (!found.image || !found.symbol->ifunc || is_same_symbol(candidate, reached)))
                found = candidate;
        }
    }
    if (found.image && found.symbol->ifunc)
        return (struct binding){.ifunc = found.image};
    // llscope_interpose may have bound the name to a function that no library exports.
    bool namesake = located_name(reached) && equal(located_name(reached), name);
    if (!found.image || (!is_same_symbol(found, reached) && (several || namesake)))
        return (struct binding){0};
    // Of the symbols at one address, it must be the one that a frame there would have.
    return at_address(images, found.symbol->address);
}

// For a linker that does not say what it bound a name to. `*several` says that it is not known.
static struct located find_in_objects(const struct images *images, const char *name,
                                      bool *several) {
    struct located found = {0};
    FOR_EACH (image, images->list) {
        struct located candidate = image_find_function(*image, name);
        if (!candidate.image || candidate.symbol->local ||
            images_find(images, candidate.symbol->address) != *image)
            continue;
        *several |= found.image != NULL;
        found = candidate;
    }
    return found;
}

static struct binding find_from_jit(struct images *images, struct image *from, const char *name,
                                    struct located reached) {
    struct located found = image_find_function(from, name);
    uint64_t address = found.image ? found.symbol->address : image_import(from, name);
    if (address)
        return (struct binding){images_locate_callee(images, &address)};
    bool several = false;
    found = find_in_objects(images, name, &several);
    if (several)
        return (struct binding){0};
    return found.image ? (struct binding){found} : find_exported(images, name, reached);
}

struct binding binding_of(struct images *images, struct image *from, struct link link,
                          struct located reached) {
    uint64_t address = 0;
    if (link.kind == LINK_ADDRESS && image_address_of(from, link.address, &address))
        return at_address(images, address);
    if (link.kind == LINK_NAME)
        return from->path ? find_exported(images, link.name, reached)
                          : find_from_jit(images, from, link.name, reached);
    return (struct binding){.ifunc = link.kind == LINK_IFUNC ? from : NULL};
}
