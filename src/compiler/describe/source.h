// Source names and places, from debug info.
#pragma once

#include "compiler/describe/paths.h"

struct source_map {
    struct unit *unit;
    struct map locations, files;
    struct origin origin;
};

void source_map_free(struct source_map *sources);

// The row for a DILocation, which may be NULL.
uint32_t source_location(struct source_map *sources, LLVMMetadataRef location);
struct source_file_facts {
    name_id path, spelling;
    bool system;
};
struct source_file_facts source_file(struct source_map *sources, LLVMMetadataRef scope);
// The same for a DIFile, which may be NULL, and the folder of the compile that named it.
struct source_file_facts source_file_in(struct source_map *sources, LLVMMetadataRef file,
                                        struct slice home);
// The file that defines a global, or else the module's.
name_id source_global_file(struct source_map *sources, LLVMValueRef global);
// The source name of an alloca or a global, and its line or 0.
name_id source_variable_name(struct unit *unit, LLVMValueRef variable, uint32_t *line);
// The row of a function, alias or ifunc, with the flags that its linkage gives.
uint32_t source_function(struct unit *unit, LLVMValueRef function);
