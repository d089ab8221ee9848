#include "compiler/types/charges.h"

#include "compiler/types/choice.h"
#include "compiler/types/fields.h"
#include "compiler/types/used_parts.h"

struct charger {
    struct description *description;
    struct addresses addresses;
    struct source_accesses sources;
    struct field_lists lists;
};

// What one site moves.
struct extent {
    uint32_t site;
    uint64_t bytes;   // 0 where the length is known only in the run
    uint64_t divisor; // of such a length
    // The bytes of one access in the source, where this site does the work of several; else 0.
    uint64_t grain;
    bool is_masked, is_gathered; // `bytes` are those of a lane, and the run tells how many are used
    uint64_t lane_bytes, used_lanes;
    struct used_bits bits;
    LLVMValueRef followed; // the load or store, if its bits can be followed
    // What the source moves, which tells the members of a union apart: a bit for each data_kind, or
    // 0 where that is not known.
    unsigned kinds;
    uint64_t source_bytes;
};

// Of the bytes from `start` to before `end` of the extent, how many are in lanes that are used.
static uint64_t used_bytes(const struct extent *extent, uint64_t start, uint64_t end) {
    if (extent->used_lanes == UINT64_MAX)
        return end - start;
    uint64_t count = 0;
    for (; start < end; start++)
        count += extent->used_lanes >> start / extent->lane_bytes & 1;
    return count;
}

static uint64_t uses_of(const struct extent *extent, const struct field *field, uint64_t bytes) {
    bool is_scalar =
        field->type && field->type->kind >= DATA_INTEGER && field->type->kind <= DATA_POINTER;
    return !bytes                        ? 0
           : is_scalar || !extent->grain ? 1
                                         : (bytes + extent->grain - 1) / extent->grain;
}

static uint64_t mask_of(uint64_t first, uint64_t end) {
    return (end - first < 64 ? (1ULL << (end - first)) - 1 : UINT64_MAX) << first;
}

// Adds what the extent does to one copy of the field, whose struct starts `start` bytes into it.
static void add_overlap(struct extent *extent, const struct field *field, int64_t start,
                        struct unit_charge *charge) {
    int64_t own_first = start * 8 + (int64_t)field->first_bit;
    int64_t first = MAX_OF(own_first, 0), end = (int64_t)extent->bytes * 8;
    end = field->is_open ? end : MIN_OF(end, own_first + (int64_t)field->bits);
    if (first >= end)
        return;
    uint64_t bytes = used_bytes(extent, (uint64_t)first / 8, ((uint64_t)end + 7) / 8);
    uint64_t uses = uses_of(extent, field, bytes);
    uint64_t width = 8 * (extent->lane_bytes ? extent->lane_bytes : extent->bytes);
    uint64_t in_lane = (uint64_t)first % width;
    if (extent->followed && field->is_bit_field && bytes && width <= 64) {
        uint64_t own = mask_of(in_lane, MIN_OF(in_lane + (uint64_t)(end - first), width));
        extent->bits = extent->bits.used || extent->bits.rewritten
                           ? extent->bits
                           : find_used_bits(extent->followed);
        uses = (extent->bits.used & own) != 0;
        bytes = uses || (!extent->bits.used && (extent->bits.rewritten & own)) ? bytes : 0;
    }
    charge->uses += uses;
    charge->bytes += bytes;
}

// Whether the source's access could be of this member of a union, at this byte of its type.
static bool suits(const struct extent *extent, const struct field *field, uint64_t offset) {
    if (field->is_bit_field)
        return extent->kinds & 1 << DATA_INTEGER;
    struct spot leaf = {field->type, offset - field->first_bit / 8};
    if (leaf.offset >= field->type->bytes)
        return false;
    while (spot_descend(&leaf))
        continue;
    return data_has_members(leaf.type) || leaf.type->kind == DATA_OPAQUE ||
           (extent->kinds >> leaf.type->kind & 1 && leaf.type->bytes == extent->source_bytes);
}

static bool has_byte(const struct field *field, uint64_t offset) {
    return field->first_bit / 8 <= offset &&
           (field->is_open || offset < (field->first_bit + field->bits + 7) / 8);
}

// A member of a union is passed over where another one at its bytes suits the access better. A copy
// is of them all.
static bool is_passed_over(const struct extent *extent, const struct field_list *list,
                           const struct field *field, struct spot spot) {
    uint64_t offset = MAX_OF(spot.offset, field->first_bit / 8);
    bool is_own_start = offset == spot.offset || extent->source_bytes < extent->bytes;
    if (!field->is_in_union || !extent->kinds || (is_own_start && suits(extent, field, offset)) ||
        (field->is_bit_field && suits(extent, field, offset)))
        return false;
    offset = is_own_start ? offset : spot.offset;
    FOR_EACH (other, list->fields)
        if (other->is_in_union && has_byte(other, offset) && suits(extent, other, offset))
            return true;
    return false;
}

static void add_charge(struct unit *unit, struct unit_charge charge) {
    if (charge.bytes)
        (void)UNIT_ADD(unit, charges, charge);
}

// A long extent covers many structs of an array alike, so only its ends are looked at.
static void charge_range(struct unit *unit, struct extent *extent, const struct field_list *list,
                         struct spot spot, struct unit_charge charge) {
    enum { MOST_COPIES = 512 };
    const uint64_t size = spot.type->bytes;
    uint64_t copies = spot.type->is_open ? 1 : (spot.offset + extent->bytes + size - 1) / size;
    uint64_t skipped = copies > MOST_COPIES ? copies - 3 : 0;
    FOR_EACH (field, list->fields) {
        if (is_passed_over(extent, list, field, spot))
            continue;
        struct unit_charge sum = charge;
        sum.field = list->first_row + (uint32_t)(field - list->fields.items);
        for (uint64_t copy = 0; copy < copies; copy += copy == 1 ? skipped + 1 : 1) {
            struct unit_charge one = {0};
            add_overlap(extent, field, (int64_t)(copy * size - spot.offset), &one);
            sum.uses += one.uses * (copy == 1 ? skipped + 1 : 1);
            sum.bytes += one.bytes * (copy == 1 ? skipped + 1 : 1);
        }
        add_charge(unit, sum);
    }
}

// For an access that stays within an array member, wherever in that it is.
static void charge_array(struct unit *unit, const struct extent *extent,
                         const struct field_list *list, struct spot spot,
                         struct unit_charge charge) {
    charge.bytes = extent->bytes ? used_bytes(extent, 0, extent->bytes) : 1;
    charge.per_bytes = extent->is_masked ? extent->bytes : extent->bytes ? 0 : extent->grain;
    FOR_EACH (field, list->fields) {
        if (!has_byte(field, spot.offset) || !field->type || !field->type->arrays ||
            is_passed_over(extent, list, field, spot))
            continue;
        charge.field = list->first_row + (uint32_t)(field - list->fields.items);
        charge.uses = extent->bytes ? uses_of(extent, field, charge.bytes) : 1;
        add_charge(unit, charge);
    }
}

static bool runs_into_next(const struct extent *extent, struct spot spot) {
    return !spot.type->is_open && spot.offset + extent->bytes > spot.type->bytes;
}

// Returns whether it could tell which fields are touched.
static bool charge_type(struct charger *charger, struct extent extent, struct spot spot,
                        enum charge_role role) {
    struct unit *unit = charger->description->unit;
    const struct field_list *list = spot.type->bytes ? fields_of(&charger->lists, spot.type) : NULL;
    if (!list || spot.offset >> 56 || extent.bytes >> 56)
        return false;
    uint32_t before = unit->charges.count;
    struct unit_charge charge = {.site = extent.site, .role = role};
    bool runs_on = !extent.bytes || (extent.is_masked && !extent.is_gathered);
    if (!extent.bytes && !spot.offset && !spot.is_indexed && !spot.type->is_open &&
        extent.divisor % spot.type->bytes == 0) {
        extent.bytes = charge.per_bytes = spot.type->bytes;
        charge_range(unit, &extent, list, spot, charge);
    } else if (spot.is_indexed || runs_on) {
        // At the start of a struct, the address may be meant for all of it.
        if (spot.is_indexed || spot.is_named || spot.offset)
            charge_array(unit, &extent, list, spot, charge);
    } else if (!runs_into_next(&extent, spot) || spot.steps || extent.grain ||
               (!spot.offset && extent.bytes % spot.type->bytes == 0)) {
        charge.per_bytes = extent.is_masked ? extent.bytes : 0;
        charge_range(unit, &extent, list, spot, charge);
    }
    return unit->charges.count > before;
}

// The structs further in that have all of the access have layouts of their own.
static void charge_inner_types(struct charger *charger, struct extent extent, struct spot spot) {
    enum charge_role role = CHARGE_AS_MEMBER;
    const struct data_type *outer = spot.type;
    for (; spot_descend(&spot); outer = spot.type) {
        if (outer->kind == DATA_ARRAY) {
            role = CHARGE_AS_ELEMENT;
            spot.steps = true;
            spot.is_indexed &= spot.type->arrays != 0;
        } else if (!spot.is_indexed && extent.bytes && runs_into_next(&extent, spot)) {
            return;
        }
        if (spot.type->kind != DATA_STRUCT || spot.type->is_standard)
            continue;
        charge_type(charger, extent, spot, role);
        role = CHARGE_AS_MEMBER;
    }
}

static LLVMTypeRef moved_type(LLVMValueRef instruction) {
    return LLVMIsALoadInst(instruction)    ? LLVMTypeOf(instruction)
           : LLVMIsAStoreInst(instruction) ? LLVMTypeOf(LLVMGetOperand(instruction, 0))
           : ir_is_call(instruction)       ? NULL
                                           : LLVMTypeOf(LLVMGetOperand(instruction, 1));
}

static uint64_t grain_of(const struct extent *extent, const struct origins *origins) {
    uint64_t grain = origins->count ? 0 : extent->lane_bytes;
    FOR_ORIGINS (origin, origins) {
        if (origin->is_call || (origin->bytes == extent->bytes && !extent->is_masked))
            return 0;
        grain = grain ? MIN_OF(grain, origin->bytes) : origin->bytes;
    }
    return extent->bytes && grain > extent->bytes ? 0 : grain;
}

static void find_source_kinds(struct extent *extent, LLVMTypeRef value,
                              const struct origins *origins) {
    extent->source_bytes = extent->grain ? extent->grain : extent->bytes;
    FOR_ORIGINS (origin, origins)
        if (origin->spot.type && origin->bytes == extent->source_bytes)
            extent->kinds |= 1U << origin->kind;
    // In a macro there may be several. A copy moves an integer, but no other kind.
    unsigned own = 1U << data_kind_of_value(value);
    if (own & extent->kinds & (1 << DATA_FLOAT | 1 << DATA_POINTER))
        extent->kinds = own;
    extent->kinds = extent->kinds & 1 << DATA_OPAQUE ? 0 : extent->kinds;
}

static struct extent extent_of(const struct description *description, uint32_t row,
                               LLVMTypeRef value) {
    const struct unit_site *site = &description->unit->sites.items[row];
    const struct site_values *values = &description->sites.items[row];
    struct extent extent = {row,
                            site->shape == SHAPE_RANGE ? 0 : site->bytes,
                            1,
                            .is_masked = site->shape >= SHAPE_MASKED,
                            .is_gathered = site->shape == SHAPE_LANES && !values->index,
                            .used_lanes = UINT64_MAX};
    if (site->shape == SHAPE_RANGE && values->extent && !values->packed && !site->bytes &&
        ir_type_kind(values->extent) == LLVMIntegerTypeKind)
        extent.divisor = known_divisor(values->extent);
    if (value && LLVMByteOrder(description->layout) == LLVMLittleEndian)
        extent.followed = values->instruction;
    if (!value || LLVMGetTypeKind(value) != LLVMVectorTypeKind ||
        extent.bytes % LLVMGetVectorSize(value))
        return extent;
    extent.lane_bytes = extent.bytes / LLVMGetVectorSize(value);
    if (LLVMIsALoadInst(values->instruction))
        extent.used_lanes = find_used_lanes(values->instruction);
    return extent;
}

static void charge_site(struct charger *charger, uint32_t row) {
    const struct description *description = charger->description;
    const struct site_values *values = &description->sites.items[row];
    if (is_plain_variable(values->address))
        return;
    struct typed_access access = {values->instruction, values->address,
                                  moved_type(values->instruction)};
    struct extent extent = extent_of(description, row, access.value);
    access.bytes = extent.bytes;
    struct spots spots;
    struct origins origins;
    addresses_find_spots(&charger->addresses, access.address, access.instruction, &spots);
    source_accesses_find(&charger->sources, access.instruction,
                         description->unit->sites.items[row].kind == SITE_WRITE, &origins);
    extent.grain = grain_of(&extent, &origins);
    find_source_kinds(&extent, access.value, &origins);
    struct spot spot = choose_spot(&access, &spots, &origins);
    if (spot.type && charge_type(charger, extent, spot, CHARGE_OWN))
        charge_inner_types(charger, extent, spot);
}

void describe_charges(struct description *description) {
    struct unit *unit = description->unit;
    if (!bridge_has_debug_types(description->module))
        return;
    unit->header.flags |= UNIT_HAS_TYPES;
    SCOPED(data_types_free) struct data_types types;
    data_types_init(&types, description->module);
    struct charger charger = {description, {&types}, .lists = {&types, &description->sources}};
    source_accesses_read(&charger.sources, &types);
    for (uint32_t row = 1; row < unit->sites.count && !unit->failed; row++)
        if (unit->sites.items[row].kind == SITE_READ || unit->sites.items[row].kind == SITE_WRITE)
            charge_site(&charger, row);
    addresses_free(&charger.addresses);
    source_accesses_free(&charger.sources);
    field_lists_free(&charger.lists);
    unit->failed |= types.failed;
}
