// Which threads of a process write each cache line, and from where.
//
// A line has room for one thread's writes, which are those of its latest writer. So a write costs
// the same on any line, for as long as the thread stays the same. When another thread writes, the
// line is shared. What it held then moves to a `line_writer`, of which each of its threads has one.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "base/slab.h"
#include "reader/locality/objects.h"
#include "reader/locality/touch.h"

enum { MAX_WRITER_SITES = 32 };

// A list of the sites that a thread wrote a line from. Lines share the lists that they can.
struct writer_site {
    uint32_t thread;
    uint32_t site, object; // site 0 stands for all that did not fit
    uint32_t earlier, length;
};

struct line_writer {
    uint32_t line, sites; // the line is its index among the shared
    uint64_t mask, count; // the mask has a bit for each 64th of the line
};

// A zeroed one is empty. Running out of memory sets `failed`.
struct sharing {
    struct map pages;
    struct slab slab;                // of those
    ARRAY(struct writer_site) sites; // 0 is the empty list
    struct map longer_lists;
    ARRAY(uint64_t) lines; // those with several writers, or with too many writes to count in place
    ARRAY(struct line_writer) writers; // up to date after sharing_settle
    struct map writer_indexes;
    struct sharing_cache *cache;
    bool failed;
};

// Touches of one thread. Those whose owners have OWNER_WRITES are its writes.
struct thread_writes {
    const struct touch *touches;
    size_t count;
    uint32_t thread;
    const struct object_table *objects;
    bool portable;
};

void sharing_take(struct sharing *sharing, struct thread_writes writes);
// A new thread has these lines for its stack, so earlier writes are to another variable.
void sharing_forget(struct sharing *sharing, uint64_t first_line, uint64_t end_line);
void sharing_settle(struct sharing *sharing);
// Settles, and frees all but the results.
void sharing_finish(struct sharing *sharing);
void sharing_free(struct sharing *sharing);
