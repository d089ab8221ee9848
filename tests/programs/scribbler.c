// Does some work, writes over a part of the arena as a wild pointer might, and leaves at once.
// The arguments are the part and a seed.
#include "format/arena/layout.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STATUS = 7, NO_ARENA = 8, TARGETS = 2 };

static long twice(long n) {
    return 2 * n;
}

static long thrice(long n) {
    return 3 * n;
}

static long (*volatile const targets[TARGETS])(long) = {twice, thrice};
static volatile long sum;

static void work(void) {
    for (long i = 0; i < 300; i++) {
        long *volatile cell = malloc(sizeof *cell);
        *cell = targets[i % TARGETS](i);
        sum += *cell;
        free(cell);
    }
}

static struct arena *find_arena(void) {
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        _exit(NO_ARENA);
    char line[512];
    uintptr_t found = 0;
    while (!found && fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        uintptr_t start = strtoul(line, &rest, 16);
        if (strstr(line, " rw-s ") && strtoul(rest + 1, NULL, 16) - start > sizeof(struct arena))
            found = start;
    }
    fclose(maps);
    if (!found)
        _exit(NO_ARENA);
    return (struct arena *)found;
}

// Small numbers pass for offsets and indexes, which is harder on the reader than noise.
static uint64_t garbage(uint64_t *state, uint64_t seed) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    uint64_t noise = *state ^ *state >> 32;
    uint64_t kinds[] = {noise, 0, UINT64_MAX, noise & 0x700000007, noise & 0x3fff8};
    return kinds[seed % 6 < 5 ? seed % 6 : noise % 5];
}

static uint64_t words[2048];

// One piece of assembly, so that none of the program's own probes meets the damage. The second copy
// overlaps itself, which repeats the words.
static _Noreturn void scribble(char *start, size_t size) {
    size_t first = size < sizeof words ? size : sizeof words;
    const void *from = words;
    char *to = start;
#ifdef __aarch64__
    size_t rest = size - first;
    __asm__ volatile("0: ldrb w8, [%1], #1; strb w8, [%0], #1; subs %2, %2, #1; b.ne 0b;"
                     "mov %1, %4; mov %2, %3; mov %3, #0; cbnz %2, 0b;"
                     "mov x0, %5; mov x8, %6; svc #0"
                     : "+&r"(to), "+&r"(from), "+&r"(first), "+&r"(rest)
                     : "r"(start), "i"(STATUS), "i"(SYS_exit_group)
                     : "x0", "x8", "cc", "memory");
#else
    __asm__ volatile("rep movsb; mov %3, %%rsi; mov %4, %%rcx; rep movsb;"
                     "mov %5, %%edi; mov %6, %%eax; syscall"
                     : "+&D"(to), "+&S"(from), "+&c"(first)
                     : "r"(start), "r"(size - first), "i"(STATUS), "i"(SYS_exit_group)
                     : "rax", "memory");
#endif
    abort();
}

int main(int count, char **arguments) {
    const char *part = arguments[count - 2];
    uint64_t seed = strtoul(arguments[count - 1], NULL, 10);
    uint64_t state = seed;
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        words[i] = garbage(&state, seed);
    work();
    // Only the kernel's own mask keeps a sample from meeting the damage.
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){UINT64_MAX}, NULL, sizeof(uint64_t));
    struct arena *arena = find_arena();
    char *base = (char *)arena;
    struct thread_slot *slot = arena->slots;
    if (strcmp(part, "header") == 0)
        scribble(base, offsetof(struct arena, slots));
    if (strcmp(part, "slots") == 0)
        scribble((char *)slot, 4 * sizeof *slot);
    if (strcmp(part, "counters") == 0)
        scribble(base + slot->counters, 4096);
    if (strcmp(part, "events") == 0)
        scribble(base + slot->chunks[(slot->opened - 1) % CHUNK_RING], CHUNK_SPAN);
    scribble(base, arena->used);
}
