// The pass plugin, for clang and lld. It measures a compile that it does not change, unless frames
// are to be exact or a build is to record.
#include "plugin/plugin.h"

#include "base/clock.h"
#include "base/file.h"
#include "bridge/ir.h"
#include "bridge/object_end.h"
#include "compiler/describe/exact_frames.h"
#include "compiler/describe/wrappings.h"
#include "compiler/measure/frontend.h"
#include "compiler/types/source_accesses.h"
#include "plugin/entry.h"

#include <llvm-c/BitWriter.h>

void *plugin_start(struct bridge_pass_observer *observer) {
    const char *request = getenv(PLUGIN_VARIABLE);
    struct plugin *plugin = request ? calloc(1, sizeof *plugin) : NULL;
    struct unit *unit = NULL;
    if (!plugin || unit_create(&unit)) {
        free(plugin);
        return NULL;
    }
    plugin->request = request;
    plugin->collect = collectors_of_letters(request);
    measurement_init(&plugin->measurement, unit, plugin->collect & LLSCOPE_COLLECT_FRAMES,
                     plugin->collect & LLSCOPE_COLLECT_PASSES);
    plugin->measurement.timer.details =
        (plugin_wants(plugin, PLUGIN_INSTRUCTIONS) ? LLSCOPE_PASSES_INSTRUCTIONS : 0U) |
        (plugin_wants(plugin, PLUGIN_TIMELINE) ? LLSCOPE_PASSES_TIMELINE : 0U);
    plugin->measurement.tracker.request =
        (struct tracker_request){getenv(PLUGIN_CHANGES_VARIABLE), getenv(PLUGIN_RUN_VARIABLE),
                                 getenv(PLUGIN_REPRODUCER_VARIABLE)};
    *observer = measure_optimizer(&plugin->measurement);
    return plugin;
}

void plugin_destroy(struct plugin *plugin) {
    measurement_free(&plugin->measurement);
    unit_destroy(plugin->measurement.unit);
    free(plugin);
}

void plugin_fail(LLVMModuleRef module, llscope_error *error) {
    error = error_about("llscope", error);
    if (error)
        bridge_fail_compile(module, llscope_error_message(error));
    llscope_error_destroy(error);
}

void plugin_optimizing(void *state, LLVMModuleRef module) {
    struct plugin *plugin = state;
    if (plugin_wants(plugin, PLUGIN_FRONTEND)) {
        uint64_t start = clock_ns();
        plugin_fail(module, frontend_measure(module, plugin_wants(plugin, PLUGIN_USERS_TRACE),
                                             &plugin->frontend));
        pass_timer_discount(&plugin->measurement.timer, start);
    }
    // Without the link's remarks, those of the compiles before it would mislead.
    if (plugin_wants(plugin, PLUGIN_REMARKS) || baggage_exists(module, BAGGAGE_OF_REMARKS))
        plugin_fail(module, listener_begin(module, &plugin->listener));
    if (plugin->collect & COLLECT_EXACT_FRAMES)
        plugin->has_exact_frames = ir_keep_exact_frames(module);
    if (wants_wrappings(plugin->collect))
        ir_note_wrappings(module);
    if (plugin->collect & LLSCOPE_COLLECT_MEMORY)
        ir_note_accesses(module);
}

static void pack_baggage(struct plugin *plugin, LLVMModuleRef module,
                         enum destination destination) {
    plugin_fail(module, listener_end(plugin->listener, destination));
    if (plugin->frontend)
        plugin_fail(module, frontend_pack(module, destination, plugin->frontend));
    unit_destroy(plugin->frontend);
    plugin->listener = NULL;
    plugin->frontend = NULL;
}

void plugin_writing_ir(void *state, LLVMModuleRef module, bool for_thin_lto) {
    pack_baggage(state, module, for_thin_lto ? TO_THIN_LTO : TO_LTO);
}

// When anything fails here the output is cut short, and the library reports that.
static void finish(struct measurement *measurement) {
    measure_codegen_end(measurement, NULL);
    SCOPED_TEXT struct text bytes = {0};
    llscope_error *error = unit_serialize(measurement->unit, &bytes);
    if (!error)
        file_write_all(PLUGIN_OUTPUT_DESCRIPTOR, bytes.bytes, bytes.length);
    llscope_error_destroy(error);
    plugin_destroy((struct plugin *)measurement);
}

static void report_to_library(struct plugin *plugin, LLVMModuleRef module) {
    LLVMMemoryBufferRef bitcode = LLVMWriteBitcodeToMemoryBuffer(module);
    uint64_t size = LLVMGetBufferSize(bitcode);
    if (file_write_all(PLUGIN_OUTPUT_DESCRIPTOR, LLVMGetBufferStart(bitcode), size))
        file_write_all(PLUGIN_SIZE_DESCRIPTOR, &size, sizeof size);
    LLVMDisposeMemoryBuffer(bitcode);
    if (plugin_wants(plugin, PLUGIN_NO_DWARF))
        bridge_forget_compile_units(module);
    // clang puts its own diagnostic handler back when it has written the object.
    plugin->measurement.on_removed = finish;
    measure_codegen(&plugin->measurement, module);
}

void plugin_optimized(void *state, LLVMModuleRef module, bool generates_code) {
    struct plugin *plugin = state;
    measure_optimizer_end(&plugin->measurement);
    pack_baggage(plugin, module, TO_CODE);
    if (!plugin_wants(plugin, PLUGIN_BUILD))
        report_to_library(plugin, module);
    else if (generates_code)
        plugin_build(plugin, module);
    else
        plugin_destroy(plugin);
}
