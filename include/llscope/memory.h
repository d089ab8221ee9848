/* What memory was read and written, and when was it next used? All figures sum the threads. */
#ifndef LLSCOPE_MEMORY_H
#define LLSCOPE_MEMORY_H

#include "llscope/stack.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A count that is not known. */
#define LLSCOPE_UNKNOWN_COUNT UINT64_MAX

enum { LLSCOPE_REUSE_BINS = 63 };

/* The touches of cache lines that some set of accesses made. */
typedef struct llscope_locality {
    uint64_t touches;
    uint64_t cold; /* first touches */
    /* Bin 0 is reuse distance 0, and bin b is 2^(b-1) to 2^b - 1. Under sampling, bin 0 has
     * every distance below `sample_lines`. */
    uint64_t reuse[LLSCOPE_REUSE_BINS];
    /* The miss curve: entry k is for a fully associative LRU cache of 2^k lines. It is
     * LLSCOPE_UNKNOWN_COUNT for a cache of fewer lines than `sample_lines`. */
    uint64_t misses[LLSCOPE_REUSE_BINS];
} llscope_locality;

/* Set `size` before asking. */
typedef struct llscope_memory_info {
    size_t size;
    uint32_t line_bytes;
    uint32_t sample_lines; /* over 1: locality, next uses and objects' accesses are estimates */
    uint64_t reads, writes, bytes_read, bytes_written;
    llscope_locality locality;
    uint64_t partial; /* nonzero: some code or thread was not recorded, so sums are too low */
} llscope_memory_info;

/* All that take a profile fail with LLSCOPE_ERROR_NOT_FOUND for a profile that recorded no memory.
 */
LLSCOPE_API llscope_error *llscope_profile_memory(llscope_profile *profile,
                                                  llscope_memory_info *info);

/* A row and its strings are valid only during the callback, which must not use the profile. Unknown
 * strings are NULL, and unknown lines and columns 0. A callback returns nonzero to stop. */

/* An instruction that read or wrote. One that does both is two sites. */
typedef struct llscope_memory_site {
    size_t size; /* of this struct, which later versions may extend */
    uint32_t id;
    uint32_t writes; /* nonzero: it writes */
    const char *function, *function_id, *file, *ir;
    uint32_t line, column, block, instruction;
    uint64_t count, bytes;
    llscope_locality locality;
    const char *type, *type_id;
    const char *field; /* NULL also where it touches several */
} llscope_memory_site;

typedef int (*llscope_memory_site_callback)(void *user, const llscope_memory_site *site);

/* In the order of their ids. */
LLSCOPE_API llscope_error *llscope_profile_memory_sites(llscope_profile *profile,
                                                        llscope_memory_site_callback callback,
                                                        void *user);

/* A variable, or all the allocations of one place. Figures that do not apply to its kind are
 * LLSCOPE_UNKNOWN_COUNT or LLSCOPE_UNKNOWN_BYTES. */
typedef struct llscope_memory_object {
    size_t size;
    uint32_t id;
    uint32_t line;
    const char *kind; /* "heap", "global", "stack", "mmap", "pool" or "unknown" */
    const char *name, *function, *file;
    uint64_t allocations, bytes, peak_bytes;
    uint64_t unfreed_allocations, unfreed_bytes;
    uint64_t unread_allocations, unread_bytes; /* of which recorded code read no byte */
    uint64_t bytes_read, bytes_written;
    llscope_locality locality;
} llscope_memory_object;

typedef int (*llscope_memory_object_callback)(void *user, const llscope_memory_object *object);

/* In the order of their ids. */
LLSCOPE_API llscope_error *llscope_profile_memory_objects(llscope_profile *profile,
                                                          llscope_memory_object_callback callback,
                                                          void *user);

/* The line that one site touched was next touched by the other. */
typedef struct llscope_next_use {
    size_t size;
    uint32_t from_site, to_site;
    uint64_t count;
    double mean_gap; /* touches between the two */
} llscope_next_use;

typedef int (*llscope_next_use_callback)(void *user, const llscope_next_use *pair);

/* The most frequent first. */
LLSCOPE_API llscope_error *
llscope_profile_next_uses(llscope_profile *profile, llscope_next_use_callback callback, void *user);

/* A struct, class or union. In the next two, misses are those of an LRU cache of `cache_bytes`,
 * which is a power of two. */
typedef struct llscope_type {
    size_t size;
    const char *id, *name, *file;
    uint64_t line, bytes;
    uint64_t reads, writes, misses;
} llscope_type;

typedef int (*llscope_type_callback)(void *user, const llscope_type *type);

/* Those that accesses are charged to, with the most misses first. */
LLSCOPE_API llscope_error *llscope_profile_types(llscope_profile *profile, uint64_t cache_bytes,
                                                 llscope_type_callback callback, void *user);

typedef struct llscope_field {
    size_t size;
    const char *type_id, *name;
    uint64_t offset, bytes;
    uint32_t bit_offset, bits; /* 0 unless it is a bit-field */
    uint64_t reads, writes;    /* of its elements, so a vector may count several times */
    uint64_t misses;
} llscope_field;

typedef int (*llscope_field_callback)(void *user, const llscope_field *field);

/* All the fields of those types, type by type. */
LLSCOPE_API llscope_error *llscope_profile_fields(llscope_profile *profile, uint64_t cache_bytes,
                                                  llscope_field_callback callback, void *user);

/* A level that the session's `simulate` asked for. */
typedef struct llscope_cache {
    size_t size;
    uint64_t bytes, ways;
    uint64_t touches, misses;
    uint64_t conflict_misses; /* which a fully associative cache of its size would not have had */
} llscope_cache;

typedef int (*llscope_cache_callback)(void *user, const llscope_cache *cache);

/* From the first level on. */
LLSCOPE_API llscope_error *llscope_profile_caches(llscope_profile *profile,
                                                  llscope_cache_callback callback, void *user);

/* The fewest misses that any replacement policy could have. It needs a whole trace of memory. */
LLSCOPE_API llscope_error *llscope_profile_optimal_misses(llscope_profile *profile,
                                                          uint64_t cache_bytes, uint64_t *misses);

/* The rest are for a host whose code uses memory that it did not get from malloc itself. */

/* Allocations that agree in all but their addresses and bytes make one heap object. Unknown parts
 * are NULL or 0. */
typedef struct llscope_allocation {
    size_t size;
    const void *address;
    uint64_t bytes;
    const char *name, *function;
    const char *file; /* an absolute path */
    uint64_t line;
} llscope_allocation;

/* Tells of memory that the host has, such as an array of its own language's, before code uses it.
 * The session must collect memory, and only the process that made it can call this. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_add_allocation(llscope_session *session,
                                                          const llscope_allocation *allocation);

/* That memory is about to be freed. Thread-safe. */
LLSCOPE_API llscope_error *llscope_session_remove_allocation(llscope_session *session,
                                                             const void *address);

/* They work as malloc, realloc and free do. This struct will not grow. */
typedef struct llscope_allocator {
    void *(*allocate)(size_t bytes);
    void *(*reallocate)(void *address, size_t bytes);
    void (*release)(void *address);
} llscope_allocator;

/* Replaces the three with functions that call them, for the host's runtime to use from now on.
 * While a session collects memory, those record as malloc does, by the calling line of JIT code. A
 * process can wrap one allocator. Thread-safe. */
LLSCOPE_API llscope_error *llscope_wrap_allocator(llscope_allocator *allocator);

#ifdef __cplusplus
}
#endif
#endif
