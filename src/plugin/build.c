// The plugin under `llscope cc`. Frames must be those of the code without probes, and only the tool
// knows how it generates code. So when there are probes, a forked copy of the tool goes on without
// them, as far as the object, which the unit then keeps.
#include "plugin/plugin.h"

#include "base/file.h"
#include "binary/unit_code.h"
#include "bridge/debug_types.h"
#include "bridge/machine.h"
#include "compiler/driver/built_unit.h"
#include "format/plugin_request.h"
#include "plugin/choice.h"
#include "plugin/twin.h"

struct build {
    struct plugin *plugin;
    LLVMModuleRef module;
    struct description description;
    int to_parent; // in the twin
    bool awaits_end;
    llscope_error *error;
};

static void finish_twin(struct build *build, bridge_output *output) {
    struct measurement *measurement = &build->plugin->measurement;
    bool failed =
        measurement->frames && unit_keep_code(measurement->unit, bridge_output_take_object(output));
    twin_finish(build->to_parent, failed ? NULL : measurement->unit);
}

static void at_object_end(void *user, bridge_output *output) {
    struct build *build = user;
    struct measurement *measurement = &build->plugin->measurement;
    if (build->to_parent || !build->description.unit->header.probe_bits) {
        // The pass manager is still running, so its markers stay.
        pass_timer_end_phase(&measurement->timer);
        if (build->to_parent)
            finish_twin(build, output);
        build->error = built_complete(&build->description, measurement->unit);
    }
    plugin_fail(build->module,
                build->error ? build->error : built_output(&build->description, output));
    build->error = NULL;
}

static void await_end(void *user, const struct bridge_machine_function *function) {
    (void)function;
    struct build *build = user;
    if (!build->awaits_end && !bridge_at_object_end(at_object_end, build))
        plugin_fail(build->module,
                    error_new(LLSCOPE_ERROR_UNSUPPORTED, "cannot reach the assembly printer"));
    build->awaits_end = true;
}

static void destroy(void *user) {
    struct build *build = user;
    if (build->to_parent)
        twin_finish(build->to_parent, NULL);
    llscope_error_destroy(build->error);
    description_free(&build->description);
    unit_destroy(build->description.unit);
    plugin_destroy(build->plugin);
    free(build);
}

static llscope_error *describe(struct build *build) {
    struct unit *unit = NULL;
    TRY(unit_create(&unit));
    build->description.unit = unit;
    size_t length = 0;
    SCOPED_TEXT struct text name = {0};
    const char *source = LLVMGetSourceFileName(build->module, &length);
    path_append_tidy(&name, equal(source, "ld-temp.o") ? "LTO" : source);
    unit->header.name = names_intern(&unit->names, text_string(&name));
    unit->header.flags = build->plugin->has_exact_frames ? UNIT_EXACT_FRAMES : 0U;
    unit->header.probe_bits = collectors_as_unit_bits(build->plugin->collect);
    TRY(built_describe(&build->description, build->module, unit,
                       !plugin_wants(build->plugin, PLUGIN_NO_TEXT)));
    if (plugin_wants(build->plugin, PLUGIN_ONLY_LINES) && (unit->header.flags & UNIT_HAS_TYPES))
        bridge_keep_only_lines(build->module);
    return choose_functions(unit);
}

// Returns in both processes.
static llscope_error *record(struct build *build) {
    SCOPED_UNIT struct unit *measured = NULL;
    // The error can wait: if the twin failed, the tool will say why in its own words.
    build->error = twin_start(&build->to_parent, &measured);
    return measured ? built_complete(&build->description, measured) : NULL;
}

static llscope_error *prepare(struct build *build) {
    if (!bridge_targets_elf(build->module))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "%s has no ELF objects",
                         LLVMGetTarget(build->module));
    TRY(describe(build));
    struct measurement *measurement = &build->plugin->measurement;
    struct unit *unit = build->description.unit;
    if (!built_has_code(build->module)) {
        // A linker's own empty module is nothing of the user's.
        if (unit->variables.count < 2 && equal(unit_name(unit, unit->header.name), "LTO"))
            return NULL;
        TRY(built_complete(&build->description, measurement->unit));
        return built_assemble(&build->description);
    }
    if (unit->header.probe_bits)
        TRY(record(build));
    if (build->to_parent || !unit->header.probe_bits)
        measure_codegen(measurement, build->module);
    return NULL;
}

void plugin_build(struct plugin *plugin, LLVMModuleRef module) {
    struct build *build = calloc(1, sizeof *build);
    if (!build) {
        bridge_fail_compile(module, "llscope: out of memory");
        plugin_destroy(plugin);
        return;
    }
    *build = (struct build){.plugin = plugin, .module = module};
    // It lies behind the measurement's observer, and so outlasts that.
    bridge_observe_codegen(LLVMGetModuleContext(module),
                           (struct bridge_codegen_observer){build, await_end, destroy});
    llscope_error *error = prepare(build);
    build->awaits_end = error;
    plugin_fail(build->module, error);
}
