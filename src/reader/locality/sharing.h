// Which threads of a process write each cache line, and from where.
#pragma once

#include "base/array.h"
#include "base/map.h"

// One thread's writes to one line.
struct line_writes {
    uint64_t mask;  // a bit for each 64th of the line
    uint32_t sites; // a writer_site; with SHARED_LINE, instead the line's index among the shared
    uint32_t count;
};

enum { MAX_WRITER_SITES = 32, CACHED_SITES = 4096, CACHED_WRITTEN_PAGES = 256 };
#define SHARED_LINE 0x80000000U

// A list of the sites that a thread wrote a line from. Lines share the lists that they can.
struct writer_site {
    uint32_t thread;
    uint32_t site, object; // site 0 stands for all that did not fit
    uint32_t earlier, length;
};

struct line_writer {
    uint32_t line, sites; // the line is its index among the shared
    uint64_t mask, count;
};

// A zeroed one is empty. Running out of memory sets `failed`.
struct sharing {
    struct map pages;
    ARRAY(struct writer_site) sites; // 0 is the empty list
    struct map longer_lists;
    ARRAY(uint64_t) lines; // those with several writers, or with too many writes for a line_writes
    ARRAY(struct line_writer) writers;
    struct map writer_indexes;
    struct sharing_cache *cache;
    bool failed;
};

struct line_write {
    uint64_t line, mask;
    uint32_t thread, site, object;
};

void sharing_add(struct sharing *sharing, struct line_write write);
// A new thread has these lines for its stack, so earlier writes are to another variable.
void sharing_forget(struct sharing *sharing, uint64_t first_line, uint64_t end_line);
// Frees all but the results.
void sharing_finish(struct sharing *sharing);
void sharing_free(struct sharing *sharing);
