// Runs a script in one Duktape heap on each thread. Usage: interpreters SCRIPT ROUNDS THREADS
#include <duktape.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_THREADS = 8, MOST_BYTES = 1 << 16 };

static char script[MOST_BYTES];
static long rounds;

static void *interpret(void *result) {
    duk_context *heap = duk_create_heap_default();
    duk_eval_string_noresult(heap, script);
    double sum = 0;
    for (long round = 0; round < rounds; round++) {
        duk_eval_string(heap, "round()");
        sum += duk_get_number(heap, -1);
        duk_pop(heap);
    }
    duk_destroy_heap(heap);
    *(double *)result = sum;
    return NULL;
}

int main(int argc, char **argv) {
    FILE *file = argc == 4 ? fopen(argv[1], "r") : NULL;
    if (!file)
        return 2;
    size_t length = fread(script, 1, sizeof script - 1, file);
    (void)fclose(file);
    rounds = strtol(argv[2], NULL, 10);
    long count = strtol(argv[3], NULL, 10);
    if (!length || count < 1 || count > MOST_THREADS)
        return 2;
    pthread_t threads[MOST_THREADS];
    double sums[MOST_THREADS];
    for (long i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, interpret, &sums[i]);
    interpret(&sums[0]);
    for (long i = 0; i < count; i++) {
        if (i)
            pthread_join(threads[i], NULL);
        printf("%.0f\n", sums[i]);
    }
}
