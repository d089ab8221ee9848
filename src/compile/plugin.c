// The clang plugin. It measures a compile that it does not change.
#include "compile/plugin.h"

#include "base/file.h"
#include "bridge/plugin.h"
#include "compile/measure.h"

#include <llvm-c/BitWriter.h>

#include <unistd.h>

struct plugin {
    struct measurement measurement; // first, so that its callback finds the rest
    int descriptor;
    uint64_t bitcode_size;
};

void *plugin_start(struct bridge_pass_observer *observer) {
    const char *request = getenv(PLUGIN_VARIABLE);
    struct plugin *plugin = request ? calloc(1, sizeof *plugin) : NULL;
    struct unit *unit = NULL;
    if (!plugin || unit_create(&unit)) {
        free(plugin);
        return NULL;
    }
    plugin->descriptor = (int)strtol(request, NULL, 10);
    measurement_init(&plugin->measurement, unit, strchr(request, 'f'), strchr(request, 'p'));
    *observer = measure_optimizer(&plugin->measurement);
    return plugin;
}

// When anything fails here the output is cut short, and the library reports that.
static void finish(struct measurement *measurement) {
    struct plugin *plugin = (struct plugin *)measurement;
    measure_codegen_end(measurement, NULL);
    SCOPED_TEXT struct text bytes = {0};
    llscope_error *error = unit_serialize(measurement->unit, &bytes);
    text_append(&bytes, &plugin->bitcode_size, sizeof plugin->bitcode_size);
    if (!error && !bytes.failed)
        file_write_all(plugin->descriptor, bytes.bytes, bytes.length);
    llscope_error_destroy(error);
    measurement_free(measurement);
    unit_destroy(measurement->unit);
    free(plugin);
}

void plugin_optimized(void *state, LLVMModuleRef module) {
    struct plugin *plugin = state;
    measure_optimizer_end(&plugin->measurement);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    if (file_write_all(plugin->descriptor, LLVMGetBufferStart(bitcode), LLVMGetBufferSize(bitcode)))
        plugin->bitcode_size = LLVMGetBufferSize(bitcode);
    LLVMDisposeMemoryBuffer(bitcode);
    // clang puts its own diagnostic handler back when it has written the object.
    plugin->measurement.on_removed = finish;
    measure_codegen(&plugin->measurement, LLVMGetModuleContext(module));
}
