/* Tells llscope about the blocks of a pool or arena, so that they are objects of their own. A
 * program that includes this needs nothing else: without llscope, the two macros do nothing.
 *
 * Blocks are grouped by the line that reports them, seen through the functions named as allocators.
 * A block also ends when its bytes are reported again, or when the memory around it is freed. Both
 * are thread-safe and signal-safe. */
#ifndef LLSCOPE_ANNOTATE_H
#define LLSCOPE_ANNOTATE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) void llscope_pool_allocated(const void *address,
                                                                         size_t size);
__attribute__((weak, visibility("default"))) void llscope_pool_freed(const void *address);

#ifdef __cplusplus
}
#endif

/* The empty assembly keeps the reporting function on the stack. */
#define LLSCOPE_POOL_ALLOCATED(address, size)                                                      \
    do {                                                                                           \
        if (llscope_pool_allocated) {                                                              \
            llscope_pool_allocated((address), (size));                                             \
            __asm__ __volatile__("");                                                              \
        }                                                                                          \
    } while (0)

#define LLSCOPE_POOL_FREED(address)                                                                \
    do {                                                                                           \
        if (llscope_pool_freed)                                                                    \
            llscope_pool_freed(address);                                                           \
    } while (0)

#endif
