// Reads the profile from a file's build attributes. MVE has the encodings that reach coprocessors
// 14 and 15 in the other profiles, so the bytes alone do not tell.
#include "arch/arm/machine/arm.h"

enum {
    FILE_SCOPE = 1,
    RAW_CPU_NAME = 4,
    CPU_NAME,
    ARCHITECTURE,
    PROFILE,
    FIRST_M_ARCHITECTURE = 10
};

uint32_t arm_read_variant(const struct code_file *file) {
    // The version, a length, the vendor, a scope and its length come before the attributes.
    enum { VENDOR = 5, SCOPE = VENDOR + sizeof "aeabi", ATTRIBUTES = SCOPE + 5 };
    const struct code_section *section = code_section_named(file, ".ARM.attributes");
    if (!section || section->bytes.length < ATTRIBUTES)
        return false;
    const char *at = section->bytes.bytes, *end = at + section->bytes.length;
    if (memcmp(at + VENDOR, "aeabi", sizeof "aeabi") != 0 || at[SCOPE] != FILE_SCOPE)
        return false;
    // Only the version of the ABI and "no defaults" may come before those with the lowest tags.
    enum { NO_DEFAULTS = 64, CONFORMANCE = 67 };
    bool classic = false;
    for (at += ATTRIBUTES; end - at >= 2;) {
        char tag = *at++;
        if (tag == RAW_CPU_NAME || tag == CPU_NAME || tag == CONFORMANCE)
            at += strnlen(at, (size_t)(end - at - 1));
        else if (tag == ARCHITECTURE)
            classic = *at < FIRST_M_ARCHITECTURE;
        else if (tag == PROFILE)
            return *at ? *at != 'M' : classic;
        else if (tag != NO_DEFAULTS)
            break;
        at++;
    }
    return classic;
}
