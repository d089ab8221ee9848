// The processes of a recorded command, and the files that they load.
//
// Many processes load one file, each at its own address. So every file has one image, at addresses
// that no process uses, and a process's addresses are translated to those.
#pragma once

#include "binary/backtrace/images.h"

struct mapping {
    uint64_t start, end, bias;
    struct image *image;
};

struct process {
    uint32_t parent; // 1 + the process that it was forked from
    int32_t pid;
    name_id command;
    bool has_jit;                   // it has loaded JIT code
    uint64_t epoch;                 // of the parent, at the fork
    ARRAY(struct mapping) mappings; // in the order of loading, without the parent's
};

// A zeroed one is empty, and translates nothing.
struct processes {
    ARRAY(struct process) list; // by number
    struct names commands;
    struct map files;
};

// Both take the bytes of a record that is not trusted. `*mapping` is NULL when it is no news.
llscope_error *processes_add(struct processes *processes, uint32_t number, const void *record,
                             size_t size);
llscope_error *processes_map(struct processes *processes, struct images *images, uint32_t number,
                             const void *record, size_t size, const struct mapping **mapping);
void processes_free(struct processes *processes);

// NULL for one that was not forked, or is not known.
const struct process *process_parent(const struct processes *processes,
                                     const struct process *process);
const struct process *process_numbered(const struct processes *processes, uint32_t number);

// An address in no file stays as it is, and so does the mark of an interrupted one.
uint64_t process_to_image(const struct processes *processes, uint32_t number, uint64_t address);
uint64_t process_from_image(const struct processes *processes, uint32_t number, uint64_t address);

#define FOR_LINEAGE(process, processes, number)                                                    \
    for (const struct process *process = process_numbered(processes, number); process;             \
         process = process_parent(processes, process))
