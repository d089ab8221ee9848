// Touches every line of 1 GiB, then reads it at random. Usage: scatter [ROUNDS]
#include <stdio.h>
#include <stdlib.h>

enum { LINE_BITS = 24, LINE_BYTES = 64, ROUND_READS = 20000000 };

int main(int argc, char **argv) {
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    unsigned char *area = calloc(1UL << LINE_BITS, LINE_BYTES);
    if (!area)
        return 1;
    for (size_t line = 0; line < 1UL << LINE_BITS; line++)
        area[line * LINE_BYTES] = (unsigned char)line;
    unsigned long seed = 1;
    unsigned long sum = 0;
    // The first pass is part of the first round, so that the run's length is in proportion.
    for (long i = 1L << LINE_BITS; i < rounds * (ROUND_READS + (1L << LINE_BITS)); i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        sum += area[(seed >> (64 - LINE_BITS)) * LINE_BYTES];
    }
    printf("%lu\n", sum);
    free(area);
}
