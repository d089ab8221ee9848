// What the optimiser's passes say of their decisions.
#pragma once

#include "bridge/api.h"

enum bridge_remark_kind { BRIDGE_PASSED, BRIDGE_MISSED, BRIDGE_EXPLAINED };

// All of it is valid only during the callback.
struct bridge_remark {
    enum bridge_remark_kind kind;
    struct slice pass, name, message;
    struct slice callee; // the symbol, where the remark names one
    LLVMValueRef function;
    LLVMBasicBlockRef block; // that it is about; may be NULL
    LLVMMetadataRef file;    // may be NULL
    unsigned line, column;
};

typedef void bridge_remark_callback(void *user, const struct bridge_remark *remark);

// Goes in front of the context's diagnostic handler, which still gets what it asks for.
BRIDGE_API void bridge_listen_to_remarks(LLVMContextRef context, bridge_remark_callback *callback,
                                         void *user);
// The listener must still be the context's handler.
BRIDGE_API void bridge_stop_listening(LLVMContextRef context);

// Keeps track of a block that may be deleted.
typedef struct bridge_block_handle bridge_block_handle;
BRIDGE_API bridge_block_handle *bridge_block_handle_create(LLVMBasicBlockRef block);
BRIDGE_API void bridge_block_handle_destroy(bridge_block_handle *handle);
// NULL once it is gone.
BRIDGE_API LLVMBasicBlockRef bridge_block_handle_get(const bridge_block_handle *handle);
