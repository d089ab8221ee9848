// Reads a file's build attributes.
#include "arch/arm/machine/arm.h"

static uint64_t read_number(const unsigned char **at, const unsigned char *end) {
    uint64_t number = 0;
    for (unsigned shift = 0; *at < end; shift += 7) {
        unsigned char byte = *(*at)++;
        number |= shift < 64 ? (uint64_t)(byte & 0x7f) << shift : 0;
        if (byte < 0x80)
            break;
    }
    return number;
}

struct arm_attributes arm_read_attributes(const struct code_file *file) {
    enum { VENDOR = 5, SCOPE = VENDOR + sizeof "aeabi", FIRST = SCOPE + 5 };
    enum { RAW_NAME = 4, NAME, ARCHITECTURE, PROFILE, FPU = 10, COMPATIBILITY = 32, MVE = 48 };
    struct arm_attributes found = {0};
    const struct code_section *section = code_section_named(file, ".ARM.attributes");
    if (!section || section->bytes.length < FIRST ||
        memcmp(section->bytes.bytes + VENDOR, "aeabi", sizeof "aeabi") != 0)
        return found;
    const unsigned char *at = (const unsigned char *)section->bytes.bytes;
    const unsigned char *end = at + section->bytes.length;
    for (at += FIRST; at < end;) {
        uint64_t tag = read_number(&at, end);
        bool is_text = tag == RAW_NAME || tag == NAME || (tag > COMPATIBILITY && tag % 2);
        uint64_t value = is_text ? 0 : read_number(&at, end);
        while ((is_text || tag == COMPATIBILITY) && at < end && *at++)
            continue;
        found.architecture = tag == ARCHITECTURE ? value : found.architecture;
        found.profile = tag == PROFILE ? value : found.profile;
        found.has_fpu |= (tag == FPU || tag == MVE) && value;
    }
    return found;
}

// MVE has the encodings that reach coprocessors 14 and 15 in the other profiles, so the bytes alone
// do not tell.
uint32_t arm_read_variant(const struct code_file *file) {
    enum { FIRST_WITH_PROFILES = 10 };
    struct arm_attributes attributes = arm_read_attributes(file);
    return attributes.profile
               ? attributes.profile != 'M'
               : attributes.architecture && attributes.architecture < FIRST_WITH_PROFILES;
}
