#include "binary/backtrace/aliases.h"

#include "arch/arch.h"
#include "bridge/demangle.h"

enum { MOST_LISTED = 3, MOST_COMPARED = 64 };

// Nearly every function of these has aliases, and they are not linked with folding.
static bool is_of_the_system(const struct image *image) {
    return image->path &&
           is_one_of(basename(image->path), "libc.so.6 libm.so.6 " LOADER_NAME " linux-vdso.so.1");
}

// The same for a constructor's variants, and for the local aliases and clones of one function.
static name_id intern_function(struct names *names, const char *symbol) {
    // A legacy Rust name has dots and dollar signs before its hash.
    const char *hash = starts_with(symbol, "_ZN") ? strstr(symbol, "17h") : NULL;
    const char *end = hash ? hash : symbol;
    SCOPED_FREE char *stem = strndup(symbol, (size_t)(end - symbol) + strcspn(end, ".@$"));
    SCOPED_FREE char *name = stem ? bridge_demangle(stem) : NULL;
    names->text.failed |= !name;
    return names_intern(names, name);
}

void aliases_describe(struct text *note, struct located located, const char *shown) {
    const struct image_symbol *symbol = located.symbol;
    if (!symbol || symbol == located.image->symbols.items ||
        symbol[-1].address != symbol->address || is_of_the_system(located.image))
        return;
    struct names seen = {0};
    name_id newest = intern_function(&seen, shown);
    int others = 0;
    // The symbol that names an address is the last one there.
    for (ptrdiff_t i = 0; i < MOST_COMPARED && i <= symbol - located.image->symbols.items &&
                          symbol[-i].address == symbol->address && others <= MOST_LISTED;
         i++) {
        name_id name =
            symbol[-i].code && symbol[-i].size == symbol->size
                ? intern_function(&seen, names_get(&located.image->names, symbol[-i].name))
                : 0;
        if (name <= newest)
            continue;
        newest = name;
        text_add(note, others++ ? " or " : "the frame may instead be ");
        text_add(note, others > MOST_LISTED ? "another" : names_get(&seen, name));
    }
    if (others)
        text_add(note, ", which has the same code and address");
    note->failed |= seen.text.failed;
    names_free(&seen);
}
