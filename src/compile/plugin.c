// The clang plugin. It measures a compile that it does not change, unless frames are to be exact.
#include "compile/plugin.h"

#include "base/file.h"
#include "bridge/ir.h"
#include "bridge/plugin.h"
#include "compile/measure.h"
#include "describe/exact_frames.h"

#include <llvm-c/BitWriter.h>

struct plugin {
    struct measurement measurement; // first, so that its callback finds the rest
    bool skip_dwarf, exact_frames;
};

void *plugin_start(struct bridge_pass_observer *observer) {
    const char *request = getenv(PLUGIN_VARIABLE);
    struct plugin *plugin = request ? calloc(1, sizeof *plugin) : NULL;
    struct unit *unit = NULL;
    if (!plugin || unit_create(&unit)) {
        free(plugin);
        return NULL;
    }
    plugin->exact_frames = strchr(request, PLUGIN_EXACT_FRAMES);
    plugin->skip_dwarf = strchr(request, PLUGIN_NO_DWARF);
    measurement_init(&plugin->measurement, unit, strchr(request, PLUGIN_FRAMES),
                     strchr(request, PLUGIN_PASSES));
    plugin->measurement.timer.details =
        (strchr(request, PLUGIN_INSTRUCTIONS) ? LLSCOPE_PASSES_INSTRUCTIONS : 0U) |
        (strchr(request, PLUGIN_TIMELINE) ? LLSCOPE_PASSES_TIMELINE : 0U);
    *observer = measure_optimizer(&plugin->measurement);
    return plugin;
}

void plugin_optimizing(void *state, LLVMModuleRef module) {
    if (((struct plugin *)state)->exact_frames)
        ir_keep_exact_frames(module);
}

// When anything fails here the output is cut short, and the library reports that.
static void finish(struct measurement *measurement) {
    struct plugin *plugin = (struct plugin *)measurement;
    measure_codegen_end(measurement, NULL);
    SCOPED_TEXT struct text bytes = {0};
    llscope_error *error = unit_serialize(measurement->unit, &bytes);
    if (!error)
        file_write_all(PLUGIN_OUTPUT_DESCRIPTOR, bytes.bytes, bytes.length);
    llscope_error_destroy(error);
    measurement_free(measurement);
    unit_destroy(measurement->unit);
    free(plugin);
}

void plugin_optimized(void *state, LLVMModuleRef module) {
    struct plugin *plugin = state;
    measure_optimizer_end(&plugin->measurement);
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    uint64_t size = LLVMGetBufferSize(bitcode);
    if (file_write_all(PLUGIN_OUTPUT_DESCRIPTOR, LLVMGetBufferStart(bitcode), size))
        file_write_all(PLUGIN_SIZE_DESCRIPTOR, &size, sizeof size);
    LLVMDisposeMemoryBuffer(bitcode);
    if (plugin->skip_dwarf)
        bridge_forget_compile_units(module);
    // clang puts its own diagnostic handler back when it has written the object.
    plugin->measurement.on_removed = finish;
    measure_codegen(&plugin->measurement, module);
}
