// Two ways to multiply matrices, with the same arithmetic and very different locality.
// Usage: matmul [naive|tiled] [SIZE] [ROUNDS]
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { TILE = 32 };

__attribute__((noinline)) static void naive(long n, const double *a, const double *b, double *c) {
    for (long i = 0; i < n; i++) {
        for (long j = 0; j < n; j++) {
            double sum = 0;
            for (long k = 0; k < n; k++) {
                double left = a[i * n + k];
                double right = b[k * n + j];
                sum += left * right;
            }
            c[i * n + j] += sum;
        }
    }
}

// Uses one tile of b for all the rows, while that tile is in the cache.
static void add_tile(long n, long k0, long j0, const double *a, const double *b, double *c) {
    for (long i = 0; i < n; i++) {
        for (long j = j0; j < j0 + TILE && j < n; j++) {
            double sum = 0;
            for (long k = k0; k < k0 + TILE && k < n; k++) {
                double left = a[i * n + k];
                double right = b[k * n + j];
                sum += left * right;
            }
            c[i * n + j] += sum;
        }
    }
}

__attribute__((noinline)) static void tiled(long n, const double *a, const double *b, double *c) {
    for (long k0 = 0; k0 < n; k0 += TILE)
        for (long j0 = 0; j0 < n; j0 += TILE)
            add_tile(n, k0, j0, a, b, c);
}

int main(int argc, char **argv) {
    int use_tiles = argc > 1 && strcmp(argv[1], "tiled") == 0;
    long n = argc > 2 ? strtol(argv[2], NULL, 10) : 750;
    long rounds = argc > 3 ? strtol(argv[3], NULL, 10) : 1;
    if (n < 1 || n > 20000)
        return 2;
    double *a = calloc(n * n, sizeof *a);
    double *b = calloc(n * n, sizeof *b);
    double *c = calloc(n * n, sizeof *c);
    if (!a || !b || !c)
        abort();
    for (long i = 0; i < n * n; i++) {
        a[i] = (double)(i % 7);
        b[i] = (double)(i % 5);
    }
    for (long round = 0; round < rounds; round++)
        (use_tiles ? tiled : naive)(n, a, b, c);
    double total = 0;
    for (long i = 0; i < n * n; i++)
        total += c[i];
    printf("%.0f\n", total);
    free(a);
    free(b);
    free(c);
}
