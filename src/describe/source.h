// Source names and places, from debug info.
#pragma once

#include "describe/ir.h"
#include "unit/unit.h"

struct source_map {
    struct unit *unit;
    struct map locations, files;
    bool keeps_text; // of the user's files
};

void source_map_free(struct source_map *sources);

// The row for a DILocation, which may be NULL.
uint32_t source_location(struct source_map *sources, LLVMMetadataRef location);
name_id source_file(struct source_map *sources, LLVMMetadataRef scope);
// The source name of an alloca or a global, and its line or 0.
name_id source_variable_name(struct unit *unit, LLVMValueRef variable, uint32_t *line);
// The row of a function, alias or ifunc, with the flags that its linkage gives.
uint32_t source_function(struct unit *unit, LLVMValueRef function);
