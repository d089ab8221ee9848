// What `llscope cc` puts in an object: parcels in a section that is not loaded, which the linker
// joins end to end.
#pragma once

#include "base/slice.h"
#include "format/unit/unit.h"

#define PARCEL_SECTION ".llscope"
// With the identity in hexadecimal, a local symbol by which the object's other locals are known.
#define UNIT_SYMBOL_PREFIX "llscope.unit."

struct parcel {
    uint64_t identity; // of the unit
    // A parcel without a unit lies in a function's section group, and so says whose copy was kept.
    uint32_t kept_function;
    struct slice unit;     // compressed
    bool of_other_version; // of units or of probes, so its unit cannot be read
};

// Sets `header.identity` from all that does not vary between compiles.
llscope_error *unit_identify(struct unit *unit);

llscope_error *parcel_append_unit(struct text *bytes, const struct unit *unit);
void parcel_append_kept(struct text *bytes, const struct unit *unit, uint32_t function);

// Takes the next parcel off `*bytes`, which need not be trusted.
llscope_error *parcel_take(struct slice *bytes, struct parcel *parcel);
// Far quicker than reading the unit. False if that cannot be done, for whatever reason.
bool parcel_peek_header(struct parcel parcel, struct unit_header *header);
llscope_error *parcel_read_unit(struct parcel parcel, struct unit **unit);
