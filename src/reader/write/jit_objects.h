// What the writer asks of a JIT's objects and their units.
#pragma once

#include "reader/write/writer.h"

// NULL unless it is a JIT's object with a unit.
static inline const struct unit *unit_of_object(const struct recording *recording,
                                                const struct image *image) {
    return image && image->unit < recording->units.count ? recording->units.items[image->unit]
                                                         : NULL;
}

// The rows of the functions of each such unit.
#define FOR_OBJECT_ROWS(image, unit_, row, recording)                                              \
    FOR_EACH (image, (recording)->images.list)                                                     \
        for (const struct unit *unit_ = unit_of_object(recording, *image); unit_; unit_ = NULL)    \
            for (uint32_t row = 1; row < unit_->functions.count; row++)

static inline bool is_exported_definition(const struct unit_function *function) {
    return (function->flags & (FUNCTION_DEFINED | FUNCTION_LOCAL)) == FUNCTION_DEFINED;
}

// A copy to look things up in, as the object's process saw them when the object was last there.
static inline struct images images_seen_by(const struct recording *recording,
                                           const struct image *object) {
    struct images seen = recording->images;
    seen.process = object->process;
    seen.as_of = object->removed;
    return seen;
}

// Where the object's calls of a function that it declares go, or 0.
static inline uint64_t linked_address(const struct recording *recording, const struct image *object,
                                      const struct unit *unit, uint32_t row) {
    const struct unit_function *function = &unit->functions.items[row];
    const char *symbol = unit_name(unit, function->symbol);
    return function->flags & FUNCTION_AT_ADDRESS
               ? process_to_image(&recording->processes, object->process,
                                  strtoull(symbol, NULL, 16))
               : image_import(object, symbol);
}

// The image that has such an address, or NULL. That of a stub becomes its function's.
static inline struct image *linked_image(const struct recording *recording,
                                         const struct image *object, uint64_t *address) {
    struct images seen = images_seen_by(recording, object);
    struct images at_link = seen;
    at_link.as_of = object->added + 1;
    struct image *image = images_find(&at_link, *address);
    // Objects that are linked together have their addresses before any of them is there.
    if (!image && (image = images_find_callee(&seen, address)) && image->removed &&
        image->process == object->process && image->removed <= object->added)
        return NULL;
    return image;
}
