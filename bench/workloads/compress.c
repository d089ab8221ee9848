// Compresses generated text with Zstandard's two worker threads. Usage: compress ROUNDS
#include <zstd.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 32 << 20, WORDS = 8192, WORD_BYTES = 16, LEVEL = 5, JOB_BYTES = 4 << 20 };

static unsigned next(unsigned *seed) {
    *seed = *seed * 1103515245 + 12345;
    return *seed >> 16;
}

// Some words are much more common than others, as in prose.
static void write_text(char *text) {
    static char words[WORDS][WORD_BYTES];
    unsigned seed = 1;
    for (int i = 0; i < WORDS; i++)
        for (int j = 0; j < WORD_BYTES; j++)
            words[i][j] = (char)('a' + next(&seed) % 26);
    for (size_t at = 0; at < BYTES;) {
        unsigned word = next(&seed) % WORDS;
        word >>= next(&seed) % 8;
        memcpy(text + at, words[word], WORD_BYTES);
        at += 3 + word % 12;
        text[at++] = ' ';
    }
}

int main(int argc, char **argv) {
    static char text[BYTES + WORD_BYTES];
    static char packed[ZSTD_COMPRESSBOUND(BYTES)];
    long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1;
    write_text(text);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, LEVEL);
    ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, JOB_BYTES);
    if (ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 2)))
        return 1;
    for (long round = 0; round < rounds; round++)
        printf("%zu\n", ZSTD_compress2(context, packed, sizeof packed, text, BYTES));
    ZSTD_freeCCtx(context);
}
