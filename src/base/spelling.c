#include "base/spelling.h"

#include "base/text.h"

#include <ctype.h>
#include <stdint.h>

size_t spelling_distance(const char *typed, const char *known) {
    enum { LONGEST = 32 };
    size_t a = strlen(typed);
    size_t b = strlen(known);
    if (a >= LONGEST || b >= LONGEST)
        return SIZE_MAX;
    size_t edits[LONGEST][LONGEST];
    for (size_t i = 0; i <= a; i++) {
        for (size_t j = 0; j <= b; j++) {
            size_t best = i + j;
            if (i && j)
                best =
                    MIN_OF(MIN_OF(edits[i - 1][j], edits[i][j - 1]) + 1,
                           edits[i - 1][j - 1] + (tolower(typed[i - 1]) != tolower(known[j - 1])));
            if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1])
                best = MIN_OF(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    bool abbreviates = a >= 3 && starts_with(known, typed);
    return abbreviates ? 1 : edits[a][b] <= MIN_OF(2, a / 2) ? edits[a][b] : SIZE_MAX;
}
