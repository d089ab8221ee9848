// One module's way through clang or the linker.
#pragma once

#include "compiler/measure/measure.h"
#include "compiler/remarks/listener.h"
#include "format/plugin_request.h"

struct plugin {
    struct measurement measurement; // first, so that its callbacks find the rest
    const char *request;
    uint32_t collect; // as the request says
    bool has_exact_frames;
    // Until they go into the module's baggage. Either may be NULL.
    struct unit *frontend;
    llscope_listener *listener;
};

static inline bool plugin_wants(const struct plugin *plugin, char letter) {
    return strchr(plugin->request, letter);
}

void plugin_destroy(struct plugin *plugin);
// Consumes the error, which may be NULL, and makes it the tool's own.
void plugin_fail(LLVMModuleRef module, llscope_error *error);

// In build.c. Takes the plugin, and puts what it finds in the object.
void plugin_build(struct plugin *plugin, LLVMModuleRef module);
