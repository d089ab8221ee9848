// Calling contexts: how a running program counts for each path of calls, without a trace. Assembly
// includes this too.
//
// THE TREE
//
// All threads and processes share one table of contexts. A context is a function, entered from one
// call site of another context. The table only grows, and holds no counts.
//
// Each thread counts in a ledger of its own. A context has an account there, which lies at the same
// offset in every ledger. The account is followed by a link for each of the function's call sites.
// A link counts the site's calls, and remembers which function they entered and in which account.
//
//     +---------------+---------+------+------+---------+------+- - -+------------+---------+
//     | struct ledger | account | link | link | account | link |     | side links | visited |
//     +---------------+---------+------+------+---------+------+- - -+------------+---------+
//                      main             |      ^ parse, called by main's second site
//                                       +------+
//
// A site's own link serves its usual call. The further targets of an indirect site, and the
// functions that code without probes calls meanwhile, get side links, which are found by a hash.
//
// BEARINGS
//
// Each running call keeps one word among its own variables, which is its bearing:
//
//     bit 63     62             32 31                    0
//        | deeper | recursion / 8 |  the account's offset  |
//
// So there is no stack of llscope's to keep in step with the program's. Whatever brings control
// back to a function, be it a return, an exception, a longjmp or a switch of fibers, also brings
// back its bearing. A bearing holds in any thread and in a forked child, since offsets are shared.
//
// The ledger's `call` is how a caller tells its callee. It is the caller's bearing, moved on to the
// link of the site. Between calls it is the bearing of the running function, which a signal handler
// therefore has for its caller. The ledger's `callee` says whom the call is for. A function that
// finds another there was called by code without probes, and puts `call` back when it returns.
//
// RECURSION
//
// A call of a function that is already on the path is a turn. It leads back to that earlier
// context, so recursion adds no contexts. What the turn has left on the stack is added to the
// bearing's `recursion`. The stack that a call has reached is then its context's `base`, plus its
// frame, plus its bearing's recursion, all in bytes of the code without probes. An account's
// `limit` is the highest bearing that would be no deeper than the thread has been before.
//
// The turns that are open lie in the thread's `struct recursion`. Nothing takes them off as they
// return. The next turn does that, since its bearing says how many bytes of them are left.
//
// WHEN THE TABLE IS FULL
//
// A call that gets no context keeps its caller's account, and has BEARING_DEEPER set. It counts its
// instructions and accesses there, uses no links, and hands the same bearing to all that it calls.
//
// INVARIANTS
//
//   1. A context is complete before a bucket leads to it, and its parent has a lower number.
//   2. A thread lists each account in `visited` before it counts there, so that the reader's work
//      for a thread grows with what that thread did.
//   3. A ledger changes by single instructions, so a signal handler may come at any point. Only
//      `struct recursion` takes several, and a handler that finds it busy marks it as lost.
#pragma once

// Offsets in struct ledger, struct account and struct site_link, for probes.
#define LEDGER_CALL 0
#define LEDGER_CALLEE 8
#define LEDGER_ENTER 16
#define LEDGER_TARGET 24
#define LEDGER_VISIT 32
#define ACCOUNT_LIMIT 0
#define ACCOUNT_CALLS 16
#define ACCOUNT_INSTRUCTIONS 32
#define LINK_CALLS 0
#define LINK_FUNCTION 8
#define LINK_ACCOUNT 12
#define LINK_TARGET 16

// A thread's `ledger` is 0 until it has asked for one, and this if it got none.
#define NO_LEDGER 1

#ifndef __ASSEMBLER__

#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    MAX_CONTEXTS = 500000,
    CONTEXT_BUCKETS = 1 << 17,
    // The root is what calls a thread's first function. Its account is the first.
    ROOT_ACCOUNT = 1 << 15,
    ACCOUNTS_END = 64 << 20,
    ACCOUNT_GRAIN = 16,
    SIDE_BUCKETS = 1 << 12,
    MAX_SIDE_LINKS = 1 << 19,
    MAX_TURNS = 1 << 21,
    // Neighbouring blocks add to different words, so that none waits for the one before.
    INSTRUCTION_WORDS = 4,
    // A function is known by the offset of its counter, plus 8. These mark it in a link.
    FUNCTION_GRAIN = 8,
    MAX_CONTEXT_FUNCTIONS = (1 << 21) + 1,
    LINK_TURNS = 1,
    LINK_GOES_DEEPER = 2,
    LINK_STARTS_STACK = 4,
    RECURSION_GRAIN = 8,
};

#define BEARING_DEEPER (1ULL << 63)
// That of a call for which nothing is counted.
#define NO_BEARING (BEARING_DEEPER | ROOT_ACCOUNT)
// In what a function's entry says of itself, and in the key of a side link.
#define FROM_OUTSIDE (1ULL << 63)

enum context_flags {
    CONTEXT_CALLED = 1 << 0,       // by the site itself, and not only by what that has called
    CONTEXT_STARTS_STACK = 1 << 1, // a fiber, or a handler on a stack of its own
};

struct context {
    _Atomic uint32_t next; // in its bucket
    // The key. A link that is the parent's account itself means that no site made the call.
    uint32_t link, function;
    uint32_t parent, account;
    uint32_t first_tail_link; // those from this offset on are of tail calls
    uint32_t frame_bytes;
    _Atomic uint32_t flags;
    uint64_t base; // the bytes of its ancestors' frames
};

struct context_table {
    _Atomic uint64_t used; // the number of contexts, over the end of their accounts
    _Atomic uint32_t threads_without_ledger;
    _Atomic uint32_t buckets[CONTEXT_BUCKETS];
    _Atomic uint8_t has_context[MAX_CONTEXT_FUNCTIONS];
    struct context contexts[MAX_CONTEXTS];
    uint32_t owners[ACCOUNTS_END / ACCOUNT_GRAIN]; // the context that has each offset
};

struct account {
    _Atomic uint64_t limit; // 0 until the thread has visited it
    uint64_t no_function;   // where a link has its function, so that an entry never matches
    uint64_t calls, deeper_calls;
    uint64_t instructions[INSTRUCTION_WORDS];
};

// That of a direct call ends before `target`.
struct site_link {
    uint64_t calls;
    _Atomic uint64_t entered; // the account, over the function and its marks
    _Atomic uint64_t target;  // an address, or FROM_OUTSIDE and a function
    uint64_t epoch;           // in which the address was first called
};

struct side_link {
    struct site_link link;
    uint32_t own;          // the offset of the site's own link
    _Atomic uint32_t next; // in its bucket
    uint64_t unused;
};

struct turn {
    uint32_t recursion; // of the bearing that it gave
    uint32_t link, target;
};

struct recursion {
    alignas(1 << 16) uint32_t count; // so that it is whole pages, which can be given back
    uint32_t unchanged;              // how many of the turns are still as in `deepest`
    uint32_t deepest_count;
    uint8_t is_busy;
    uint8_t is_lost; // the turns of a fiber or a handler were mixed up with others, or did not fit
    struct turn turns[MAX_TURNS], deepest[MAX_TURNS];
    // By function: how many of the open turns have it on the stack, and the most there ever were.
    struct nesting {
        uint32_t open, most;
    } nesting[MAX_CONTEXT_FUNCTIONS];
};

enum { OUTSIDE_ENTRIES = 64 };

// A call that code without probes has made, and that may still be running.
struct outside_entry {
    const uintptr_t *position; // of its return address
    uintptr_t return_address;
    uint64_t call;
    uint32_t context;
};

struct ledger {
    uint64_t call, callee;
    // Only the ledger's own thread uses these, so they are addresses.
    void (*enter)(void), (*target)(void), (*visit)(void);
    struct arena *arena;
    struct context_table *table;
    struct thread_slot *slot;
    uintptr_t stack_low, stack_high;
    uint64_t call_at_fork;

    _Atomic uint32_t visited_count, side_count;
    uint64_t deepest_bytes;
    uint32_t deepest_context, deepest_recursion;
    uint32_t lacks_recursion;
    uint32_t entry_count;
    struct outside_entry entries[OUTSIDE_ENTRIES];
    _Atomic uint32_t side_buckets[SIDE_BUCKETS];
};

enum {
    SIDE_LINKS = ACCOUNTS_END,
    VISITED = SIDE_LINKS + MAX_SIDE_LINKS * sizeof(struct side_link), // contexts, each plus 1
    LEDGER_BYTES = VISITED + (2 << 20),
};
_Static_assert(sizeof(struct ledger) <= ROOT_ACCOUNT, "ledger");
_Static_assert(MAX_CONTEXTS * sizeof(uint32_t) <= LEDGER_BYTES - VISITED, "visited");

static inline void *ledger_at(const struct ledger *ledger, uint32_t offset) {
    return (void *)((uintptr_t)ledger + offset);
}

static inline struct side_link *ledger_side_links(const struct ledger *ledger) {
    return ledger_at(ledger, SIDE_LINKS);
}

static inline uint32_t context_owner(const struct context_table *table, uint32_t offset) {
    return table->owners[offset % ACCOUNTS_END / ACCOUNT_GRAIN];
}

// What a function's entry says of itself, in two words.
#define ENTRY_IDENTITY(function, account_bytes) ((uint64_t)(account_bytes) << 32 | (function))
#define ENTRY_SHAPE(frame_bytes, first_tail_link)                                                  \
    ((uint64_t)(first_tail_link) << 32 | (frame_bytes))

#endif
