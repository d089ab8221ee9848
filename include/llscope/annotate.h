/* What a program can tell llscope. It needs nothing but this header: without llscope, the macros do
 * nothing. All are thread-safe and signal-safe. */
#ifndef LLSCOPE_ANNOTATE_H
#define LLSCOPE_ANNOTATE_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((weak, visibility("default"))) void llscope_pool_allocated(const void *address,
                                                                         size_t size);
__attribute__((weak, visibility("default"))) void llscope_pool_freed(const void *address);
__attribute__((weak, visibility("default"))) void llscope_recording_start(void);
__attribute__((weak, visibility("default"))) void llscope_recording_stop(void);

#ifdef __cplusplus
}
#endif

/* These two make the blocks of a pool or arena objects of their own. Blocks are grouped by the line
 * that reports them, seen through the functions named as allocators. A block also ends when its
 * bytes are reported again, or when the memory around it is freed.
 *
 * The empty assembly keeps the reporting function on the stack. */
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

/* These two resume and pause recording, for all threads and processes. A program that can start it
 * begins with it paused. */
#define LLSCOPE_START()                                                                            \
    do {                                                                                           \
        if (llscope_recording_start)                                                               \
            llscope_recording_start();                                                             \
    } while (0)

#define LLSCOPE_STOP()                                                                             \
    do {                                                                                           \
        if (llscope_recording_stop)                                                                \
            llscope_recording_stop();                                                              \
    } while (0)

#endif
