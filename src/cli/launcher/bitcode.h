#pragma once

#include <stdbool.h>

// Whether the file is bitcode, or an archive with some in it.
bool file_has_bitcode(const char *path);
