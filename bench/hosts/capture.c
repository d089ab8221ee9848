// Prints the nanoseconds that each tool takes for a stack. The tools take turns.
// Usage: capture FRAMES
#include "llscope/llscope.h"

#include <backtrace.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#include <stdlib.h>
#include <time.h>

enum { FEWEST_FRAMES = 32, ROOM = 1024, BATCH_FRAMES = 64000, TURNS = 101 };
enum tool { OUR_CAPTURE, LIBUNWIND, OUR_NAMES, LIBBACKTRACE, TOOLS };

static llscope_session *session;
static struct backtrace_state *state;
static size_t frames;

static void count_ours(void *named, const llscope_trace_frame *frame) {
    *(size_t *)named += frame->name && frame->file && frame->line;
}

static int count_theirs(void *named, uintptr_t pc, const char *file, int line, const char *name) {
    (void)pc;
    *(size_t *)named += name && file && line;
    return 0;
}

// Returns how many frames it found. The three in libc and its start-up code have no lines.
__attribute__((always_inline)) static inline size_t take_trace(enum tool tool) {
    uint64_t words[ROOM];
    size_t named = 3;
    if (tool == LIBUNWIND)
        return (size_t)unw_backtrace((void **)words, ROOM);
    if (tool == LIBBACKTRACE)
        return backtrace_full(state, 0, count_theirs, NULL, &named) ? 0 : named;
    size_t count = llscope_backtrace_capture(NULL, words, ROOM);
    if (tool == OUR_CAPTURE)
        return count - 1;
    return llscope_backtrace_frames(session, words, count, count_ours, &named) ? 0 : named;
}

static double now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

__attribute__((noinline)) static int level_0(void) {
    double times[TOOLS][TURNS];
    const size_t batch = BATCH_FRAMES / frames;
    for (int turn = 0; turn < TURNS * TOOLS; turn++) {
        double start = now_ns();
        for (size_t i = 0; i < batch; i++)
            if (take_trace((enum tool)(turn % TOOLS)) < frames)
                return 1;
        times[turn % TOOLS][turn / TOOLS] = (now_ns() - start) / (double)batch;
    }
    for (int tool = 0; tool < TOOLS; tool++) {
        qsort(times[tool], TURNS, sizeof(double), compare);
        printf("%f\n", times[tool][TURNS / 2]);
    }
    return 0;
}

// Each function has a frame of its own size.
#define LEVEL(inner, outer)                                                                        \
    __attribute__((noinline)) static int level_##outer(void) {                                     \
        volatile char room[8 * (outer)] = {0};                                                     \
        return level_##inner() + room[0];                                                          \
    }
#define NINE_LEVELS(inner, tens)                                                                   \
    LEVEL(inner, tens##1)                                                                          \
    LEVEL(tens##1, tens##2)                                                                        \
    LEVEL(tens##2, tens##3)                                                                        \
    LEVEL(tens##3, tens##4)                                                                        \
    LEVEL(tens##4, tens##5)                                                                        \
    LEVEL(tens##5, tens##6)                                                                        \
    LEVEL(tens##6, tens##7)                                                                        \
    LEVEL(tens##7, tens##8)                                                                        \
    LEVEL(tens##8, tens##9)

NINE_LEVELS(0, 1)
NINE_LEVELS(19, 2)
NINE_LEVELS(29, 3)

__attribute__((noinline)) static int descend(size_t levels) {
    volatile char room[8] = {0};
    return (levels > 1 ? descend(levels - 1) : level_39()) + room[0];
}

int main(int argc, char **argv) {
    frames = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    if (frames < FEWEST_FRAMES || frames > ROOM / 2)
        return EXIT_FAILURE;
    state = backtrace_create_state(NULL, 1, NULL, NULL);
    if (llscope_session_create(NULL, &session))
        return EXIT_FAILURE;
    int failed = frames > FEWEST_FRAMES ? descend(frames - FEWEST_FRAMES) : level_39();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
