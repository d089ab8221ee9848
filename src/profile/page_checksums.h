// SQLite does not notice a changed byte, so each page ends in a checksum, in space that SQLite
// leaves alone. Any other writer moves the file's change counter on, which says that they no longer
// hold.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096, CHECKSUM_BYTES = 4, HEADER_BYTES = 100 };

// `offset` is that of the page in the file.
void page_add_checksum(unsigned char page[PAGE_BYTES], int64_t offset);
bool page_checksum_holds(const unsigned char page[PAGE_BYTES], int64_t offset);
bool has_page_checksums(const unsigned char header[HEADER_BYTES]);
