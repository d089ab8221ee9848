#include "compiler/driver/object.h"

#include "base/file.h"
#include "compiler/describe/exact_frames.h"
#include "compiler/driver/built_unit.h"
#include "compiler/driver/input.h"
#include "compiler/driver/ir_file.h"
#include "compiler/instrument/instrument.h"

#include <unistd.h>

static llscope_error *build_source(const char *path, const llscope_compile_options *options,
                                   const struct object_request *request) {
    SCOPED_TEXT struct text messages = {0};
    TRY(clang_build(path, options, request, &messages));
    if (messages.length && options->warn)
        options->warn(options->user, messages.bytes);
    if (access(request->output, F_OK) != 0)
        return error_new(
            LLSCOPE_ERROR_INPUT,
            "clang generated no code; an option such as -fsyntax-only may have stopped it");
    return NULL;
}

struct emission {
    struct description description;
    bool awaits_end;
    llscope_error *error;
};

static void at_object_end(void *user, bridge_output *output) {
    struct emission *emission = user;
    error_keep_first(&emission->error, built_output(&emission->description, output));
}

static void await_end(void *user, const struct bridge_machine_function *function) {
    (void)function;
    struct emission *emission = user;
    if (!emission->awaits_end && !bridge_at_object_end(at_object_end, emission))
        emission->error = error_new(LLSCOPE_ERROR_UNSUPPORTED, "cannot reach the assembly printer");
    emission->awaits_end = true;
}

static llscope_error *emit(struct emission *emission, LLVMModuleRef module,
                           const llscope_compile_options *options, const char *output) {
    if (!built_has_code(module))
        TRY(built_assemble(&emission->description));
    llscope_error *error = ir_write_object(
        module, options, (struct bridge_codegen_observer){emission, await_end}, output);
    error_keep_first(&error, emission->error);
    return error;
}

static llscope_error *build_module(const char *path, LLVMModuleRef module,
                                   const llscope_compile_options *options,
                                   const struct object_request *request) {
    SCOPED_UNIT struct unit *measured = NULL;
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(instrument_check_runs_here(LLVMGetTarget(module)));
    TRY(unit_create(&measured));
    TRY(unit_create(&unit));
    TRY(input_compile_ir(path, module, options, request->collect, request->details, measured));
    SCOPED_TEXT struct text name = {0};
    path_append_tidy(&name, path);
    TRY(text_check(&name));
    unit->header.name = names_intern(&unit->names, text_string(&name));
    unit->header.allocators = names_intern(&unit->names, request->allocators);
    unit->header.probe_bits = collectors_as_unit_bits(request->collect);
    if ((request->collect & COLLECT_EXACT_FRAMES) && ir_keep_exact_frames(module))
        unit->header.flags |= UNIT_EXACT_FRAMES;
    struct emission emission = {0};
    llscope_error *error = built_describe(&emission.description, module, unit, request->keeps_text);
    // IR need not ask for unwind tables, and traces need them even where there are no probes.
    instrument_name_addresses(module, false, true);
    error = error ? error : built_complete(&emission.description, measured);
    error = error ? error : emit(&emission, module, options, request->output);
    description_free(&emission.description);
    return error;
}

llscope_error *object_build(const char *path, const llscope_compile_options *options,
                            const struct object_request *request) {
    TRY(input_check(path));
    if (options->target)
        TRY(error_about(path, instrument_check_runs_here(options->target)));
    if (input_needs_clang(path) && !options->pipeline)
        return error_about(path, build_source(path, options, request));
    struct clang_job job = {0};
    if (input_needs_clang(path))
        TRY(error_about(path,
                        clang_start(path, options, request->collect, request->details, &job)));
    SCOPED_TEXT struct text ir = {0};
    TRY(input_read_ir(path, options, request->collect, &job, &ir));
    LLVMModuleRef module = NULL;
    TRY(ir_load(path, text_string(&ir), ir.length, &module));
    llscope_error *error = build_module(path, module, options, request);
    ir_dispose(module);
    return error_about(path, error);
}
