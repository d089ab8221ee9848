// From an address to its source frames. A compile unit is read when an address first hits it, and
// so is a function; each is then a sorted table of ranges.
#pragma once

#include "base/map.h"
#include "binary/symbolize/debug_file.h"
#include "binary/symbolize/entries.h"
#include "binary/symbolize/kept_code.h"

// Either may be NULL.
struct source_file {
    char *absolute, *relative;
};

// A function's body, or a call that was inlined into it.
struct scope {
    struct bridge_die die;
    uint32_t parent; // 1 + its index, or 0
    bool read;       // the rest has been
    struct entry_names names;
    struct bridge_row call;
};

struct debug_function {
    struct bridge_die die;
    ARRAY(struct scope) scopes;
    span_table innermost; // to 1 + an index of `scopes`
};

struct debug_unit {
    void *handle;
    bool read, has_columns;
    const bridge_lines *lines;
    span_table sequences, owners; // to 1 + an index of a sequence, and of `functions`
    ARRAY(struct debug_function) functions;
};

struct debug_info {
    bridge_object *separate; // the file that holds it, unless the binary does
    bridge_object *shared;   // the file of `supplement`
    bridge_dwarf *dwarf, *supplement;
    struct bridge_object_facts facts;
    struct kept_code code;
    ARRAY(struct debug_unit) units;
    span_table unit_at;   // to the number of units from that one on
    struct map unit_rows; // from a handle, also of a unit's split part, to 1 + its index
    struct map files;     // from a unit's row and a file's index to the source_file
    bool failed;          // memory ran out, so answers may lack something
};

// Strings live as long as the debug info. Unknown parts are 0.
struct debug_frame {
    struct bridge_die die;
    struct entry_names names;
    struct source_file file;
    uint32_t line, column, discriminator;
    bool inlined;
    bool merged; // the place has no line or no column, which is how LLVM joins several places
};

// `path` is the binary's, or NULL for one in memory. A binary without debug info is no error.
// Both the binary and `info` must not move until debug_info_close, which is due also after an
// error.
llscope_error *debug_info_open(struct debug_info *info, bridge_object *binary, const char *path,
                               struct debug_search search);
void debug_info_close(struct debug_info *info);

// Innermost first; nothing where the address has no debug info. The callback returns whether to go
// on.
void debug_info_frames(struct debug_info *info, struct bridge_address address,
                       bool (*callback)(void *, const struct debug_frame *), void *user);
// The function that holds the address, which may be absent.
struct bridge_die debug_info_function(struct debug_info *info, struct bridge_address address);

// Where an entry was declared.
struct source_file debug_info_declaration(struct debug_info *info, struct bridge_die die,
                                          uint32_t *line);
// Lists a unit's entries that have the DWARF tag, so that debug_info_declaration can take them.
void debug_info_entries(struct debug_info *info, struct debug_unit *unit, unsigned dw_tag,
                        void (*callback)(void *, struct bridge_die), void *user);
