// Where the files that debug info names really are.
#pragma once

#include "compiler/describe/ir.h"
#include "format/unit/unit.h"

// Options such as -ffile-prefix-map change the paths in debug info. Where the compile is this
// process's own, its real folder and source show how. A zeroed origin takes paths as they are.
struct origin {
    bool is_here;
    name_id home, source; // as debug info has them
};

// Adds the module's own file to the unit, if it came from one.
struct origin paths_start(struct unit *unit, LLVMModuleRef module);

// A DIFile's row in the unit's files. `home` is the folder of the
// compile that named it.
uint32_t paths_add(struct unit *unit, const struct origin *origin, LLVMMetadataRef file,
                   const char *home);
