#include "binary/embedded/linked.h"

#include <dlfcn.h>
#include <link.h>

static llscope_error *name_import(struct images *images, const struct image *image, void *library,
                                  const char *symbol) {
    void *address = dlsym(library, symbol);
    struct link_map *own = NULL;
    struct dl_find_object found;
    if (!address || dlinfo(library, RTLD_DI_LINKMAP, (void *)&own) != 0 ||
        _dl_find_object(address, &found) != 0 || found.dlfo_link_map != own)
        return NULL;
    uint64_t *name = map_slot(&images->imports, KEY(address) - own->l_addr + image->bias);
    if (name && !*name)
        *name = names_intern(&images->import_names, symbol);
    return name && *name ? NULL : error_no_memory();
}

llscope_error *linked_name_imports(struct images *images, struct unit *const *units, size_t count) {
    llscope_error *error = NULL;
    FOR_EACH (image, images->libraries) {
        void *library = (*image)->file.inode && !(*image)->executable && !(*image)->units.count
                            ? dlopen((*image)->path, RTLD_LAZY | RTLD_NOLOAD)
                            : NULL;
        for (size_t i = 0; library && i < count; i++) {
            for (uint32_t row = 1; units[i] && row < units[i]->functions.count; row++) {
                const struct unit_function *function = &units[i]->functions.items[row];
                if (function->flags == FUNCTION_ADDRESS_TAKEN)
                    error_keep_first(&error, name_import(images, *image, library,
                                                         unit_name(units[i], function->symbol)));
            }
        }
        if (library)
            dlclose(library);
    }
    return error;
}
