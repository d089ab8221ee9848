// Compiles files, for a JIT to run or for their facts alone. Sources go to several clangs at once,
// and are taken in order.
#include "jit/jit.h"

#include "base/file.h"
#include "base/thread.h"
#include "binary/unit_code.h"
#include "bridge/ir.h"
#include "compiler/changes/reproducer.h"
#include "compiler/describe/ir.h"
#include "compiler/driver/input.h"
#include "compiler/driver/ir_file.h"

#include <sched.h>
#include <unistd.h>

struct build {
    struct jit_state *state;
    llscope_compile_options options;
    const char *const *paths;
    size_t count, started;
    struct clang_job *jobs;
    bool to_run;
    const char *tracked_in; // the file that has the function whose changes are wanted
};

// A repeat is only timed.
static llscope_compile_options repeat_options(const struct build *build) {
    llscope_compile_options options = build->options;
    options.changes = options.reproduce = NULL;
    return options;
}

static void release_unless_running(const struct build *build, LLVMModuleRef *module) {
    if (build->to_run)
        return;
    ir_dispose(*module);
    *module = NULL;
}

// More clangs than processors would distort their pass times.
static llscope_error *start_jobs(struct build *build, size_t current) {
    for (; build->started < MIN_OF(build->count, current + processor_count()); build->started++) {
        const char *path = build->paths[build->started];
        if (input_needs_clang(path))
            TRY(error_about(path,
                            clang_start(path, &build->options, build->state->settings->collect,
                                        build->state->settings->pass_details,
                                        &build->jobs[build->started])));
    }
    return NULL;
}

static llscope_error *finish_job(struct build *build, size_t index, size_t skip,
                                 struct text *output, struct text *object) {
    SCOPED_TEXT struct text messages = {0};
    TRY(error_about(build->paths[index],
                    clang_finish(&build->jobs[index], skip, output, object, &messages)));
    if (messages.length && build->options.warn)
        build->options.warn(build->options.user, messages.bytes);
    return NULL;
}

static llscope_error *time_source(struct build *build, size_t index, struct unit **unit) {
    struct clang_job *job = &build->jobs[index];
    SCOPED_TEXT struct text bitcode = {0};
    SCOPED_TEXT struct text rest = {0};
    SCOPED_TEXT struct text messages = {0};
    llscope_compile_options options = repeat_options(build);
    TRY(clang_start(build->paths[index], &options, build->state->settings->collect,
                    build->state->settings->pass_details, job));
    TRY(clang_read_bitcode(job, &bitcode));
    TRY(clang_finish(job, bitcode.length, &rest, NULL, &messages));
    size_t used = 0;
    return unit_deserialize(text_string(&rest), rest.length, &used, unit);
}

static llscope_error *compile_ir(const struct build *build, size_t index, LLVMModuleRef module,
                                 llscope_compile_options options, struct unit *unit) {
    return input_compile_ir(build->paths[index], module, &options, build->state->settings->collect,
                            build->state->settings->pass_details, unit);
}

static llscope_error *time_ir(const struct build *build, size_t index, const struct text *ir,
                              struct unit **unit) {
    TRY(unit_create(unit));
    LLVMModuleRef module = NULL;
    TRY(ir_load(build->paths[index], text_string(ir), ir->length, &module));
    llscope_error *error = compile_ir(build, index, module, repeat_options(build), *unit);
    ir_dispose(module);
    return error;
}

// `ir` is NULL for a file that clang compiles whole.
static llscope_error *repeat(struct build *build, size_t index, const struct text *ir,
                             struct unit *unit) {
    if (build->options.repeat < 2 || !(build->state->settings->collect & LLSCOPE_COLLECT_PASSES))
        return NULL;
    SCOPED_ARRAY unit_list others = {0};
    llscope_error *error = EXTEND(others, build->options.repeat - 1);
    FOR_EACH (other, others)
        if (!error)
            error = ir ? time_ir(build, index, ir, other) : time_source(build, index, other);
    if (!error)
        error = unit_take_medians(unit, others.items, others.count);
    FOR_EACH (other, others)
        unit_destroy(*other);
    return error_about(build->paths[index], error);
}

static llscope_error *add_source(struct build *build, size_t index, struct unit *unit,
                                 LLVMModuleRef *module) {
    const char *path = build->paths[index];
    SCOPED_TEXT struct text bitcode = {0};
    SCOPED_TEXT struct text rest = {0};
    SCOPED_TEXT struct text object = {0};
    TRY(error_about(path, clang_read_bitcode(&build->jobs[index], &bitcode)));
    // The module can be described while clang generates its code, unless that would take a
    // processor from a clang whose passes are being timed.
    bool overlap = !(build->state->settings->collect & LLSCOPE_COLLECT_PASSES) ||
                   build->started - index < processor_count();
    if (!overlap || !bitcode.length)
        TRY(finish_job(build, index, bitcode.length, &rest, &object));
    if (!bitcode.length)
        return error_new(
            LLSCOPE_ERROR_INPUT,
            "%s: clang generated no code; an option such as -fsyntax-only may have stopped it",
            path);
    TRY((build->to_run ? ir_load : ir_load_to_inspect)(path, bitcode.bytes, bitcode.length,
                                                       module));
    TRY(error_about(path, jit_prepare_module(build->state, *module, unit, build->to_run)));
    release_unless_running(build, module);
    if (overlap)
        TRY(finish_job(build, index, bitcode.length, &rest, &object));
    SCOPED_UNIT struct unit *measured = NULL;
    size_t used = 0;
    TRY(error_about(path, unit_deserialize(text_string(&rest), rest.length, &used, &measured)));
    TRY(unit_add_frames(unit, measured));
    if (build->state->settings->collect & LLSCOPE_COLLECT_FRAMES)
        TRY(unit_keep_code(unit, (struct slice){text_string(&object), object.length}));
    TRY(unit_add_times(unit, measured));
    return repeat(build, index, NULL, unit);
}

static llscope_error *add_ir(struct build *build, size_t index, struct unit *unit,
                             LLVMModuleRef *module) {
    const char *path = build->paths[index];
    SCOPED_TEXT struct text contents = {0};
    TRY(input_read_ir(path, &build->options, build->state->settings->collect, &build->jobs[index],
                      &contents));
    TRY(ir_load(path, text_string(&contents), contents.length, module));
    TRY(error_about(path, compile_ir(build, index, *module, build->options, unit)));
    TRY(error_about(path, jit_prepare_module(build->state, *module, unit, build->to_run)));
    release_unless_running(build, module);
    return repeat(build, index, &contents, unit);
}

static llscope_error *finish_changes(struct build *build, const char *path, struct unit *unit) {
    if (unit->changes.count < 2)
        return NULL;
    if (build->tracked_in)
        return error_new(LLSCOPE_ERROR_ARGUMENT, "both %s and %s have '%s'; give only one of them",
                         build->tracked_in, path, build->options.changes);
    build->tracked_in = path;
    return changes_finish(&build->options, unit);
}

static llscope_error *add_one(struct build *build, size_t index, LLVMModuleRef *module) {
    const char *path = build->paths[index];
    if (build->options.progress)
        build->options.progress(build->options.user, index);
    TRY(start_jobs(build, index));
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    SCOPED_TEXT struct text name = {0};
    path_append_tidy(&name, path);
    TRY(text_check(&name));
    unit->header.name = names_intern(&unit->names, text_string(&name));
    unit->header.flags = UNIT_FROM_FILE;
    bool by_clang = input_needs_clang(path) && !build->options.pipeline;
    TRY((by_clang ? add_source : add_ir)(build, index, unit, module));
    TRY(finish_changes(build, path, unit));
    return jit_add_unit(build->state, &unit);
}

static llscope_error *add_all(struct build *build, LLVMModuleRef *made) {
    for (size_t i = 0; i < build->count; i++) {
        REQUIRE(build->paths[i]);
        TRY(input_check(build->paths[i]));
    }
    for (size_t i = 0; i < build->count; i++)
        TRY(add_one(build, i, &made[i]));
    if (build->options.changes && !build->tracked_in)
        return error_new(
            LLSCOPE_ERROR_NOT_FOUND,
            "the optimiser met no function '%s'; `llscope passes --by function` lists them",
            build->options.changes);
    return NULL;
}

llscope_error *jit_compile_files(struct jit_state *state, const llscope_compile_options *options,
                                 const char *const *paths, size_t count,
                                 LLVMOrcThreadSafeModuleRef *modules) {
    struct build build = {state, .paths = paths, .count = count, .to_run = modules};
    TRY(input_read_options(options, &build.options));
    REQUIRE(!build.options.changes || (state->settings->collect & LLSCOPE_COLLECT_PASSES));
    TRY(changes_check_options(&build.options));
    SCOPED_FREE struct clang_job *jobs = calloc(count + 1, sizeof *jobs);
    SCOPED_FREE LLVMModuleRef *made = (LLVMModuleRef *)calloc(count + 1, sizeof *made);
    if (!jobs || !made)
        return error_no_memory();
    build.jobs = jobs;
    llscope_error *error = add_all(&build, made);
    for (size_t i = 0; i < count; i++) {
        clang_cancel(&jobs[i]);
        if (error)
            ir_dispose(made[i]);
        else if (modules)
            modules[i] = bridge_thread_safe_module(made[i]);
    }
    return error;
}
