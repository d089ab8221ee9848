// One module on its way through a host's code generator.
#include "jit/jit.h"

#include "binary/unit_code.h"
#include "compiler/describe/exact_frames.h"
#include "compiler/measure/measure.h"
#include "compiler/measure/pass_times.h"
#include "jit/frames.h"
#include "jit/hook_lists.h"
#include "jit/tag.h"

struct llscope_compilation {
    struct measurement measurement;
    struct jit_state *state;
    LLVMContextRef context;
    struct object_tag tag;
};

static llscope_error *offer_pass_times(const struct jit_state *state, const struct unit *unit) {
    if (!state->settings->on_pass_times)
        return NULL;
    llscope_pass_times *times = NULL;
    TRY(pass_times_from_unit(unit, &times));
    state->settings->on_pass_times(state->settings->on_pass_times_user, times);
    llscope_pass_times_destroy(times);
    return NULL;
}

static llscope_error *finish_unit(const struct jit_state *state, struct unit *unit,
                                  struct slice object) {
    if (state->settings->collect & LLSCOPE_COLLECT_FRAMES)
        TRY(unit_keep_code(unit, object));
    TRY(jit_offer_frames(state, unit));
    return offer_pass_times(state, unit);
}

static llscope_error *start_measuring(llscope_compilation *compilation, LLVMModuleRef module,
                                      bool to_run) {
    struct jit_state *state = compilation->state;
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    unit->header.name = names_add(&unit->names, name, length);
    unit->header.flags =
        to_run && (state->settings->collect & COLLECT_COUNTED) ? UNIT_FRAMES_INSTRUMENTED : 0;
    TRY(jit_prepare_module(state, module, unit, to_run));
    compilation->tag.unit = unit->header.number;
    measurement_init(&compilation->measurement, unit,
                     state->settings->collect & LLSCOPE_COLLECT_FRAMES,
                     state->settings->collect & LLSCOPE_COLLECT_PASSES);
    unit = NULL;
    compilation->measurement.timer.details = state->settings->pass_details;
    measure_codegen(&compilation->measurement, module);
    return NULL;
}

// Only JITLink lets a symbol be rebound, so for other linkers the module names the hook's address.
static void bind_hooks(const struct jit_state *state, LLVMModuleRef module) {
    const struct hook *lists[MOST_HOOK_LISTS];
    LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    for (size_t i = hook_lists_for(state->settings->collect, lists); i--;) {
        // An address would not be the same for a later process that loads the object.
        if (!(state->settings->collect & COLLECT_COUNTED) && lists[i] != throw_hooks)
            continue;
        for (const struct hook *hook = lists[i]; hook->name; hook++) {
            LLVMValueRef function = LLVMGetNamedFunction(module, hook->name);
            if (function && LLVMIsDeclaration(function)) {
                LLVMReplaceAllUsesWith(
                    function, LLVMConstIntToPtr(LLVMConstInt(word, KEY(hook->replacement), false),
                                                LLVMTypeOf(function)));
            }
        }
    }
}

static bool binds_throws(LLVMModuleRef module, bool redirects) {
    return !redirects && throws_are_watched && LLVMGetNamedFunction(module, throw_hooks->name);
}

llscope_error *compilation_begin(struct jit_state *state, LLVMModuleRef module, bool redirects,
                                 llscope_compilation **compilation) {
    llscope_compilation *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->state = state;
    made->context = LLVMGetModuleContext(module);
    made->tag = (struct object_tag){.session = state->settings->id,
                                    .serial = ++state->compilations,
                                    .unit = module_unit_number(module)};
    made->tag.exact_frames =
        (state->settings->collect & COLLECT_EXACT_FRAMES) && ir_keep_exact_frames(module);
    made->tag.bound =
        (state->settings->collect & COLLECT_COUNTED) || binds_throws(module, redirects);
    llscope_error *error = made->tag.unit ? NULL : start_measuring(made, module, true);
    if (error) {
        free(made);
        return error;
    }
    if (!redirects)
        bind_hooks(state, module);
    if (made->tag.bound)
        tag_mark_module(made->tag, module);
    *compilation = made;
    return NULL;
}

static void end_measuring(llscope_compilation *compilation) {
    if (!compilation->measurement.unit)
        return;
    measure_codegen_end(&compilation->measurement, compilation->context);
    measurement_free(&compilation->measurement);
}

llscope_error *compilation_end(llscope_compilation *given, struct slice object,
                               LLVMMemoryBufferRef *tagged) {
    SCOPED_FREE llscope_compilation *compilation = given;
    struct jit_state *state = compilation->state;
    SCOPED_UNIT struct unit *unit = compilation->measurement.unit;
    end_measuring(compilation);
    if (!object.bytes)
        return NULL;
    TRY(tag_check_mark(compilation->tag, object));
    if (unit)
        TRY(finish_unit(state, unit, object));
    SCOPED_TEXT struct text bytes = {0};
    if (tagged)
        TRY(tag_append(compilation->tag, object, unit, &bytes));
    if (unit)
        TRY(jit_add_unit(state, &unit));
    TRY(jit_expect_object(state, &compilation->tag, tagged ? NULL : object.bytes));
    if (tagged)
        *tagged = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.bytes, bytes.length, "object");
    return NULL;
}

llscope_error *jit_emit(struct jit_state *state, LLVMTargetMachineRef machine, LLVMModuleRef module,
                        LLVMCodeGenFileType type, LLVMMemoryBufferRef *output) {
    // Emitting would set the layout, and the description needs it first.
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    if (!*LLVMGetTarget(module)) {
        char *triple = LLVMGetTargetMachineTriple(machine);
        LLVMSetTarget(module, triple);
        LLVMDisposeMessage(triple);
    }
    if (state->settings->collect & COLLECT_EXACT_FRAMES)
        ir_keep_exact_frames(module);
    llscope_compilation compilation = {.state = state, .context = LLVMGetModuleContext(module)};
    TRY(start_measuring(&compilation, module, false));
    SCOPED_UNIT struct unit *unit = compilation.measurement.unit;
    char *message = NULL;
    LLVMMemoryBufferRef made = NULL;
    llscope_error *error =
        LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &made)
            ? error_new(LLSCOPE_ERROR_INPUT, "%s", message)
            : NULL;
    LLVMDisposeMessage(message);
    end_measuring(&compilation);
    if (!error)
        error = finish_unit(state, unit,
                            (struct slice){LLVMGetBufferStart(made), LLVMGetBufferSize(made)});
    error = error ? error : jit_add_unit(state, &unit);
    if (error)
        LLVMDisposeMemoryBuffer(made);
    else
        *output = made;
    return error;
}
