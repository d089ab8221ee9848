// Where a branch leads, as far as the file itself says: through relocations, the PLT and the GOT.
#pragma once

#include "base/map.h"
#include "binary/arch.h"
#include "binary/symbolize/sections.h"

enum link_kind {
    LINK_POINTER, // known only while it runs
    LINK_ADDRESS, // in the same file
    LINK_NAME,    // whatever the symbol was bound to
    LINK_IFUNC,   // a variant, in the same file, that was chosen at load
};

struct link {
    enum link_kind kind;
    struct bridge_address address;
    const char *name;
};

struct links {
    bridge_object *object;
    bool relocatable, failed;
    section_list sections;
    ARRAY(struct bridge_relocation) relocations;
    struct map by_address;    // from an address's key to 1 + an index of `relocations`
    struct map sections_read; // by 2 + the index
};

llscope_error *links_open(struct links *links, bridge_object *object);
void links_close(struct links *links);

// The file's bytes from an address to the end of its section.
struct slice links_bytes(const struct links *links, struct bridge_address address);
// `end` is where the branch's instruction ends.
struct link links_follow(struct links *links, struct branch branch, struct bridge_address end);
