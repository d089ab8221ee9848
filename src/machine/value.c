#include "machine/value.h"

// A longer series is of no use as an index.
enum { LONGEST_SERIES = 1 << 16 };
enum { ADDRESS_BITS = 47 };

static const struct value unknown = {0};
// A mask, which is -1 or 0.
static const struct value all_or_nothing = {-1, .count = 2, .stride = 1, .kind = VALUE_SERIES};

static bool is_mask(const struct value *value) {
    return value->kind == VALUE_SERIES && value->number == -1 && value->stride == 1 &&
           value->count == 2;
}

bool value_is_address(const struct code_file *file, const struct value *value) {
    return (value->flags & VALUE_PLACED) ||
           (file->fixed && code_section_at(file, value_address(file, value)));
}

bool value_is_base(const struct code_file *file, const struct value *value) {
    enum { LARGEST_OFFSET = 4096 };
    return (value->flags & VALUE_PLACED) ||
           (value_address(file, value) > LARGEST_OFFSET && value_is_address(file, value));
}

struct value value_base(const struct value *value) {
    if (value->kind == VALUE_ENTRY)
        return value_constant(value->other, value->flags & VALUE_OTHER_PLACED);
    if (value->kind == VALUE_GUESS || value->kind == VALUE_SERIES)
        return value_constant(value->number,
                              value->kind == VALUE_GUESS || (value->flags & VALUE_PLACED));
    return *value;
}

int64_t number_extended(int64_t number, unsigned bytes, bool is_signed) {
    if (bytes >= 8)
        return number;
    uint64_t sign = 1ULL << (8 * bytes - 1);
    uint64_t low = (uint64_t)number & (2 * sign - 1);
    return (int64_t)(is_signed ? (low ^ sign) - sign : low);
}

// Numbers wrap at the size of a word, and are kept with their sign.
static int64_t wrapped(const struct code_file *file, uint64_t number) {
    return number_extended((int64_t)number, file->word_bytes, true);
}

static struct value series(int64_t first, uint64_t stride, uint64_t count, unsigned flags) {
    if (stride > UINT16_MAX || count > LONGEST_SERIES)
        return unknown;
    return (struct value){first, .count = (uint32_t)count, .stride = (uint16_t)stride,
                          .kind = VALUE_SERIES, .flags = (uint16_t)flags};
}

static bool fits(const struct value *value, unsigned bytes, bool is_signed) {
    int64_t last = value->number + (int64_t)value->stride * (value->count - 1);
    return value->count && value->number == number_extended(value->number, bytes, is_signed) &&
           last == number_extended(last, bytes, is_signed);
}

static struct value extended_unknown(struct value value, unsigned bytes, bool is_signed) {
    bool is_unknown = value.kind == VALUE_UNKNOWN;
    if (is_unknown && value.count && value.shift >= bytes &&
        value.count <= 1ULL << (8 * bytes - is_signed))
        return series(0, 1, value.count, VALUE_CHECKED);
    if (is_unknown && value.bytes && value.bytes + is_signed <= bytes)
        return value;
    // An id speaks of the low four bytes.
    return (struct value){.id = is_unknown && bytes >= 4 ? value.id : 0,
                          .bytes = is_signed ? 0 : (uint8_t)bytes};
}

static struct value extended_entry(struct value value, unsigned bytes, bool is_signed) {
    bool bare = !value.shift && !value.other;
    bool has_sign = value.flags & VALUE_SIGNED;
    if (bytes < 4)
        value.id = 0;
    if (bare && value.bytes == bytes)
        value.flags = (uint16_t)((value.flags & ~VALUE_SIGNED) | (is_signed ? VALUE_SIGNED : 0));
    else if (bytes == 4 && !is_signed && !(bare && value.bytes < bytes && !has_sign))
        value.flags |= VALUE_NARROWED;
    else if (!bare || value.bytes > bytes || (has_sign && !is_signed))
        return extended_unknown(unknown, bytes, is_signed);
    return value;
}

struct value value_extended(const struct code_file *file, struct value value, unsigned bytes,
                            bool is_signed) {
    if (!bytes || bytes >= file->word_bytes)
        return value;
    if (value.kind == VALUE_CONSTANT) {
        int64_t number = number_extended(value.number, bytes, is_signed);
        return number == value.number ? value : value_constant(number, value.flags & VALUE_PLACED);
    }
    // Code in the lowest addresses is reached with narrow registers.
    if (value.kind == VALUE_MENTIONED && bytes == 4 && (file->fixed || file->relocatable))
        return value;
    if (value.kind == VALUE_SERIES &&
        (fits(&value, bytes, is_signed) || (!value.count && bytes == 4 && !value.number)))
        return value;
    if (value.kind == VALUE_ENTRY && !(value.flags & VALUE_NARROWED))
        return extended_entry(value, bytes, is_signed);
    return extended_unknown(value, bytes, is_signed);
}

// Its true address is aligned as the ABI says, which makes the most that rounding can take less.
static struct value aligned(const struct code_file *file, struct value value, uint64_t alignment) {
    const struct instruction_set *set = file->set;
    int64_t known = alignment > set->stack_alignment && !(file->flags & set->unaligned_flags)
                        ? set->stack_alignment
                        : set->word_bytes;
    known = MIN_OF(known, (int64_t)alignment);
    value.number = (value.number & -known) - ((int64_t)alignment - known);
    value.id = STACK_LOOSE;
    value.shift = 0;
    value.flags &= (uint16_t)~VALUE_WAS_POINTER;
    return value;
}

static struct value as_series(struct value value) {
    if (value.kind == VALUE_SERIES)
        return value;
    return series(0, 1, value.kind == VALUE_UNKNOWN && value.bytes == 1 ? 256 : 0, 0);
}

struct value value_scaled(const struct code_file *file, struct value value, uint64_t factor) {
    if (value.kind == VALUE_CONSTANT)
        return value_constant(wrapped(file, (uint64_t)value.number * factor),
                              value.flags & VALUE_PLACED);
    value = as_series(value);
    return series(value.count ? wrapped(file, (uint64_t)value.number * factor) : 0,
                  value.stride * factor, value.count, value.flags & VALUE_CHECKED);
}

struct value value_shifted_left(const struct code_file *file, struct value value, unsigned shift) {
    if (!shift)
        return value;
    if (shift >= 8U * file->word_bytes)
        return unknown;
    if (value.kind == VALUE_CONSTANT)
        return value_constant(wrapped(file, (uint64_t)value.number << shift),
                              value.flags & VALUE_PLACED);
    if (shift >= ADDRESS_BITS)
        return (struct value){.flags = VALUE_HIGH};
    if (value.kind == VALUE_STACK)
        return value.shift == shift && shift < 31 ? aligned(file, value, 1ULL << shift) : unknown;
    if (shift > 16)
        return unknown;
    if (value.kind == VALUE_ENTRY && value.bytes < 4 && !value.other && !value.shift &&
        !(value.flags & VALUE_NARROWED)) {
        value.shift = (uint8_t)shift;
        value.id = 0;
        return value;
    }
    return value_scaled(file, value, 1ULL << shift);
}

// An unknown amount may be negative.
static struct value grown(struct value value) {
    value.flags = (uint16_t)((value.flags & VALUE_OF_PROCESS) | VALUE_GROWN);
    value.id = STACK_LOOSE;
    return value;
}

static struct value plus_constant(const struct code_file *file, struct value value,
                                  const struct value *constant) {
    int64_t number = wrapped(file, (uint64_t)value.number + (uint64_t)constant->number);
    unsigned placed = constant->flags & VALUE_PLACED;
    switch (value.kind) {
    case VALUE_CONSTANT:
        return value_constant(number, placed | (value.flags & VALUE_PLACED));
    case VALUE_STACK:
        if (value.shift)
            return unknown;
        if (placed || number != number_extended(number, 6, true))
            return grown(value);
        value.number = number;
        value.flags &= (uint16_t)~VALUE_WAS_POINTER;
        return value;
    case VALUE_INSIDE:
    case VALUE_GUESS:
        value.number = number;
        value.id = 0;
        return placed && value.kind == VALUE_INSIDE ? unknown : value;
    case VALUE_ENTRY:
        value.other = wrapped(file, (uint64_t)value.other + (uint64_t)constant->number);
        value.id = 0;
        value.flags |= placed ? VALUE_OTHER_PLACED : 0;
        return value.flags & VALUE_NARROWED ? unknown : value;
    default:
        break;
    }
    value = as_series(value);
    // Where any index is possible, the number only serves to say which table is meant.
    bool is_base = value.number || value.stride > 1 || value_is_base(file, constant);
    if (!value.count && !is_base)
        return unknown;
    number = wrapped(file, (uint64_t)value.number + (uint64_t)constant->number);
    return series(number, value.stride, value.count, value.flags | placed);
}

static struct value plus_guess(const struct code_file *file, struct value value,
                               const struct value *guess) {
    struct value base = value_constant(guess->number, true);
    value = plus_constant(file, value, &base);
    value.flags |= value.kind ? VALUE_GUESSED : 0;
    return value;
}

struct value value_sum(const struct code_file *file, struct value a, struct value b) {
    if (value_is_plain(&b) && !b.number)
        return a;
    if (value_is_plain(&a) && !a.number)
        return b;
    if (b.kind == VALUE_CONSTANT)
        return plus_constant(file, a, &b);
    if (a.kind == VALUE_CONSTANT)
        return plus_constant(file, b, &a);
    if (value_in_stack(&a) != value_in_stack(&b))
        return grown(value_in_stack(&a) ? a : b);
    if ((a.kind == VALUE_GUESS) != (b.kind == VALUE_GUESS))
        return a.kind == VALUE_GUESS ? plus_guess(file, b, &a) : plus_guess(file, a, &b);
    // A second index leaves only the table known.
    if (a.kind == VALUE_SERIES && (a.flags & VALUE_PLACED) && b.kind < VALUE_STACK)
        return series(a.number, 1, 0, a.flags & (VALUE_PLACED | VALUE_GUESSED));
    if (a.kind != VALUE_STACK && a.id && a.id == b.id && values_equal(&a, &b))
        return value_shifted_left(file, a, 1);
    return unknown;
}

static struct value masked(const struct code_file *file, struct value value, int64_t mask) {
    uint64_t bits = (uint64_t)mask;
    uint64_t lowest = bits & -bits;
    if (mask == -1)
        return value;
    if (value_in_stack(&value) && mask < 0 && bits + lowest == 0 && lowest < 1U << 31)
        return aligned(file, value, lowest);
    if (mask == 0xff || mask == 0xffff)
        return value_extended(file, value, mask == 0xff ? 1 : 2, false);
    return mask > 0 ? series(0, lowest, bits / lowest + 1, 0) : unknown;
}

static struct value shifted_right(const struct code_file *file, const struct effect *effect,
                                  struct value value, uint64_t shift) {
    unsigned bytes = effect->bytes ? effect->bytes : file->word_bytes;
    if (!shift || shift >= 8UL * bytes)
        return shift ? unknown : value;
    if (value.kind == VALUE_CONSTANT) {
        int64_t number = number_extended(value.number, bytes, effect->is_signed);
        return value_constant(effect->is_signed ? number >> shift
                                                : (int64_t)((uint64_t)number >> shift),
                              value.flags & VALUE_PLACED);
    }
    if (effect->is_signed && shift == 8UL * file->word_bytes - 1)
        return all_or_nothing;
    if (value_in_stack(&value)) {
        value.shift = (uint8_t)shift;
        return value;
    }
    return effect->is_signed ? unknown : series(0, 1, 1ULL << (8UL * bytes - shift), 0);
}

// Hardening against speculation sets bits of an address so that it would fault if it ran for real.
// A handler on Cortex-M picks the stack that it returns to by the low bits of its return address.
static bool is_unchanged_by_or(const struct code_file *file, const struct value *value,
                               const struct value *bits) {
    if (value->kind == VALUE_RETURN)
        return file->set->mode_mask && value_is_plain(bits) && (uint64_t)bits->number < 0x80;
    if (value->kind == VALUE_ENTRY)
        return is_mask(bits);
    return value_in_stack(value) && (bits->flags & VALUE_HIGH);
}

static bool keeps_status(const struct effect *effect, const struct value *status,
                         const struct value *mask) {
    return (status->flags & VALUE_STATUS) && value_is_plain(mask) &&
           ((effect->kind == EFFECT_AND && !(~mask->number & status->other)) ||
            (effect->kind == EFFECT_OR && !(mask->number & status->other)));
}

struct value value_combined(const struct code_file *file, const struct effect *effect,
                            struct value a, struct value b) {
    bool constants = a.kind == VALUE_CONSTANT && b.kind == VALUE_CONSTANT;
    bool placed = (a.flags | b.flags) & VALUE_PLACED;
    if (keeps_status(effect, &a, &b) || keeps_status(effect, &b, &a))
        return (struct value){.other = (a.flags & VALUE_STATUS ? a : b).other,
                              .flags = VALUE_STATUS};
    switch (effect->kind) {
    case EFFECT_SUBTRACT:
        if (constants)
            return value_constant(wrapped(file, (uint64_t)a.number - (uint64_t)b.number), placed);
        if (value_is_plain(&b))
            return value_sum(file, a, value_constant((int64_t)-(uint64_t)b.number, false));
        if (a.kind == VALUE_CONSTANT && b.kind == VALUE_SERIES && b.count &&
            !(b.flags & VALUE_PLACED))
            return series(wrapped(file, (uint64_t)a.number - (uint64_t)b.number -
                                            (b.count - 1ULL) * b.stride),
                          b.stride, b.count, (a.flags & VALUE_PLACED) | b.flags);
        return value_in_stack(&a) && b.kind != VALUE_STACK ? grown(a) : unknown;
    case EFFECT_AND:
        if (constants)
            return value_constant(a.number & b.number, placed);
        // Hardening against speculation clears an address where it would never run for real.
        if ((value_in_stack(&a) || a.kind == VALUE_RETURN) && is_mask(&b))
            return a;
        return value_is_plain(&b)   ? masked(file, a, b.number)
               : value_is_plain(&a) ? masked(file, b, a.number)
                                    : unknown;
    case EFFECT_OR:
        if (constants)
            return value_constant(a.number | b.number, placed);
        if (is_unchanged_by_or(file, &a, &b))
            return a;
        return value_is_plain(&b) && !b.number ? a : value_is_plain(&a) && !a.number ? b : unknown;
    default:
        return value_is_plain(&b) ? shifted_right(file, effect, a, (uint64_t)b.number) : unknown;
    }
}

struct value value_either(const struct code_file *file, const struct value *a,
                          const struct value *b) {
    bool are_masks = value_is_plain(a) && value_is_plain(b) && (a->number ^ b->number) == -1 &&
                     (!a->number || !b->number);
    return are_masks ? all_or_nothing : value_joined(file, a, b, false);
}

struct value value_loaded(const struct code_file *file, struct value address, unsigned bytes,
                          bool is_signed) {
    struct value anything = value_extended(file, unknown, bytes, is_signed);
    if (address.kind == VALUE_INSIDE) {
        int64_t offset = (int64_t)((uint64_t)address.number - (uint64_t)address.other);
        uint64_t first = (uint64_t)(offset % address.stride + address.stride) % address.stride;
        uint64_t count = first + bytes <= address.count
                             ? (address.count - first - bytes) / address.stride + 1
                             : 0;
        address = count ? series(address.other + (int64_t)first, address.stride, count,
                                 address.flags | VALUE_CHECKED)
                        : unknown;
    }
    // One table gives the index into another.
    if (address.kind == VALUE_ENTRY) {
        struct value base = value_base(&address);
        address = value_is_base(file, &base) ? series(base.number, 1ULL << address.shift, 0,
                                                      base.flags | (address.flags & VALUE_GUESSED))
                                             : unknown;
    }
    if ((address.kind != VALUE_CONSTANT && address.kind != VALUE_SERIES) || !bytes ||
        bytes > file->word_bytes || !value_is_address(file, &address))
        return anything;
    struct code_word word;
    if (address.kind == VALUE_CONSTANT) {
        if (!code_read_constant(file, value_address(file, &address), bytes, &word))
            return anything;
        return value_constant(
            number_extended((int64_t)word.value, bytes, is_signed || bytes == file->word_bytes),
            word.placed);
    }
    if (!code_section_at(file, value_address(file, &address)))
        return anything;
    address.kind = VALUE_ENTRY;
    address.bytes = (uint8_t)bytes;
    address.flags |= is_signed ? VALUE_SIGNED : 0;
    address.stride = address.count ? address.stride : MAX_OF(address.stride, (uint16_t)bytes);
    address.id = 0;
    return address;
}

struct value value_below(const struct code_file *file, struct value value, unsigned bytes,
                         uint64_t count) {
    bool is_short = value.kind == VALUE_SERIES && value.count && !value.number &&
                    value.count <= count && value.stride == 1;
    if (value.kind == VALUE_CONSTANT || value.kind > VALUE_ENTRY || is_short || !count ||
        count > LONGEST_SERIES)
        return value;
    bool is_whole = bytes >= file->word_bytes ||
                    (value.kind == VALUE_UNKNOWN && value.bytes && value.bytes <= bytes) ||
                    (value.kind == VALUE_SERIES && fits(&value, bytes, false));
    struct value bounded = is_whole ? series(0, 1, count, VALUE_CHECKED)
                                    : (struct value){.count = (uint32_t)count,
                                                     .bytes = value.kind ? 0 : value.bytes,
                                                     .shift = (uint8_t)bytes};
    bounded.id = value.id;
    return bounded;
}
