// Finds the extensions that a file was built for, in its attributes and its flags.
#include "arch/riscv/machine/riscv.h"

#include <elf.h>

// Whether a name such as rv32i2p1_m2p0_zcmp1p0 lists the extension.
static bool lists(const char *name, const char *extension) {
    for (const char *at = strchr(name, '_'); at; at = strchr(at + 1, '_')) {
        if (!starts_with(at + 1, extension))
            continue;
        char next = at[1 + strlen(extension)];
        if (!next || next == '_' || (next >= '0' && next <= '9'))
            return true;
    }
    return false;
}

// It is the only string among the attributes, so the others need not be parsed.
static const char *architecture_name(const struct code_file *file) {
    const struct code_section *section = code_section_named(file, ".riscv.attributes");
    if (!section || !section->bytes.length)
        return "";
    struct slice bytes = section->bytes;
    const char *tag = memmem(bytes.bytes, bytes.length, "\5rv", 3);
    return tag && memchr(tag, 0, bytes.length - (size_t)(tag - bytes.bytes)) ? tag + 1 : "";
}

uint32_t riscv_read_variant(const struct code_file *file) {
    const char *name = architecture_name(file);
    unsigned float_abi = file->flags & EF_RISCV_FLOAT_ABI;
    bool has_doubles = lists(name, "d") || float_abi >= EF_RISCV_FLOAT_ABI_DOUBLE;
    bool has_floats = lists(name, "f") || float_abi != EF_RISCV_FLOAT_ABI_SOFT;
    bool pushes = lists(name, "zcmp") || lists(name, "zcmt") || lists(name, "zce");
    uint32_t variant = pushes ? RISCV_PUSHES : 0;
    // Both are set for a program that was linked from both kinds, and then neither is decoded.
    if (has_doubles && (!pushes || lists(name, "c") || lists(name, "zcd")))
        variant |= RISCV_COMPRESSED_DOUBLES;
    if (has_floats && !lists(name, "zclsd"))
        variant |= RISCV_COMPRESSED_FLOATS;
    // Without a sign of other registers for them, floats are best taken to overwrite integers.
    if (!has_floats || lists(name, "zfinx"))
        variant |= RISCV_FLOATS_IN_INTEGERS;
    return variant;
}
