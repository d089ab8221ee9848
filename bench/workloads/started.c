// Linked into each workload. It tells the benchmark when the program starts, so that compiling is
// not counted for llscope, nor the tool's own start for valgrind.
#include <stdio.h>
#include <time.h>

__attribute__((constructor(101))) static void report_start(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    (void)fprintf(stderr, "started at %ld.%09ld\n", now.tv_sec, now.tv_nsec);
}
