// One module on its way through a host's code generator.
#include "jit/jit.h"

#include "binary/unit_code.h"
#include "compiler/describe/exact_frames.h"
#include "compiler/instrument/instrument.h"
#include "compiler/measure/measure.h"
#include "compiler/measure/pass_times.h"
#include "jit/frames.h"
#include "jit/hook_lists.h"
#include "jit/prepared.h"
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

// `*refusal` is the host's. Any other failure costs only the unit its code, or a callback its turn.
static llscope_error *finish_unit(const struct jit_state *state, struct unit *unit,
                                  struct slice object, llscope_error **refusal) {
    llscope_error *error =
        state->settings->collect & LLSCOPE_COLLECT_FRAMES ? unit_keep_code(unit, object) : NULL;
    error_keep_first(&error, jit_offer_frames(state, unit, refusal));
    if (!*refusal)
        error_keep_first(&error, offer_pass_times(state, unit));
    return error;
}

// Takes the unit.
static void start_measuring(llscope_compilation *compilation, LLVMModuleRef module,
                            struct unit *unit) {
    const struct jit_settings *settings = compilation->state->settings;
    compilation->tag.unit = unit->header.number;
    measurement_init(&compilation->measurement, unit, settings->collect & LLSCOPE_COLLECT_FRAMES,
                     settings->collect & LLSCOPE_COLLECT_PASSES);
    compilation->measurement.timer.details = settings->pass_details;
    measure_codegen(&compilation->measurement, module);
}

// Only JITLink lets a symbol be rebound, so for other linkers the module names the hook's address.
static void bind_hooks(const struct jit_state *state, LLVMModuleRef module) {
    const struct hook *lists[MOST_HOOK_LISTS];
    LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    for (size_t i = hook_lists_for(state->settings, lists); i--;) {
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

// NULL unless the call is of a hook's address.
static const struct hook *hook_called_by(const struct jit_state *state, LLVMValueRef call) {
    LLVMValueRef callee = LLVMIsAConstantExpr(LLVMGetCalledValue(call));
    LLVMValueRef address = callee ? LLVMIsAConstantInt(LLVMGetOperand(callee, 0)) : NULL;
    const struct hook *lists[MOST_HOOK_LISTS];
    for (size_t i = address ? hook_lists_for(state->settings, lists) : 0; i--;)
        for (const struct hook *hook = lists[i]; hook->name; hook++)
            if (KEY(hook->replacement) == LLVMConstIntGetZExtValue(address))
                return hook;
    return NULL;
}

static void unbind_call(LLVMModuleRef module, LLVMValueRef call, const struct hook *hook) {
    LLVMValueRef function = LLVMGetNamedFunction(module, hook->name);
    if (!function)
        function = LLVMAddFunction(module, hook->name, LLVMGetCalledFunctionType(call));
    if (LLVMIsDeclaration(function))
        LLVMSetOperand(call, (unsigned)LLVMGetNumOperands(call) - 1, function);
}

// Calls that an earlier compilation bound get their names back.
static void unbind_hooks(const struct jit_state *state, LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module)
        FOR_BLOCKS (block, function)
            FOR_INSTRUCTIONS (call, block)
                if (ir_is_call(call) && hook_called_by(state, call))
                    unbind_call(module, call, hook_called_by(state, call));
}

static bool binds_throws(LLVMModuleRef module, bool redirects) {
    return !redirects && throws_are_watched && LLVMGetNamedFunction(module, throw_hooks->name);
}

// Stands for every compilation that llscope takes no part in. Nothing writes to it.
static llscope_compilation unfollowed;

llscope_error *compilation_begin(struct jit_state *state, LLVMModuleRef module, bool redirects,
                                 llscope_compilation **compilation) {
    uint32_t prepared = prepared_unit(module, state->settings->id);
    // It may have been compiled before, or be linked from modules that were.
    if (!prepared && instrument_remove_probes(module))
        unbind_hooks(state, module);
    tag_unmark_module(module);
    *compilation = &unfollowed;
    llscope_compilation *made = calloc(1, sizeof *made);
    if (!made) {
        jit_fall_short(state, prepared ? SHORTFALL_PART : SHORTFALL_MODULE, error_no_memory());
        return NULL;
    }
    made->state = state;
    made->context = LLVMGetModuleContext(module);
    made->tag = (struct object_tag){state->settings->id, ++state->compilations, prepared};
    made->tag.exact_frames =
        (state->settings->collect & COLLECT_EXACT_FRAMES) && ir_keep_exact_frames(module);
    struct unit *unit = prepared ? NULL : jit_prepare_hosted(state, module);
    if (unit) {
        start_measuring(made, module, unit);
    } else if (!prepared) {
        free(made);
        return NULL;
    }
    made->tag.bound =
        (state->settings->collect & COLLECT_COUNTED) || binds_throws(module, redirects);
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

static LLVMMemoryBufferRef copy_of(struct slice object) {
    return LLVMCreateMemoryBufferWithMemoryRangeCopy(object.bytes, object.length, "object");
}

// The object is the host's to load, whatever fails here. Returns the first failure.
static llscope_error *hand_over(const llscope_compilation *compilation, struct unit **unit,
                                struct slice object, LLVMMemoryBufferRef *tagged) {
    struct jit_state *state = compilation->state;
    SCOPED_TEXT struct text bytes = {0};
    llscope_error *error = tagged ? tag_append(compilation->tag, object, *unit, &bytes) : NULL;
    if (tagged)
        *tagged = copy_of(error ? object : (struct slice){bytes.bytes, bytes.length});
    if (!error)
        error = jit_expect_object(state, &compilation->tag, tagged ? NULL : object.bytes);
    if (error)
        state->has_unexpected = true;
    if (*unit)
        error_keep_first(&error, jit_add_unit(state, unit));
    return error;
}

llscope_error *compilation_end(llscope_compilation *given, struct slice object,
                               LLVMMemoryBufferRef *tagged) {
    if (given == &unfollowed) {
        if (object.bytes && tagged)
            *tagged = copy_of(object);
        return NULL;
    }
    SCOPED_FREE llscope_compilation *compilation = given;
    struct jit_state *state = compilation->state;
    SCOPED_UNIT struct unit *unit = compilation->measurement.unit;
    end_measuring(compilation);
    llscope_error *refusal = object.bytes ? tag_check_mark(compilation->tag, object) : NULL;
    llscope_error *error = NULL;
    if (unit && object.bytes && !refusal)
        error = finish_unit(state, unit, object, &refusal);
    if (object.bytes && !refusal)
        error_keep_first(&error, hand_over(compilation, &unit, object, tagged));
    else if (!object.bytes || tagged) // MCJIT runs even what was refused
        jit_return_numbers(state, unit);
    jit_fall_short(state, SHORTFALL_PART, error);
    return refusal;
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
    SCOPED_UNIT struct unit *unit = NULL;
    llscope_error *cause = jit_create_unit(module, &unit);
    cause = cause ? cause : jit_prepare_module(state, module, unit, false);
    if (!cause)
        start_measuring(&compilation, module, unit);
    char *message = NULL;
    LLVMMemoryBufferRef made = NULL;
    llscope_error *error =
        LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &made)
            ? error_new(LLSCOPE_ERROR_INPUT, "%s", message)
            : NULL;
    LLVMDisposeMessage(message);
    end_measuring(&compilation);
    enum shortfall_kind kind = cause ? SHORTFALL_MODULE : SHORTFALL_PART;
    if (!error && !cause) {
        struct slice object = {LLVMGetBufferStart(made), LLVMGetBufferSize(made)};
        cause = finish_unit(state, unit, object, &error);
        error_keep_first(&cause, error ? NULL : jit_add_unit(state, &unit));
    }
    jit_fall_short(state, kind, cause);
    if (error)
        LLVMDisposeMemoryBuffer(made);
    else
        *output = made;
    return error;
}
