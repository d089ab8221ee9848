// SQLite does not notice a changed byte, so each page ends in a checksum, in space that SQLite
// leaves alone. Any other writer moves the file's change counter on, which says that they no longer
// hold.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { PAGE_BYTES = 4096, SEAL_BYTES = 4, HEADER_BYTES = 100 };

// `offset` is the page's place in the file.
void seal_page(unsigned char page[PAGE_BYTES], int64_t offset);
bool seal_holds(const unsigned char page[PAGE_BYTES], int64_t offset);
bool is_sealed(const unsigned char header[HEADER_BYTES]);
