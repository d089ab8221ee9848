// Where paths meet. Each value can only become vaguer, and only a few times, so a walk ends.
#include "machine/value.h"

#include "machine/extents.h"

#include <elf.h>

bool value_mentions(const struct value *value, uint64_t *bits) {
    if (value->kind == VALUE_MENTIONED)
        *bits |= (uint64_t)value->number;
    else if (value->kind == VALUE_CONSTANT && value->id - 1 < MOST_MENTIONED_BITS)
        *bits |= 1ULL << (value->id - 1);
    else
        return value_is_plain(value) && !value->number;
    return true;
}

bool value_as_guess(const struct code_file *file, const struct value *value, struct value *guess) {
    struct value base = value_base(value);
    if (base.kind != VALUE_CONSTANT || base.id || !value_is_base(file, &base))
        return false;
    uint64_t address = value_address(file, &base);
    const struct code_section *section = code_section_at(file, address);
    // An object's GOT is in no section. Tables are counted from it too.
    if (section && ((section->flags & SHF_STRINGS) ||
                    ((section->flags & (SHF_WRITE | SHF_EXECINSTR)) == SHF_WRITE &&
                     !has_prefix_in(section->name, ".data.rel.ro .got"))))
        return false;
    *guess = (struct value){base.number, .kind = VALUE_GUESS};
    return true;
}

static struct value joined_in_stack(const struct value *old, const struct value *new, bool widens) {
    if (old->shift || new->shift || ((old->flags ^ new->flags) & VALUE_OF_PROCESS))
        return (struct value){0};
    struct value joined = *old;
    joined.flags &= (uint16_t)(new->flags | ~VALUE_WAS_POINTER);
    joined.flags |= new->flags & (VALUE_GROWN | VALUE_DOUBTED);
    if (old->id != new->id || old->number != new->number)
        joined.id = STACK_LOOSE;
    if (new->number < old->number && widens)
        joined.flags |= VALUE_GROWN;
    else
        joined.number = MIN_OF(old->number, new->number);
    return joined;
}

static uint64_t common_divisor(uint64_t a, uint64_t b) {
    return b ? common_divisor(b, a % b) : a;
}

// A loop over constructors may start a word before their array, and end a word after it.
static struct value as_inside(const struct code_file *file, const struct value *old,
                              const struct value *new) {
    uint64_t address = value_address(file, old);
    struct address_range object = code_array_around(file, address);
    struct address_range next = code_array_around(file, value_address(file, new));
    if (!object.end || (next.end && (next.start == object.end || next.end == object.start)))
        object = (struct address_range){object.end ? MIN_OF(object.start, next.start) : next.start,
                                        MAX_OF(object.end, next.end)};
    bool is_array = object.end && address + file->word_bytes - object.start <=
                                      object.end - object.start + file->word_bytes;
    object = is_array ? object : code_variable_around(file, address);
    return (struct value){
        old->number, old->number - (int64_t)(address - object.start),
        (uint32_t)(object.end - object.start), .kind = VALUE_INSIDE,
        .flags = (uint16_t)((old->flags & VALUE_PLACED) | (is_array ? 0 : VALUE_STEPPED))};
}

// A pointer that steps through one object. One past a variable's end is taken to belong to it only
// once the pointer is known to step.
static struct value joined_inside(const struct code_file *file, struct value old,
                                  const struct value *new) {
    if (old.kind == VALUE_CONSTANT && new->kind == VALUE_INSIDE)
        return joined_inside(file, *new, &old);
    if (old.kind == VALUE_CONSTANT && !value_is_address(file, &old) && !value_is_address(file, new))
        return (struct value){0};
    if (old.kind == VALUE_CONSTANT)
        old = as_inside(file, &old, new);
    uint64_t offset = (uint64_t)new->number - (uint64_t)old.other;
    bool belongs = new->kind == VALUE_INSIDE ? new->other == old.other && new->count == old.count
                   : old.flags & VALUE_STEPPED
                       ? offset < old.count
                       : offset + file->word_bytes <= old.count + (uint64_t)file->word_bytes;
    uint64_t stride = common_divisor(common_divisor(old.stride, new->stride),
                                     (uint64_t)MAX_OF(old.number, new->number) -
                                         (uint64_t)MIN_OF(old.number, new->number));
    if (!belongs || !stride || stride > UINT16_MAX ||
        (!file->fixed && !(old.flags & new->flags & VALUE_PLACED)))
        return (struct value){0};
    old.stride = (uint16_t)stride;
    return old;
}

static bool holds(const struct value *series, const struct value *value) {
    uint64_t offset = (uint64_t)value->number - (uint64_t)series->number;
    uint32_t count = value->kind == VALUE_CONSTANT ? 1 : value->count;
    if (series->kind != VALUE_SERIES || !series->count || !count ||
        ((series->flags ^ value->flags) & VALUE_PLACED) || offset % series->stride)
        return false;
    return (value->kind == VALUE_CONSTANT ||
            (value->kind == VALUE_SERIES && value->stride == series->stride)) &&
           offset / series->stride < series->count &&
           offset / series->stride + count <= series->count;
}

static bool is_pointer(const struct value *value) {
    return value->kind == VALUE_CONSTANT || value->kind == VALUE_INSIDE;
}

static struct value joined_apart(const struct code_file *file, const struct value *old,
                                 const struct value *new, bool widens) {
    uint64_t bits = 0;
    if (value_mentions(old, &bits) && value_mentions(new, &bits))
        return (struct value){(int64_t)bits, .kind = VALUE_MENTIONED};
    if (is_pointer(old) && is_pointer(new))
        return joined_inside(file, *old, new);
    if (holds(old, new))
        return *old;
    if (!widens && holds(new, old))
        return *new;
    if (old->kind != VALUE_UNKNOWN || new->kind != VALUE_UNKNOWN)
        return (struct value){0};
    bool bounded = old->count && new->count && old->shift == new->shift &&
                   (!widens || new->count <= old->count);
    return (struct value){.count = bounded ? MAX_OF(old->count, new->count) : 0,
                          .bytes = old->bytes && new->bytes ? MAX_OF(old->bytes, new->bytes) : 0,
                          .shift = bounded ? old->shift : 0};
}

struct value value_joined(const struct code_file *file, const struct value *old,
                          const struct value *new, bool widens) {
    if (old->kind == VALUE_STACK && new->kind == VALUE_STACK)
        return joined_in_stack(old, new, widens);
    struct value same = *new;
    same.id = old->id;
    same.flags = (uint16_t)((new->flags & ~VALUE_DOUBTED) | (old->flags & VALUE_DOUBTED));
    struct value joined = values_equal(old, &same) ? *old : joined_apart(file, old, new, widens);
    joined.flags |= joined.kind == VALUE_CONSTANT ? new->flags & VALUE_DOUBTED : 0;
    bool are_copies = old->id == new->id && old->kind != VALUE_CONSTANT &&
                      new->kind != VALUE_CONSTANT && old->kind != VALUE_STACK &&
                      new->kind != VALUE_STACK;
    if (joined.kind != VALUE_CONSTANT)
        joined.id = are_copies ? old->id : 0;
    return joined;
}
