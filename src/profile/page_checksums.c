#include "profile/page_checksums.h"

#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

// SQLite's header has the change counter twice. This value of it, which is part of the stored
// format, says that the pages have checksums.
enum { COUNTER_AT = 24, COUNTER_COPY_AT = 92, CONTENT_BYTES = PAGE_BYTES - CHECKSUM_BYTES };
static const unsigned char checked_counter[4] = {'S', 'E', 'A', 'L'};

static uint32_t checksum(const unsigned char *page, int64_t offset) {
    return (uint32_t)XXH3_64bits(page, CONTENT_BYTES) + (uint32_t)(offset / PAGE_BYTES);
}

void page_add_checksum(unsigned char page[PAGE_BYTES], int64_t offset) {
    if (!offset) {
        memcpy(page + COUNTER_AT, checked_counter, sizeof checked_counter);
        memcpy(page + COUNTER_COPY_AT, checked_counter, sizeof checked_counter);
    }
    uint32_t sum = checksum(page, offset);
    memcpy(page + CONTENT_BYTES, &sum, CHECKSUM_BYTES);
}

bool page_checksum_holds(const unsigned char page[PAGE_BYTES], int64_t offset) {
    uint32_t sum = checksum(page, offset);
    return memcmp(page + CONTENT_BYTES, &sum, CHECKSUM_BYTES) == 0;
}

// A writer changes both, and damage most likely only one.
bool has_page_checksums(const unsigned char header[HEADER_BYTES]) {
    return memcmp(header + COUNTER_AT, checked_counter, sizeof checked_counter) == 0 ||
           memcmp(header + COUNTER_COPY_AT, checked_counter, sizeof checked_counter) == 0;
}
