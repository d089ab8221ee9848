// Linked into each workload. It tells the benchmark when the program starts, so that compiling is
// not counted for llscope, nor the tool's own start for valgrind.
#include <stdio.h>
#include <time.h>

static clock_t first_tick;

__attribute__((constructor(101))) static void report_start(void) {
    first_tick = clock();
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    (void)fprintf(stderr, "started at %ld.%09ld\n", now.tv_sec, now.tv_nsec);
}

__attribute__((destructor)) static void say_cpu_time(void) {
    fprintf(stderr, "used %f\n", (double)(clock() - first_tick) / CLOCKS_PER_SEC);
}
