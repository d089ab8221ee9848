#include "binary/backtrace/links.h"

#include <elf.h>
#include <string.h>

llscope_error *links_open(struct links *links, bridge_object *object) {
    *links = (struct links){object, bridge_object_describe(object).relocatable};
    return sections_read(object, &links->sections);
}

void links_close(struct links *links) {
    array_free(&links->sections);
    array_free(&links->relocations);
    map_free(&links->by_place);
    map_free(&links->sections_read);
}

struct slice links_bytes(const struct links *links, struct bridge_address place) {
    const struct bridge_section_header *section =
        !links->relocatable                     ? sections_at(&links->sections, place.value, 0)
        : place.section < links->sections.count ? &links->sections.items[place.section]
                                                : NULL;
    uint64_t offset = section ? place.value - section->address : 0;
    return section && section->type != SHT_NOBITS && offset < section->bytes.length
               ? (struct slice){section->bytes.bytes + offset, section->bytes.length - offset}
               : (struct slice){0};
}

static bool lies_in(const struct links *links, uint64_t address, const char *section_prefix) {
    const struct bridge_section_header *section = sections_at(&links->sections, address, 0);
    return section && section_name_starts_with(section, section_prefix);
}

struct reading {
    struct links *links;
    uint64_t section;
};

static void take_relocation(void *user, const struct bridge_relocation *relocation) {
    const struct reading *reading = user;
    struct links *links = reading->links;
    uint64_t key = address_key((struct bridge_address){reading->section, relocation->offset});
    // Any other pointer is a variable, which may have changed.
    if (key && (links->relocatable || lies_in(links, relocation->offset, ".got")))
        links->failed |= PUSH(links->relocations, *relocation) ||
                         map_put(&links->by_place, key, links->relocations.count);
}

static const struct bridge_relocation *relocation_at(struct links *links,
                                                     struct bridge_address place) {
    if (!map_get(&links->sections_read, place.section + 2)) {
        links->failed |= !!map_put(&links->sections_read, place.section + 2, 1);
        bridge_object_relocations(links->object, place.section, take_relocation,
                                  &(struct reading){links, place.section});
    }
    uint64_t row = map_get(&links->by_place, address_key(place));
    return row ? &links->relocations.items[row - 1] : NULL;
}

static struct link named(const struct bridge_relocation *relocation) {
    return (struct link){relocation->symbol.length ? LINK_NAME : LINK_POINTER,
                         .name = relocation->symbol.bytes};
}

static struct link follow_slot(struct links *links, struct bridge_address slot) {
    const struct bridge_relocation *relocation =
        lies_in(links, slot.value, ".got") ? relocation_at(links, slot) : NULL;
    switch (relocation ? relocation->type : R_X86_64_NONE) {
    case R_X86_64_JUMP_SLOT:
    case R_X86_64_GLOB_DAT:
        return named(relocation);
    case R_X86_64_RELATIVE:
        return (struct link){LINK_PLACE, relocation->target};
    case R_X86_64_IRELATIVE:
        return (struct link){LINK_IFUNC};
    default:
        return (struct link){LINK_POINTER};
    }
}

// A stub jumps through its slot, perhaps after an endbr64 and with a bnd prefix.
static struct link follow_stub(struct links *links, struct bridge_address stub) {
    struct slice code = links_bytes(links, stub);
    size_t at = code.length >= 4 && memcmp(code.bytes, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += at < code.length && code.bytes[at] == '\xf2';
    if (code.length < at + 6 || memcmp(code.bytes + at, "\xff\x25", 2) != 0)
        return (struct link){LINK_POINTER};
    int32_t displacement = 0;
    memcpy(&displacement, code.bytes + at + 2, sizeof displacement);
    stub.value += at + 6 + (uint64_t)displacement;
    return follow_slot(links, stub);
}

static struct link follow_relocation(const struct bridge_relocation *relocation,
                                     struct branch branch) {
    uint32_t type = relocation->type;
    bool direct =
        branch.operand == BRANCH_DIRECT && (type == R_X86_64_PLT32 || type == R_X86_64_PC32);
    if (direct && !relocation->symbol.length)
        return (struct link){LINK_PLACE,
                             {relocation->target.section, relocation->target.value + 4}};
    return direct || type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX
               ? named(relocation)
               : (struct link){LINK_POINTER};
}

struct link links_follow(struct links *links, struct branch branch, struct bridge_address end) {
    if (branch.operand != BRANCH_DIRECT && branch.operand != BRANCH_SLOT)
        return (struct link){LINK_POINTER};
    struct bridge_address target = {end.section, end.value + (uint64_t)branch.displacement};
    if (links->relocatable) {
        const struct bridge_relocation *relocation =
            branch.size > 4
                ? relocation_at(links, (struct bridge_address){end.section, end.value - 4})
                : NULL;
        if (relocation)
            return follow_relocation(relocation, branch);
        return (struct link){branch.operand == BRANCH_DIRECT ? LINK_PLACE : LINK_POINTER, target};
    }
    if (branch.operand == BRANCH_SLOT)
        return follow_slot(links, target);
    bool stub = lies_in(links, target.value, ".plt") || lies_in(links, target.value, ".iplt");
    return stub ? follow_stub(links, target) : (struct link){LINK_PLACE, target};
}
