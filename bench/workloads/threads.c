// Threads that each make the same calls of one hot function. Usage: threads COUNT ROUNDS
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 64, ROUND_CALLS = 150000000 };

static long rounds = 1;

__attribute__((noinline)) static unsigned long mix(unsigned long value) {
    return (value ^ value >> 7) * 0x9e3779b97f4a7c15;
}

static void *work(void *result) {
    unsigned long value = 1;
    for (long left = rounds * ROUND_CALLS; left > 0; left--)
        value = mix(value);
    *(unsigned long *)result = value;
    return NULL;
}

int main(int argc, char **argv) {
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    rounds = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
    pthread_t threads[MOST_THREADS];
    unsigned long results[MOST_THREADS] = {0};
    if (count > MOST_THREADS)
        return 2;
    for (long i = 0; i < count; i++)
        if (pthread_create(&threads[i], NULL, work, &results[i]) != 0)
            abort();
    for (long i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    printf("%lu\n", results[0]);
}
