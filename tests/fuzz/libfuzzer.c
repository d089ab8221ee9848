// Writes the target's seeds into the corpus, which is the last argument, before libFuzzer reads it.
#include "fuzz.h"

#include <sys/stat.h>

static const char *corpus;

static void write_seed(const void *bytes, size_t size) {
    static unsigned count;
    SCOPED_TEXT struct text path = {0};
    text_printf(&path, "%s/seed-%u", corpus, count++);
    FILE *file = fopen(text_string(&path), "we");
    MUST(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
}

// NOLINTNEXTLINE(readability-non-const-parameter): libFuzzer's signature
int LLVMFuzzerInitialize(int *count, char ***arguments) {
    struct stat status;
    corpus = (*arguments)[*count - 1];
    if (stat(corpus, &status) == 0 && S_ISDIR(status.st_mode))
        make_seeds(write_seed);
    return 0;
}
