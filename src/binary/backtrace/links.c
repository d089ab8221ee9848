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
    map_free(&links->by_address);
    map_free(&links->sections_read);
}

struct slice links_bytes(const struct links *links, struct bridge_address address) {
    const struct bridge_section_header *section =
        !links->relocatable                       ? sections_at(&links->sections, address.value, 0)
        : address.section < links->sections.count ? &links->sections.items[address.section]
                                                  : NULL;
    uint64_t offset = section ? address.value - section->address : 0;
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
                         map_put(&links->by_address, key, links->relocations.count);
}

static const struct bridge_relocation *relocation_at(struct links *links,
                                                     struct bridge_address address) {
    if (!map_get(&links->sections_read, address.section + 2)) {
        links->failed |= !!map_put(&links->sections_read, address.section + 2, 1);
        bridge_object_relocations(links->object, address.section, take_relocation,
                                  &(struct reading){links, address.section});
    }
    uint64_t row = map_get(&links->by_address, address_key(address));
    return row ? &links->relocations.items[row - 1] : NULL;
}

static struct link named(const struct bridge_relocation *relocation) {
    return (struct link){relocation->symbol.length ? LINK_NAME : LINK_POINTER,
                         .name = relocation->symbol.bytes};
}

static struct link follow_slot(struct links *links, struct bridge_address slot) {
    const struct bridge_relocation *relocation =
        lies_in(links, slot.value, ".got") ? relocation_at(links, slot) : NULL;
    switch (relocation ? relocation_role_of(relocation->type) : RELOCATION_OTHER) {
    case RELOCATION_SLOT_OF_SYMBOL:
        return named(relocation);
    case RELOCATION_SLOT_OF_ADDRESS:
        return (struct link){LINK_ADDRESS, relocation->target};
    case RELOCATION_SLOT_OF_IFUNC:
        return (struct link){LINK_IFUNC};
    default:
        return (struct link){LINK_POINTER};
    }
}

static struct link follow_stub(struct links *links, struct bridge_address stub) {
    struct bridge_address slot = stub;
    return plt_entry_slot(links_bytes(links, stub), stub.value, &slot.value)
               ? follow_slot(links, slot)
               : (struct link){LINK_POINTER};
}

static struct link follow_relocation(const struct bridge_relocation *relocation,
                                     struct branch branch) {
    enum relocation_role role = relocation_role_of(relocation->type);
    bool direct = branch.operand == BRANCH_DIRECT && role == RELOCATION_BRANCH;
    if (direct && !relocation->symbol.length)
        return (struct link){LINK_ADDRESS,
                             {relocation->target.section,
                              relocation->target.value + branch_relocation_bias(branch)}};
    return direct || role == RELOCATION_TO_SLOT ? named(relocation) : (struct link){LINK_POINTER};
}

struct link links_follow(struct links *links, struct branch branch, struct bridge_address end) {
    if (branch.operand != BRANCH_DIRECT && branch.operand != BRANCH_SLOT)
        return (struct link){LINK_POINTER};
    struct bridge_address target = {end.section, end.value + (uint64_t)branch.displacement};
    if (links->relocatable) {
        size_t distance = branch_relocation_distance(branch);
        const struct bridge_relocation *relocation =
            distance
                ? relocation_at(links, (struct bridge_address){end.section, end.value - distance})
                : NULL;
        if (relocation)
            return follow_relocation(relocation, branch);
        return (struct link){branch.operand == BRANCH_DIRECT ? LINK_ADDRESS : LINK_POINTER, target};
    }
    if (branch.operand == BRANCH_SLOT)
        return follow_slot(links, target);
    bool stub = lies_in(links, target.value, ".plt") || lies_in(links, target.value, ".iplt");
    return stub ? follow_stub(links, target) : (struct link){LINK_ADDRESS, target};
}
