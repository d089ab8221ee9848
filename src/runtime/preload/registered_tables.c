// Stands in for the calls by which a JIT hands its unwind tables to the C++ unwinder.
#include "runtime/jit_code.h"
#include "runtime/preload/exports.h"
#include "runtime/preload/registered.h"
#include "runtime/preload/registered_lock.h"
#include "runtime/preload/withdrawn.h"

#include <dlfcn.h>
#include <link.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct known_table {
    const uint8_t *start;
    struct jit_code *code;
    uintptr_t code_start, code_end;
};

static void *known_tables; // a tree

static uint32_t word_at(const uint8_t *at) {
    uint32_t word = 0;
    memcpy(&word, at, sizeof word);
    return word;
}

// libgcc takes a whole section, which ends with a length of 0. libunwind takes one FDE, whose
// second word leads back to its CIE.
static struct jit_layout layout_of(const uint8_t *start) {
    const uint8_t *end = start;
    uint32_t to_cie = word_at(start) ? word_at(start + 4) : 0;
    while (word_at(end) && word_at(end) != UINT32_MAX && !(to_cie && end > start))
        end += 4 + word_at(end);
    const uint8_t *first = to_cie ? start + 4 - to_cie : start;
    struct jit_layout layout = {
        UINTPTR_MAX, 0, {first, (size_t)(end - first)}, (size_t)(start - first)};
    struct fde_range range;
    for (const uint8_t *at = start; cfi_next_fde(layout.eh_frame, &at, &range);) {
        layout.start = range.start < layout.start ? range.start : layout.start;
        layout.end = range.end > layout.end ? range.end : layout.end;
    }
    return layout;
}

static void add_table(const uint8_t *start) {
    REGISTERING;
    struct jit_layout layout = layout_of(start);
    struct known_table *known = layout.end ? malloc(sizeof *known) : NULL;
    if (!known)
        return;
    withdrawn_end(layout.start, layout.start + 1);
    *known = (struct known_table){start, NULL, layout.start, layout.end};
    struct known_table **filed = tsearch(known, &known_tables, registering_compare);
    if (filed && *filed == known)
        known->code = jit_code_add(layout, &(uint64_t){0});
    else
        free(known);
}

static void remove_table(const uint8_t *start) {
    REGISTERING;
    struct known_table **filed = tfind((const void *)&start, &known_tables, registering_compare);
    struct known_table *known = filed ? *filed : NULL;
    if (!known)
        return;
    tdelete(known, &known_tables, registering_compare);
    if (known->code)
        jit_code_remove(known->code);
    withdraw_code(known->code_start, known->code_end, NULL);
    free(known);
}

typedef void frame_function(void *);

// The caller may have come with an unwinder that is not in the global scope.
static frame_function *find_next(const char *name, const void *caller) {
    frame_function *next = (frame_function *)dlsym(RTLD_NEXT, name);
    struct dl_find_object found;
    if (next || _dl_find_object((void *)caller, &found) != 0 || !*found.dlfo_link_map->l_name)
        return next;
    void *library = dlopen(found.dlfo_link_map->l_name, RTLD_LAZY | RTLD_NOLOAD);
    next = library ? (frame_function *)dlsym(library, name) : NULL;
    if (library)
        dlclose(library);
    return next;
}

static void pass_on(frame_function *_Atomic *next, const char *name, const void *caller,
                    void *table) {
    if (!*next)
        *next = find_next(name, caller);
    // A caller that only looked for the name has found this library's, and needs the usual one.
    void *unwinder = *next ? NULL : dlopen("libgcc_s.so.1", RTLD_LAZY);
    if (unwinder)
        *next = (frame_function *)dlsym(unwinder, name);
    if (*next)
        (*next)(table);
}

EXPORTED frame_function register_frame __asm__("__register_frame");
EXPORTED frame_function deregister_frame __asm__("__deregister_frame");

void register_frame(void *table) {
    static frame_function *_Atomic next;
    if (table && registering_is_wanted()) {
        add_table(table);
        registered_watch((uintptr_t)__builtin_return_address(0));
    }
    pass_on(&next, "__register_frame", __builtin_return_address(0), table);
}

void deregister_frame(void *table) {
    static frame_function *_Atomic next;
    if (known_tables)
        remove_table(table);
    pass_on(&next, "__deregister_frame", __builtin_return_address(0), table);
}
