// The messages that writers leave in the arena for the reader. layout.h says how they travel.
#pragma once

#include <stdint.h>
#include <sys/stat.h>

enum record_kind {
    RECORD_UNIT = 1,   // a serialised unit
    RECORD_OBJECT,     // object_record, its symbols, their names, then the object file
    RECORD_LIBRARY,    // library_record
    RECORD_THREAD,     // thread_record
    RECORD_CRASH,      // crash_record
    RECORD_SAMPLE,     // sample_record
    RECORD_PROCESS,    // process_record
    RECORD_REGISTERED, // registered_record, then an object file whose sections have their addresses
    RECORD_WITHDRAWAL, // removal_record, of registered code that has lost its unwind table and may
                       // still run
    RECORD_REMOVAL,    // removal_record
    RECORD_NOTE,       // a topic and a sentence, each with its NUL
};

struct record {
    uint64_t previous, size;
    uint32_t kind, process;
    unsigned char bytes[];
};

struct object_record {
    uint32_t unit; // 0 for an object that no unit describes
    uint32_t symbol_count;
    uint64_t names_size, object_size;
    uint64_t epoch;
    uint32_t exact_frames, unused;
};

struct symbol_record {
    uint64_t address, size;
    uint32_t name;
    uint16_t code, external;
};

struct registered_record {
    uint64_t epoch;
    uint64_t answer; // the offset of a word, where the reader puts the offset of its derived_rules
};

// How to unwind from `start` until the next one's. The frame address is DWARF's CFA.
struct derived_rule {
    uint64_t start;
    uint32_t cfa_bytes; // how far the frame address is above its base
    // How far below that the caller's fp and the return address are. 0: still in its register.
    uint16_t fp_bytes, pc_bytes;
    enum derived_base { DERIVED_NO_RULE, DERIVED_FROM_SP, DERIVED_FROM_FP } base;
};

#define DERIVED_FP_LOST UINT16_MAX

// For the functions of a registered object that have no unwind table, from their machine code.
struct derived_rules {
    uint64_t count;
    struct derived_rule rules[]; // by address
};

struct removal_record {
    uint64_t address;   // any in the code of a JIT's object
    uint64_t epoch;     // the first without it
    uint64_t is_shared; // the process has forked while it had the object
};

// What tells a file from a later one at the same path.
struct file_identity {
    uint64_t device, inode, size, modified_ns;
};

static inline struct file_identity file_identity_of(const struct stat *status) {
    return (struct file_identity){status->st_dev, status->st_ino, (uint64_t)status->st_size,
                                  (uint64_t)status->st_mtim.tv_sec * 1000000000 +
                                      (uint64_t)status->st_mtim.tv_nsec};
}

struct library_record {
    uint64_t start, end, bias;
    uint32_t own;        // llscope's own code
    uint32_t executable; // these two only where builds are recorded
    struct file_identity file;
    char path[];
};

// Only where builds are recorded. A process gets a new number with each program that it runs.
struct process_record {
    uint32_t parent; // 1 + the process that it was forked from, whose code it has
    int32_t pid;
    uint64_t epoch; // at the fork
    char command[]; // empty after a fork
};

struct thread_record {
    uint32_t thread;
    int32_t pid;
    uint64_t start_routine; // 0 for the thread that runs main
    uint64_t peak_bytes;
};

// Set in a trace's address that is an interrupted instruction, not a return address.
#define ADDRESS_INTERRUPTED (1ULL << 63)
// Set as well in a last address that is no frame: that of `main`, or the thread's start routine.
#define ADDRESS_ENTERED (1ULL << 62)
#define ADDRESS_MARKS (ADDRESS_INTERRUPTED | ADDRESS_ENTERED)

enum { STACK_FRAMES = 512 };

// A longer stack keeps both ends, and `omitted` frames are missing at the middle.
struct stack_record {
    uint64_t epoch, omitted;
    uint32_t complete; // unwinding reached the start of the thread
    uint32_t frame_count;
    uint64_t frames[STACK_FRAMES];
};

struct crash_record {
    uint32_t thread;
    int32_t signal; // 0: a Rust panic
    int32_t has_address;
    uint64_t address;
    struct stack_record stack;
};

// A stack that was sampled for the first time. Under `samples`, the first key tells threads and
// epochs apart, and frames follow from the outermost on. So there `frame.value` is the caller's
// node, and `callers` leads to callees and has the count and nanoseconds as its key and value.
struct sample_record {
    uint32_t thread, node;
    uint64_t epoch;
};

// Keys that stand for no frame.
#define SAMPLE_INCOMPLETE UINT64_MAX
#define SAMPLE_OMITTED (UINT64_MAX - 1)
