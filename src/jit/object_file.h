// A JIT's object, as a file of sections and symbols.
#pragma once

#include "binary/symbolize/sections.h"

struct object_file {
    bridge_object *object;
    section_list sections;
};

// Refuses any but a relocatable object for this processor. Close it even after an error.
llscope_error *object_file_open(struct slice bytes, struct object_file *file);
void object_file_close(struct object_file *file);
