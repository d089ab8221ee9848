// One module on its way through a host's code generator.
#include "session/session.h"

#include "compiler/measure/measure.h"
#include "session/tag.h"

struct llscope_compilation {
    struct measurement measurement; // first, so that its callback finds the rest
    llscope_session *session;
    LLVMContextRef context;
    struct object_tag tag;
    llscope_error *refusal;
};

static void offer_frame(struct measurement *measurement, uint32_t row) {
    llscope_compilation *compilation = (llscope_compilation *)measurement;
    const llscope_session *session = compilation->session;
    const struct unit *unit = measurement->unit;
    const struct unit_frame *facts = &unit->frames.items[row];
    llscope_frame frame = {
        sizeof frame,      unit_name(unit, unit->functions.items[facts->function].symbol),
        facts->llvm_bytes, facts->frame_bytes,
        facts->dynamic,    !!(unit->header.flags & UNIT_FRAMES_INSTRUMENTED)};
    if (session->on_frame(session->on_frame_user, &frame))
        error_keep_first(&compilation->refusal,
                         error_new(LLSCOPE_ERROR_INPUT,
                                   "the host refused %s, whose frame is %lu bytes", frame.symbol,
                                   frame.frame_bytes));
}

static llscope_error *start_measuring(llscope_compilation *compilation, LLVMModuleRef module,
                                      bool to_run) {
    llscope_session *session = compilation->session;
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    unit->header.name = names_add(&unit->names, name, length);
    unit->header.flags =
        to_run && (session->collect & COLLECT_COUNTED) ? UNIT_FRAMES_INSTRUMENTED : 0;
    TRY(session_prepare_module(session, module, unit, to_run));
    compilation->tag.unit = unit->header.number;
    measurement_init(&compilation->measurement, unit, session->collect & LLSCOPE_COLLECT_FRAMES,
                     session->collect & LLSCOPE_COLLECT_PASSES);
    unit = NULL;
    compilation->measurement.timer.details = session->pass_details;
    compilation->measurement.on_frame = session->on_frame ? offer_frame : NULL;
    measure_codegen(&compilation->measurement, module);
    return NULL;
}

// Only JITLink lets a symbol be rebound, so for other linkers the module names the hook's address.
static void bind_hooks(const llscope_session *session, LLVMModuleRef module) {
    const struct hook *lists[MOST_HOOK_LISTS];
    LLVMTypeRef word = LLVMInt64TypeInContext(LLVMGetModuleContext(module));
    for (size_t i = session_hooks(session, lists); i--;) {
        // An address would not be the same for a later process that loads the object.
        if (!(session->collect & COLLECT_COUNTED) && lists[i] != throw_hooks)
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

llscope_error *compilation_begin(llscope_session *session, LLVMModuleRef module, bool redirects,
                                 llscope_compilation **compilation) {
    llscope_compilation *made = calloc(1, sizeof *made);
    if (!made)
        return error_no_memory();
    made->session = session;
    made->context = LLVMGetModuleContext(module);
    made->tag = (struct object_tag){.session = session->id,
                                    .serial = ++session->compilations,
                                    .unit = module_unit_number(module)};
    made->tag.exact_frames =
        (session->collect & COLLECT_EXACT_FRAMES) && ir_keep_exact_frames(module);
    made->tag.bound = (session->collect & COLLECT_COUNTED) || binds_throws(module, redirects);
    llscope_error *error = made->tag.unit ? NULL : start_measuring(made, module, true);
    if (error) {
        free(made);
        return error;
    }
    if (!redirects)
        bind_hooks(session, module);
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
    llscope_session *session = compilation->session;
    SCOPED_UNIT struct unit *unit = compilation->measurement.unit;
    end_measuring(compilation);
    TRY(compilation->refusal);
    if (!object.bytes)
        return NULL;
    TRY(tag_check_mark(compilation->tag, object));
    if (unit)
        TRY(session_offer_pass_times(session, unit));
    SCOPED_TEXT struct text bytes = {0};
    if (tagged)
        TRY(tag_append(compilation->tag, object, unit, &bytes));
    if (unit)
        TRY(session_give_unit(session, &unit));
    TRY(session_expect_object(session, &compilation->tag, tagged ? NULL : object.bytes));
    if (tagged)
        *tagged = LLVMCreateMemoryBufferWithMemoryRangeCopy(bytes.bytes, bytes.length, "object");
    return NULL;
}

llscope_error *llscope_compilation_begin(llscope_session *session, LLVMModuleRef module,
                                         llscope_compilation **compilation) {
    REQUIRE(session && module && compilation);
    TRY(session_start_recording(session));
    return compilation_begin(session, module, false, compilation);
}

llscope_error *llscope_compilation_end(llscope_compilation *compilation, const void *object,
                                       size_t size, LLVMMemoryBufferRef *tagged) {
    REQUIRE(compilation);
    llscope_error *error =
        compilation_end(compilation, (struct slice){tagged ? object : NULL, size}, tagged);
    TRY(error);
    REQUIRE(tagged || !object);
    return NULL;
}

llscope_error *llscope_session_emit(llscope_session *session, LLVMTargetMachineRef machine,
                                    LLVMModuleRef module, LLVMCodeGenFileType type,
                                    LLVMMemoryBufferRef *output) {
    REQUIRE(session && machine && module && output);
    // Emitting would set the layout, and the description needs it first.
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    if (!*LLVMGetTarget(module)) {
        char *triple = LLVMGetTargetMachineTriple(machine);
        LLVMSetTarget(module, triple);
        LLVMDisposeMessage(triple);
    }
    if (session->collect & COLLECT_EXACT_FRAMES)
        ir_keep_exact_frames(module);
    llscope_compilation compilation = {.session = session, .context = LLVMGetModuleContext(module)};
    TRY(start_measuring(&compilation, module, false));
    SCOPED_UNIT struct unit *unit = compilation.measurement.unit;
    char *message = NULL;
    LLVMMemoryBufferRef made = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &message, &made))
        error_keep_first(&compilation.refusal, error_new(LLSCOPE_ERROR_INPUT, "%s", message));
    LLVMDisposeMessage(message);
    end_measuring(&compilation);
    llscope_error *error =
        compilation.refusal ? compilation.refusal : session_offer_pass_times(session, unit);
    error = error ? error : session_give_unit(session, &unit);
    if (error)
        LLVMDisposeMemoryBuffer(made);
    else
        *output = made;
    return error;
}

llscope_error *llscope_session_on_frame(llscope_session *session, llscope_frame_callback callback,
                                        void *user) {
    REQUIRE(session && (session->collect & LLSCOPE_COLLECT_FRAMES));
    session->on_frame = callback;
    session->on_frame_user = user;
    return NULL;
}

llscope_error *llscope_keep_exact_frames(LLVMModuleRef module) {
    REQUIRE(module);
    ir_keep_exact_frames(module);
    return NULL;
}
