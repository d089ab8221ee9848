#include "compiler/types/choice.h"

static bool is_at(struct spot outer, struct spot inner) {
    struct spot found = spot_within(outer, inner.type).spot;
    return found.type && spots_match(found, inner);
}

static bool are_one_place(struct spot a, struct spot b) {
    return is_at(a, b) || is_at(b, a);
}

static bool are_nested(struct spot a, struct spot b) {
    return spot_within(a, b.type).spot.type || spot_within(b, a.type).spot.type;
}

// Whether the scalar that the access starts in is one that it could be meant for.
static bool fits(const struct typed_access *access, struct spot spot) {
    struct spot leaf = spot;
    bool is_in_array = false;
    do
        is_in_array |= leaf.type->kind == DATA_ARRAY;
    while (spot_descend(&leaf));
    enum data_kind kind = leaf.type->kind;
    if (!access->value || kind == DATA_UNION || kind == DATA_OPAQUE)
        return true;
    LLVMTypeKind value = LLVMGetTypeKind(access->value);
    bool is_bytes = is_in_array && leaf.type->bytes == 1;
    if (kind == DATA_STRUCT) // padding or bit-fields
        return (value == LLVMIntegerTypeKind || value == LLVMVectorTypeKind) &&
               data_member_at(leaf.type, leaf.offset);
    if (value == LLVMPointerTypeKind && !is_bytes)
        return kind != DATA_FLOAT && !leaf.offset && leaf.type->bytes == access->bytes;
    if ((value == LLVMFloatTypeKind || value == LLVMDoubleTypeKind) && !is_bytes)
        return kind != DATA_POINTER && !leaf.offset && leaf.type->bytes <= access->bytes;
    if (leaf.offset + access->bytes < leaf.type->bytes || leaf.offset)
        return !spot.steps && leaf.offset + access->bytes <= leaf.type->bytes;
    return true;
}

// The outermost spot that is the same place as `chosen`, if all such lie in each other. A union
// tells less than the struct in it, and so does an array unless the source names it or
// its elements are the standard library's.
static struct spot widen(struct spot chosen, const struct spots *spots, unsigned may_pass) {
    struct spot widest = chosen;
    may_pass |= chosen.type->is_standard ? PASSES_ARRAY : 0U;
    FOR_SPOTS (spot, spots) {
        if (!data_has_members(spot->type) || (spot->is_outside && !spot->steps) ||
            spot->type->identity == chosen.type->identity)
            continue;
        struct inner_spot inner = spot_within(*spot, chosen.type);
        if (!inner.spot.type || !spots_match(inner.spot, chosen) || (inner.passes & ~may_pass) ||
            spot->type->kind == DATA_UNION)
            continue;
        if (is_at(*spot, widest))
            widest = *spot;
        else if (!is_at(widest, *spot))
            return chosen;
    }
    widest.is_named |= chosen.is_named;
    return widest;
}

// The innermost of the spots, if they are all one place.
static struct spot agreed(const struct spots *spots) {
    struct spot innermost = {0};
    FOR_SPOTS (spot, spots) {
        FOR_SPOTS (other, spots)
            if (other < spot && !are_one_place(*spot, *other))
                return (struct spot){0};
        if (!innermost.type ||
            (innermost.type->identity != spot->type->identity && is_at(innermost, *spot)))
            innermost = *spot;
    }
    return innermost;
}

struct spot choose_in_source(const struct typed_access *access, const struct spots *spots) {
    struct spots usable = {0};
    FOR_SPOTS (spot, spots) {
        if (!data_has_members(spot->type))
            continue;
        if (spot->is_named && !spot->is_outside)
            return widen(*spot, spots, PASSES_ARRAY | PASSES_UNION);
        bool is_whole = !access->value && access->bytes == spot->type->bytes && !spot->offset;
        if ((!spot->is_outside || is_whole) && fits(access, *spot))
            usable.items[usable.count++] = *spot;
    }
    struct spot chosen = agreed(&usable);
    return chosen.type ? widen(chosen, &usable, PASSES_ARRAY | PASSES_UNION) : chosen;
}

static bool is_confirmed(struct spot claimed, const struct spots *spots) {
    FOR_SPOTS (spot, spots)
        if (data_has_members(spot->type) && are_one_place(*spot, claimed))
            return true;
    return false;
}

// The optimiser sometimes gives one access the place of another.
static bool is_contradicted(struct spot claimed, const struct spots *spots) {
    bool differs = false;
    FOR_SPOTS (spot, spots)
        differs |= !spot->is_outside && !spot->is_indexed && !spot->steps &&
                   spot->type->identity == claimed.type->identity;
    return differs && !is_confirmed(claimed, spots);
}

// What the source says, if that is one thing. `bytes` may be 0 for accesses of any size. With
// `spots`, only what those confirm is asked.
static struct spot sole_origin(const struct origins *origins, const uint64_t *bytes,
                               const struct spots *spots) {
    struct spot sole = {0};
    FOR_ORIGINS (origin, origins) {
        // One that stands for others has no size, and is no call.
        bool may_be_any = !origin->bytes && !origin->is_call;
        if ((bytes && origin->bytes != *bytes && !may_be_any) ||
            (spots && (!origin->spot.type || !is_confirmed(origin->spot, spots))))
            continue;
        if (!origin->spot.type || (sole.type && !spots_match(sole, origin->spot)))
            return (struct spot){0};
        sole = origin->spot;
    }
    return sole;
}

// An address says only how its pointers were declared, and the source may have cast them.
static bool is_believable(struct spot spot, const struct origins *origins) {
    bool is_plain = !origins->count;
    FOR_ORIGINS (origin, origins) {
        if (origin->spot.type && are_nested(spot, origin->spot))
            return true;
        // A copy, or an access that was joined with others, may start at another member.
        struct spot whole = {spot.type, 0};
        if (origin->spot.type && (origin->spot.type->identity == spot.type->identity ||
                                  spot_within(whole, origin->spot.type).spot.type))
            return true;
        is_plain |= !origin->spot.type;
    }
    return is_plain && (!spot.is_outside || (spot.steps && !origins->count));
}

struct spot choose_spot(const struct typed_access *access, const struct spots *spots,
                        const struct origins *origins) {
    struct spot chosen = sole_origin(origins, &access->bytes, NULL);
    chosen = chosen.type ? chosen : sole_origin(origins, &access->bytes, spots);
    if (chosen.type && !is_contradicted(chosen, spots))
        return widen(chosen, spots, 0);
    struct spots usable = {0};
    FOR_SPOTS (spot, spots)
        if (data_has_members(spot->type) && is_believable(*spot, origins) && fits(access, *spot))
            usable.items[usable.count++] = *spot;
    // A loop over an array member stays in it, however many elements it takes at once.
    struct spot looped = sole_origin(origins, NULL, NULL);
    chosen = agreed(&usable);
    if (looped.type && looped.is_indexed && (!chosen.type || chosen.is_indexed) &&
        !is_contradicted(looped, spots))
        return widen(chosen.type && is_at(chosen, looped) ? chosen : looped, spots, 0);
    if (!chosen.type)
        return chosen;
    // The source names the member, perhaps as a part of a type further out.
    FOR_SPOTS (spot, &usable)
        FOR_ORIGINS (origin, origins)
            if (origin->spot.type && origin->spot.type->identity == spot->type->identity)
                return widen(*spot, &usable, 0);
    return widen(chosen, &usable, 0);
}
