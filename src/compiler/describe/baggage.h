// Baggage is what llscope has learnt of a module before it describes that. It lies in the module's
// metadata, and so follows it through bitcode, a linker or a host's JIT.
//
// Each kind is a named list of pieces. A piece is a tuple: the format, its owner, its bytes, and
// then any metadata that those refer to. ThinLTO copies the lists of every module that it imports
// from, so a piece that is bound there has its module's source name as its owner. Others have none.
#pragma once

#include "base/array.h"
#include "compiler/describe/ir.h"

#define BAGGAGE_OF_FRONTEND "llscope.frontend"
#define BAGGAGE_OF_REMARKS "llscope.remarks"

// What happens to the module next.
enum destination { TO_CODE, TO_LTO, TO_THIN_LTO };

typedef ARRAY(LLVMMetadataRef) metadata_list;

struct baggage {
    struct slice bytes;
    metadata_list references;
};

llscope_error *baggage_add(LLVMModuleRef module, const char *kind, enum destination destination,
                           const struct baggage *piece);
bool baggage_exists(LLVMModuleRef module, const char *kind);
// Calls back with each piece, oldest first, and takes them off the module. Their contents need not
// be trusted. Those of another version of llscope are left out.
llscope_error *baggage_take(LLVMModuleRef module, const char *kind,
                            llscope_error *(*take)(void *user, const struct baggage *piece),
                            void *user);
