#include "compiler/types/spots.h"

void displacement_add_stride(struct displacement *displacement, uint64_t stride) {
    for (uint32_t i = 0; i < displacement->stride_count; i++)
        if (displacement->strides[i] == stride)
            return;
    displacement->is_lost |= displacement->stride_count == MOST_STRIDES;
    if (stride && !displacement->is_lost)
        displacement->strides[displacement->stride_count++] = stride;
}

// Returns whether there were any.
static bool drop_multiples(struct displacement *displacement, uint64_t bytes) {
    uint32_t before = displacement->stride_count;
    displacement->stride_count = 0;
    for (uint32_t i = 0; i < before; i++)
        if (displacement->strides[i] % bytes)
            displacement->strides[displacement->stride_count++] = displacement->strides[i];
    return displacement->stride_count < before;
}

bool spot_descend(struct spot *spot) {
    if (spot->type->kind == DATA_ARRAY) {
        spot->type = spot->type->element;
        spot->offset %= spot->type->bytes;
        return true;
    }
    const struct data_member *member =
        spot->type->kind == DATA_STRUCT ? data_member_at(spot->type, spot->offset) : NULL;
    if (!member || member->is_bit_field)
        return false;
    spot->type = member->type;
    spot->offset -= member->first_bit / 8;
    return true;
}

// Every stride must be that of an array around the spot. Where a constant may be a part of the
// index, b[i - 1] looks like the end of the array before b.
static bool has_arrays_for(struct spot spot, struct displacement displacement) {
    bool is_sure = !displacement.is_folded || spot.type->arrays == 1;
    while (displacement.stride_count) {
        const struct data_type *type = spot.type;
        if (type->kind == DATA_UNION)
            return type->arrays;
        if (type->kind == DATA_ARRAY && drop_multiples(&displacement, type->element->bytes) &&
            !is_sure && spot.offset >= type->element->bytes)
            return false;
        if (!spot_descend(&spot))
            return false;
    }
    return true;
}

static bool is_in_open_array(struct spot spot) {
    while (spot.type->is_open && spot.type->kind != DATA_ARRAY)
        if (!spot_descend(&spot) || !spot.type->is_open)
            return false;
    return spot.type->is_open;
}

struct spot spot_in(const struct data_type *type, struct displacement displacement) {
    if (!type || displacement.is_lost)
        return (struct spot){0};
    struct spot spot = {type, (uint64_t)displacement.constant, .steps = type->kind == DATA_ARRAY};
    while (spot.type->kind == DATA_ARRAY)
        spot.type = spot.type->element;
    uint64_t bytes = spot.type->bytes;
    if (spot.steps || displacement.constant < 0 || !is_in_open_array(spot)) {
        if (!bytes || bytes > INT64_MAX)
            return (struct spot){0};
        spot.is_outside = !spot.steps && spot.offset >= bytes;
        spot.steps |= drop_multiples(&displacement, bytes);
        int64_t rest = displacement.constant % (int64_t)bytes;
        spot.offset = (uint64_t)rest + (rest < 0 ? bytes : 0);
    }
    spot.is_indexed = displacement.stride_count;
    return has_arrays_for(spot, displacement) ? spot : (struct spot){0};
}

struct search {
    const struct data_types *types;
    const struct data_type *type;
    LLVMTypeRef ir_type; // in place of the type
};

static struct spot in_member(struct spot spot, const struct data_member *member) {
    spot.offset -= member->first_bit / 8;
    spot.type = spot.offset < member->type->bytes ? member->type : NULL;
    return spot;
}

static struct inner_spot find(const struct search *search, struct inner_spot at) {
    do {
        const struct data_type *type = at.spot.type;
        if (!type)
            break;
        if (data_has_members(type) &&
            (search->type ? type->identity == search->type->identity
                          : data_type_fits_ir(search->types, type, search->ir_type)))
            return at;
        at.passes |= type->kind == DATA_ARRAY ? PASSES_ARRAY : 0U;
        for (uint32_t i = 0; type->kind == DATA_UNION && i < type->members.count; i++) {
            struct inner_spot found =
                find(search, (struct inner_spot){in_member(at.spot, &type->members.items[i]),
                                                 at.passes | PASSES_UNION});
            if (found.spot.type)
                return found;
        }
    } while (spot_descend(&at.spot));
    return (struct inner_spot){0};
}

struct inner_spot spot_within(struct spot outer, const struct data_type *inner) {
    return find(&(struct search){.type = inner}, (struct inner_spot){outer});
}

bool spot_is_within_ir(const struct data_types *types, struct spot outer, LLVMTypeRef inner) {
    return find(&(struct search){types, .ir_type = inner}, (struct inner_spot){outer}).spot.type;
}

// With every index 0, but for those within a union.
static uint64_t first_offset(struct spot spot) {
    uint64_t offset = 0;
    for (struct spot outer = spot; spot_descend(&spot); outer = spot)
        offset += outer.type->kind == DATA_STRUCT ? outer.offset - spot.offset : 0;
    return offset + spot.offset;
}

bool spots_match(struct spot a, struct spot b) {
    return a.type->identity == b.type->identity && first_offset(a) == first_offset(b);
}

// Returns false if the members of a union disagree.
static bool find_pointee(struct data_types *types, struct spot spot, const struct data_type **found,
                         bool *any) {
    while (spot.type && spot_descend(&spot))
        continue;
    if (!spot.type)
        return true;
    for (uint32_t i = 0; spot.type->kind == DATA_UNION && i < spot.type->members.count; i++)
        if (!find_pointee(types, in_member(spot, &spot.type->members.items[i]), found, any))
            return false;
    if (spot.type->kind != DATA_POINTER || spot.offset)
        return true;
    const struct data_type *pointee = data_type_of(types, spot.type->pointee);
    bool agrees = !*any || *found == pointee;
    *found = pointee;
    *any = true;
    return agrees;
}

const struct data_type *spot_pointee(struct data_types *types, struct spot spot) {
    const struct data_type *found = NULL;
    return find_pointee(types, spot, &found, &(bool){false}) ? found : NULL;
}
