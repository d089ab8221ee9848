#include "format/parcel.h"

#include "base/blocks.h"
#include "base/decompress.h"
#include "format/arena/layout.h"

#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { ZSTD_LEVEL = 1, MOST_UNIT_BYTES = 1 << 30 };

struct parcel_header {
    char magic[8];
    uint64_t format, identity;
    uint32_t kept_function, size;
};

static const char magic[8] = "llscope";

static uint64_t parcel_format(void) {
    return unit_format() + PROBE_ABI;
}

llscope_error *unit_identify(struct unit *unit) {
    TRY(unit_check(unit));
    // Pass times come last, and so do their names. The front end's are there already.
    XXH3_state_t state = {0};
    // The runtime knows an object by this alone, so another version's must never have the same.
    XXH3_64bits_reset_withSeed(&state, parcel_format());
    XXH3_64bits_update(&state, &unit->header.probe_bits, sizeof unit->header.probe_bits);
    XXH3_64bits_update(&state, unit->names.text.bytes, unit->names.text.length);
#define X(letter, type, member, columns)                                                           \
    if ((letter) != 'X')                                                                           \
        XXH3_64bits_update(&state, unit->member.items, unit->member.count * sizeof(struct type));
    UNIT_PLAIN_TABLES(X)
#undef X
    unit->header.identity = XXH3_64bits_digest(&state) >> 1 | 1;
    return NULL;
}

static void append_header(struct text *bytes, const struct unit *unit, uint32_t function,
                          size_t size) {
    struct parcel_header header = {"", parcel_format(), unit->header.identity, function,
                                   (uint32_t)size};
    memcpy(header.magic, magic, sizeof magic);
    text_append(bytes, &header, sizeof header);
}

llscope_error *parcel_append_unit(struct text *bytes, const struct unit *unit) {
    SCOPED_TEXT struct text plain = {0};
    TRY(unit_serialize(unit, &plain));
    if (plain.length > MOST_UNIT_BYTES)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the module's description is over 1 GiB");
    size_t bound = ZSTD_compressBound(plain.length);
    SCOPED_FREE void *packed = malloc(bound);
    ZSTD_CCtx *context = packed ? ZSTD_createCCtx() : NULL;
    if (!context)
        return error_no_memory();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, ZSTD_LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, true);
    size_t size = ZSTD_compress2(context, packed, bound, plain.bytes, plain.length);
    ZSTD_freeCCtx(context);
    if (ZSTD_isError(size))
        return error_no_memory();
    append_header(bytes, unit, 0, size);
    text_append(bytes, packed, size);
    return text_check(bytes);
}

void parcel_append_kept(struct text *bytes, const struct unit *unit, uint32_t function) {
    append_header(bytes, unit, function, 0);
}

static llscope_error *damaged(void) {
    return error_new(LLSCOPE_ERROR_INPUT, "its " PARCEL_SECTION " section is damaged");
}

llscope_error *parcel_take(struct slice *bytes, struct parcel *parcel) {
    struct parcel_header header;
    if (bytes->length < sizeof header)
        return damaged();
    memcpy(&header, bytes->bytes, sizeof header);
    if (memcmp(header.magic, magic, sizeof magic) != 0 || !header.identity ||
        header.size > bytes->length - sizeof header)
        return damaged();
    *parcel = (struct parcel){header.identity,
                              header.kept_function,
                              {bytes->bytes + sizeof header, header.size},
                              header.format != parcel_format()};
    bytes->bytes += sizeof header + header.size;
    bytes->length -= sizeof header + header.size;
    return NULL;
}

bool parcel_peek_header(struct parcel parcel, struct unit_header *header) {
    char start[UNIT_START_BYTES];
    ZSTD_outBuffer plain = {start, sizeof start};
    ZSTD_inBuffer packed = {parcel.unit.bytes, parcel.unit.length};
    ZSTD_DCtx *context = parcel.of_other_version ? NULL : ZSTD_createDCtx();
    bool has_start = context && !ZSTD_isError(ZSTD_decompressStream(context, &plain, &packed)) &&
                     plain.pos == sizeof start;
    ZSTD_freeDCtx(context);
    return has_start && unit_peek_header(start, header) && header->identity == parcel.identity;
}

llscope_error *parcel_read_unit(struct parcel parcel, struct unit **unit) {
    if (parcel.of_other_version)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "another version of llscope built it, or part of it; rebuild it");
    unsigned long long size = ZSTD_getFrameContentSize(parcel.unit.bytes, parcel.unit.length);
    if (size > MOST_UNIT_BYTES)
        return damaged();
    SCOPED_FREE void *plain = malloc(size + 1);
    if (!plain)
        return error_no_memory();
    block_will_be_filled(plain, size);
    TRY(decompress(plain, size, parcel.unit.bytes, parcel.unit.length, damaged));
    size_t used = 0;
    SCOPED_UNIT struct unit *made = NULL;
    TRY(unit_deserialize(plain, size, &used, &made));
    if (made->header.identity != parcel.identity)
        return damaged();
    *unit = made;
    made = NULL;
    return NULL;
}
