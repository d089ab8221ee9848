// The plugin under `llscope cc`. Frames must be those of the code without probes, and only the tool
// knows how it generates code. So when there are probes, a forked copy of the tool goes on without
// them, as far as the end of the code.
#include "plugin/plugin.h"

#include "base/file.h"
#include "bridge/machine.h"
#include "bridge/object_end.h"
#include "embedded/chunk.h"
#include "instrument/instrument.h"
#include "plugin/choice.h"
#include "plugin/twin.h"

#include <llvm-c/Comdat.h>

#include <stdio.h>

struct build {
    struct plugin *plugin;
    LLVMModuleRef module;
    struct description description;
    int to_parent; // in the twin
    bool awaits_end;
    llscope_error *error;
};

static void fail(struct build *build, llscope_error *error) {
    error = error_about("llscope", error);
    if (error)
        bridge_fail_compile(build->module, llscope_error_message(error));
    llscope_error_destroy(error);
}

static void spell_symbol(const struct unit *unit, char symbol[64]) {
    snprintf(symbol, 64, UNIT_SYMBOL_PREFIX "%lx", unit->header.identity);
}

static llscope_error *output_unit(struct build *build, bridge_output *output) {
    struct unit *unit = build->description.unit;
    SCOPED_TEXT struct text bytes = {0};
    TRY(chunk_append_unit(&bytes, unit));
    bridge_output_section(output, CHUNK_SECTION, NULL,
                          (struct bridge_string){bytes.bytes, bytes.length});
    FOR_ROWS (facts, unit->functions) {
        LLVMValueRef function =
            facts->flags & FUNCTION_IN_GROUP
                ? LLVMGetNamedFunction(build->module, unit_name(unit, facts->symbol))
                : NULL;
        if (!function || !LLVMGetComdat(function))
            continue;
        text_clear(&bytes);
        chunk_append_kept(&bytes, unit, ROW_OF(facts, unit->functions));
        TRY(text_check(&bytes));
        bridge_output_section(output, CHUNK_SECTION, function,
                              (struct bridge_string){bytes.bytes, bytes.length});
    }
    char symbol[64];
    spell_symbol(unit, symbol);
    bridge_output_symbol(output, symbol);
    return NULL;
}

// Without a function there is no moment to wait for, and nothing to measure.
static llscope_error *assemble_unit(struct build *build) {
    SCOPED_TEXT struct text bytes = {0};
    SCOPED_TEXT struct text assembly = {0};
    char symbol[64];
    spell_symbol(build->description.unit, symbol);
    TRY(chunk_append_unit(&bytes, build->description.unit));
    text_printf(&assembly, "%s = 0\n.pushsection " CHUNK_SECTION ",\"\",%%progbits\n.ascii \"",
                symbol);
    for (size_t i = 0; i < bytes.length; i++) {
        unsigned char byte = (unsigned char)bytes.bytes[i];
        text_append(&assembly,
                    (char[]){'\\', (char)('0' + byte / 64), (char)('0' + byte / 8 % 8),
                             (char)('0' + byte % 8)},
                    4);
    }
    text_add(&assembly, "\"\n.popsection\n");
    TRY(text_check(&assembly));
    LLVMAppendModuleInlineAsm(build->module, assembly.bytes, assembly.length);
    return NULL;
}

// The identity leaves out pass times, which differ between compiles.
static llscope_error *take_measurements(struct unit *unit, const struct unit *measured) {
    TRY(unit_add_frames(unit, measured));
    TRY(unit_identify(unit));
    return unit_add_times(unit, measured);
}

static void at_object_end(void *user, bridge_output *output) {
    struct build *build = user;
    struct measurement *measurement = &build->plugin->measurement;
    if (build->to_parent || !build->description.unit->header.collects) {
        // The pass manager is still running, so its markers stay.
        pass_timer_end_phase(&measurement->timer);
        if (build->to_parent)
            twin_finish(build->to_parent, measurement->unit);
        build->error = take_measurements(build->description.unit, measurement->unit);
    }
    fail(build, build->error ? build->error : output_unit(build, output));
    build->error = NULL;
}

static void await_end(void *user, const struct bridge_machine_function *function) {
    (void)function;
    struct build *build = user;
    if (!build->awaits_end && !bridge_at_object_end(at_object_end, build))
        fail(build, error_new(LLSCOPE_ERROR_UNSUPPORTED, "cannot reach the assembly printer"));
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

static bool has_code(LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module)
        if (ir_is_defined(function))
            return true;
    return false;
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
    unit->header.flags = UNIT_BUILT | (build->plugin->has_exact_frames ? UNIT_EXACT_FRAMES : 0U);
    unit->header.collects = choice_of_collectors(build->plugin->request);
    if (unit->header.collects)
        TRY(instrument_check_target(build->module));
    TRY(describe_module(&build->description, build->module, unit,
                        DESCRIBE_TEXT | DESCRIBE_ACCESSES | DESCRIBE_FLOW));
    FOR_FUNCTIONS (function, build->module) {
        if (ir_is_defined(function) && LLVMGetComdat(function) &&
            LLVMGetComdatSelectionKind(LLVMGetComdat(function)) == LLVMAnyComdatSelectionKind)
            unit->functions.items[source_function(unit, function)].flags |= FUNCTION_IN_GROUP;
    }
    return choose_functions(unit);
}

static llscope_error *add_probes(struct build *build, const struct unit *measured) {
    struct unit *unit = build->description.unit;
    SCOPED(wrappers_free) wrapper_list allocators = {0};
    TRY(wrappers_add_lines(&allocators, unit_name(unit, unit->header.allocators)));
    struct instrument_options options = {
        .calls = unit->header.collects & COLLECTS_CALLS,
        .blocks = unit->header.collects & COLLECTS_BLOCKS,
        .memory = unit->header.collects & COLLECTS_MEMORY,
        .trace_calls = unit->header.collects & COLLECTS_CALL_TRACE,
        .allocators = &allocators,
    };
    instrument_name_addresses(build->module, options.memory, true);
    TRY(instrument_plan(&build->description, &options));
    TRY(take_measurements(unit, measured));
    return instrument_module(&build->description, &options);
}

// Returns in both processes.
static llscope_error *record(struct build *build) {
    SCOPED_UNIT struct unit *measured = NULL;
    // The error can wait: if the twin failed, the tool will say why in its own words.
    build->error = twin_start(&build->to_parent, &measured);
    return measured ? add_probes(build, measured) : NULL;
}

static llscope_error *prepare(struct build *build) {
    if (!bridge_targets_elf(build->module))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "%s has no ELF objects",
                         LLVMGetTarget(build->module));
    TRY(describe(build));
    struct measurement *measurement = &build->plugin->measurement;
    struct unit *unit = build->description.unit;
    if (!has_code(build->module)) {
        // A linker's own empty module is nothing of the user's.
        if (unit->variables.count < 2 && equal(unit_name(unit, unit->header.name), "LTO"))
            return NULL;
        TRY(unit->header.collects ? add_probes(build, measurement->unit)
                                  : take_measurements(unit, measurement->unit));
        return assemble_unit(build);
    }
    if (unit->header.collects)
        TRY(record(build));
    if (build->to_parent || !unit->header.collects)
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
    fail(build, error);
}
