#include "reader/contexts/paths.h"

// One of the frames of a call site. A site has several where functions were inlined.
struct site_frame {
    const struct unit *unit;
    uint32_t function, site, location;
};

static struct site_frame innermost_frame(const struct contexts *contexts,
                                         struct known_context context, uint32_t link) {
    const struct unit *unit = context.function->unit;
    uint32_t site = contexts_site(contexts, context, link);
    return (struct site_frame){
        unit, context.function->row, site,
        site ? unit->instructions.items[unit->sites.items[site].instruction].location : 0};
}

static const struct unit_location *place_of(struct site_frame frame) {
    return &frame.unit->locations.items[frame.location];
}

static const char *symbol_of(struct site_frame frame) {
    name_id name = place_of(frame)->function;
    return unit_name(frame.unit, name ? name : frame.unit->functions.items[frame.function].symbol);
}

static struct object_identity identity_of(struct site_frame frame, enum object_kind kind) {
    const struct unit_location *place = place_of(frame);
    return (struct object_identity){
        kind,
        NULL,
        symbol_of(frame),
        unit_name(frame.unit, place->file),
        place->line,
        place->column,
        place->line || !frame.site ? 0 : frame.unit->header.site_base + frame.site};
}

static llscope_error *add_frames(struct path_finder *finder, struct site_frame frame,
                                 uint32_t *path) {
    SCOPED_ARRAY index_array locations = {0};
    do
        TRY(PUSH(locations, frame.location));
    while ((frame.location = place_of(frame)->inlined_at));
    while (locations.count) {
        frame.location = locations.items[--locations.count];
        TRY(object_table_add_frame(finder->objects, identity_of(frame, OBJECT_UNKNOWN),
                                   place_of(frame)->inlined_at, path));
    }
    return NULL;
}

// Adds the frames that lie between a context and its parent's caller.
static llscope_error *add_caller(struct path_finder *finder, struct known_context context,
                                 uint32_t *path) {
    struct known_context parent = contexts_find(finder->contexts, context.parent);
    if (!parent.function)
        return NULL;
    struct site_frame frame = innermost_frame(finder->contexts, parent, context.link);
    TRY(add_frames(finder, frame, path));
    const struct unit *unit = frame.unit;
    const struct unit *own = context.function->unit;
    const char *callee =
        unit_name(unit, unit->functions.items[unit->sites.items[frame.site].callee].symbol);
    bool is_called_back =
        !(context.flags & CONTEXT_CALLED) && *callee &&
        !equal(callee, unit_name(own, own->functions.items[context.function->row].symbol));
    return is_called_back
               ? object_table_add_frame(finder->objects,
                                        (struct object_identity){.function = callee}, false, path)
               : NULL;
}

static llscope_error *find_callers(struct path_finder *finder, uint32_t number, uint32_t *path) {
    SCOPED_ARRAY index_array unknown = {0};
    TRY(EXTEND(finder->callers, number + 1UL));
    for (; number && !finder->callers.items[number];
         number = contexts_find(finder->contexts, number).parent)
        TRY(PUSH(unknown, number));
    *path = number ? finder->callers.items[number] - 1 : 0;
    while (unknown.count) {
        number = unknown.items[--unknown.count];
        struct known_context context = contexts_find(finder->contexts, number);
        TRY(context.function ? add_caller(finder, context, path) : NULL);
        finder->callers.items[number] = *path + 1;
    }
    return NULL;
}

// A bit for each argument that says how much a call allocates.
static uint32_t size_arguments(const struct unit *unit, uint32_t row) {
    static const struct {
        const char *symbols;
        uint32_t arguments;
    } known[] = {
        {"strdup wcsdup", 1 << 0},
        {"strndup", 1 << 0 | 1 << 1},
        {"aligned_alloc memalign mmap mmap64", 1 << 1},
        {"posix_memalign mremap", 1 << 2},
    };
    const struct unit_site *site = &unit->sites.items[row];
    const struct unit_function *callee = &unit->functions.items[site->callee];
    const char *symbol = unit_name(unit, callee->symbol);
    for (size_t i = 0; i < LENGTH(known); i++)
        if (is_one_of(symbol, known[i].symbols))
            return known[i].arguments;
    if (has_prefix_in(symbol, "_Znw _Zna"))
        return 1 << 0;
    const char *signature = unit_name(unit, site->callee ? callee->signature : site->signature);
    uint32_t numbers = 0;
    for (unsigned i = 0; i < WRAPPING_ARGUMENTS && (signature = strchr(signature, ',')); i++)
        numbers |= (uint32_t)(*++signature == SIGNATURE_INTEGER) << i;
    return numbers;
}

static uint32_t parameters_behind(uint64_t sources, uint32_t arguments) {
    uint32_t parameters = 0;
    for (unsigned i = 0; i < WRAPPING_ARGUMENTS; i++)
        parameters |= arguments >> i & 1 ? (uint8_t)(sources >> 8 * i) : 0U;
    return parameters;
}

// Goes outwards from the call that allocated.
struct search {
    struct path_finder *finder;
    uint32_t sizes; // the arguments of the present call that give the size; 0 past all wrappers
    struct site_frame first, found;    // of the user's frames; without a unit, there is none yet
    ARRAY(struct site_frame) wrappers; // the user's
    uint32_t passed;                   // how many of those lie within the one that was found
};

static void search_free(struct search *search) {
    array_free(&search->wrappers);
}

static llscope_error *look_at_frame(struct search *search, struct site_frame frame, bool wraps) {
    bool is_users = !place_of(frame)->system;
    if (is_users && !search->first.unit)
        search->first = frame;
    if (is_wrapper(search->finder->named, symbol_of(frame))) {
        search->found.unit = NULL;
        search->sizes = search->finder->keeps_wrappers ? 0 : UINT8_MAX;
        return NULL;
    }
    if (!is_users || search->found.unit)
        return NULL;
    if (wraps)
        return PUSH(search->wrappers, frame);
    search->found = frame;
    search->passed = search->wrappers.count;
    return NULL;
}

static llscope_error *look_at_site(struct search *search, struct site_frame frame) {
    const struct contexts *contexts = search->finder->contexts;
    uint64_t whole = frame.site ? contexts_wrapping(contexts, frame.unit, 0, frame.site) : 0;
    if (whole)
        search->sizes = parameters_behind(whole, search->sizes);
    do {
        if (!whole)
            search->sizes =
                frame.location
                    ? parameters_behind(contexts_wrapping(contexts, frame.unit, frame.location, 0),
                                        search->sizes)
                    : 0;
        TRY(look_at_frame(search, frame, search->sizes));
    } while ((frame.location = place_of(frame)->inlined_at));
    return NULL;
}

static llscope_error *search_path(struct search *search, struct known_context context,
                                  uint32_t link) {
    const struct contexts *contexts = search->finder->contexts;
    while (context.function && (!search->found.unit || search->finder->named->count)) {
        TRY(look_at_site(search, innermost_frame(contexts, context, link)));
        // The arguments were not those of the site.
        search->sizes = context.flags & CONTEXT_CALLED ? search->sizes : 0;
        link = context.link;
        context = contexts_find(contexts, context.parent);
    }
    return NULL;
}

static llscope_error *find_object(struct path_finder *finder, struct known_context context,
                                  uint32_t link, uint32_t *object) {
    struct site_frame call = innermost_frame(finder->contexts, context, link);
    if (!call.site)
        return NULL;
    SCOPED(search_free)
    struct search search = {finder,
                            finder->keeps_wrappers ? 0 : size_arguments(call.unit, call.site)};
    TRY(search_path(&search, context, link));
    // A thread may start in a wrapper, and a host may call one.
    if (!search.found.unit && search.wrappers.count) {
        search.passed = search.wrappers.count - 1;
        search.found = LAST(search.wrappers);
    }
    const struct object by_stack = finder->objects->objects.items[*object];
    // The call may have gone to code that has a line of the user's, and no contexts.
    if (!search.found.unit ||
        (finder->contexts->has_other_code && by_stack.function &&
         (finder->named->count ||
          !equal(names_get(&finder->objects->names, by_stack.function), symbol_of(search.first)))))
        return NULL;
    TRY(object_table_find(finder->objects, identity_of(search.found, by_stack.kind), object));
    for (uint32_t i = 0; i < search.passed; i++)
        TRY(object_table_add_wrapper(finder->objects, *object, symbol_of(search.wrappers.items[i]),
                                     search.passed - i));
    return NULL;
}

llscope_error *paths_find(struct path_finder *finder, uint64_t origin, uint32_t *object) {
    uint32_t link = origin_link(origin);
    uint32_t number = contexts_owner(finder->contexts, link);
    struct known_context context = contexts_find(finder->contexts, number);
    uint32_t path = 0;
    if (context.function) {
        TRY(find_callers(finder, number, &path));
        TRY(add_frames(finder, innermost_frame(finder->contexts, context, link), &path));
        TRY(find_object(finder, context, link, object));
    }
    if (origin & ORIGIN_DEEPER)
        TRY(object_table_add_frame(finder->objects, (struct object_identity){.function = "…"},
                                   false, &path));
    return object_table_find_path(finder->objects, path, object);
}
