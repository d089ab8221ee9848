#include "compiler/driver/ir_file.h"

#include "base/file.h"
#include "binary/unit_code.h"
#include "bridge/ir.h"
#include "compiler/changes/reproducer.h"
#include "compiler/describe/exact_frames.h"
#include "compiler/describe/target.h"
#include "compiler/describe/wrappings.h"
#include "compiler/driver/clang.h"
#include "compiler/driver/level.h"
#include "compiler/measure/measure.h"
#include "compiler/remarks/listener.h"
#include "compiler/types/source_accesses.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Target.h>

#include <fcntl.h>
#include <pthread.h>

static void initialize_all_targets(void) {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
    LLVMInitializeAllAsmParsers();
}

static void initialize_native_target(void) {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
    LLVMInitializeNativeAsmParser();
}

// With the other targets' passes registered too, each of a host's compiles would be slower.
void llvm_initialize(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_native_target);
}

static void dispose_message(char **message) {
    LLVMDisposeMessage(*message);
}
#define SCOPED_MESSAGE SCOPED(dispose_message)

// Without a handler LLVM prints, and exits on an error. `user` is where the first error goes.
static void keep_error(LLVMDiagnosticInfoRef diagnostic, void *user) {
    if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError)
        return;
    SCOPED_MESSAGE char *message = LLVMGetDiagInfoDescription(diagnostic);
    error_keep_first(user, error_new(LLSCOPE_ERROR_INPUT, "%s", message));
}

void ir_keep_errors(LLVMModuleRef module, llscope_error **first) {
    LLVMContextSetDiagnosticHandler(LLVMGetModuleContext(module), first ? keep_error : NULL,
                                    (void *)first);
}

void ir_dispose(LLVMModuleRef module) {
    if (module)
        LLVMContextDispose(LLVMGetModuleContext(module));
}

static llscope_error *verify(LLVMModuleRef module, const char *what) {
    SCOPED_MESSAGE char *message = NULL;
    if (LLVMVerifyModule(module, LLVMReturnStatusAction, &message))
        return error_new(LLSCOPE_ERROR_INPUT, "%s:\n%.2000s", what, message);
    return NULL;
}

static const char bitcode_hint[] =
    "\nIt is cut short, damaged, or from a newer LLVM than " LLSCOPE_LLVM_VERSION ".";

static const char old_text_hint[] =
    "\nLLVM upgrades the bitcode of older versions, but not their text. Give it as bitcode, from "
    "that version's llvm-as or `clang -c -emit-llvm`.";

static const char *hint_for(const char *message) {
    return strstr(message, "cannot read the bitcode") ? bitcode_hint
           : strstr(message, "no longer supported")   ? old_text_hint
                                                      : "";
}

llscope_error *ir_load(const char *name, const char *bytes, size_t size, LLVMModuleRef *module) {
    if (size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0))
        return error_new(LLSCOPE_ERROR_INPUT, "%s: it is in UTF-16; save it as UTF-8", name);
    const char *start = size >= 3 ? skip_byte_order_mark(bytes) : bytes;
    struct slice contents = {start, size - (size_t)(start - bytes)};
    LLVMContextRef context = LLVMContextCreate();
    llscope_error *error = NULL;
    LLVMContextSetDiagnosticHandler(context, keep_error, (void *)&error);
    SCOPED_MESSAGE char *message = NULL;
    LLVMModuleRef loaded = bridge_parse_ir(context, contents, name, &message);
    LLVMContextSetDiagnosticHandler(context, NULL, NULL);
    error = error_about(name, error);
    if (!loaded)
        error_keep_first(&error,
                         error_new(LLSCOPE_ERROR_INPUT, "%s%s", message, hint_for(message)));
    else if (!error)
        error = error_about(name, verify(loaded, "the IR is not valid"));
    if (error)
        LLVMContextDispose(context);
    else
        *module = loaded;
    return error;
}

// The value of the last option that starts with `prefix`, or "".
static const char *last_value(const llscope_compile_options *options, const char *prefix) {
    const char *value = "";
    for (size_t i = 0; i < options->clang_argument_count; i++)
        if (starts_with(options->clang_arguments[i], prefix))
            value = options->clang_arguments[i] + strlen(prefix);
    return value;
}

// As clang would set it up: the IR does not carry these choices.
static llscope_error *create_machine(LLVMModuleRef module, const llscope_compile_options *options,
                                     LLVMTargetMachineRef *machine) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, initialize_all_targets);
    SCOPED_MESSAGE char *native = LLVMGetDefaultTargetTriple();
    const char *own = *LLVMGetTarget(module) ? LLVMGetTarget(module) : native;
    SCOPED_MESSAGE char *triple =
        LLVMNormalizeTargetTriple(options->target ? options->target : own);
    LLVMTargetRef target = NULL;
    SCOPED_MESSAGE char *message = NULL;
    if (LLVMGetTargetFromTriple(triple, &target, &message))
        return error_new(LLSCOPE_ERROR_INPUT, "unknown target '%s': %s", triple, message);
    LLVMTargetRef written_for = NULL;
    SCOPED_MESSAGE char *ignored = NULL;
    if (*LLVMGetTarget(module) && !LLVMGetTargetFromTriple(own, &written_for, &ignored) &&
        written_for != target && !(starts_with(own, "thumb") && starts_with(triple, "arm")))
        return error_new(LLSCOPE_ERROR_INPUT, "the IR is for %s, not %s", own, triple);
    if (written_for) {
        target = written_for;
        LLVMDisposeMessage(triple);
        triple = LLVMNormalizeTargetTriple(own);
    }
    const struct target *known = target_of(triple);
    const char *cpu = last_value(options, known->cpu_option ? known->cpu_option : "-mcpu=");
    SCOPED_MESSAGE char *host = equal(cpu, "native") ? LLVMGetHostCPUName() : NULL;
    cpu = host ? host : *cpu || !known->default_cpu ? cpu : known->default_cpu;
    *machine = LLVMCreateTargetMachine(target, triple, cpu, "", codegen_level(options->level),
                                       strstr(triple, "linux") ? LLVMRelocPIC : LLVMRelocStatic,
                                       LLVMCodeModelDefault);
    bridge_use_init_array(*machine);
    LLVMSetTarget(module, triple);
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(*machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    // So that a JIT, whose default is this machine's processor, makes the same code.
    LLVMAttributeRef attribute = LLVMCreateStringAttribute(
        LLVMGetModuleContext(module), "target-cpu", 10, cpu, (unsigned)strlen(cpu));
    LLVMAttributeRef no_features =
        LLVMCreateStringAttribute(LLVMGetModuleContext(module), "target-features", 15, "", 0);
    const unsigned whole = (unsigned)LLVMAttributeFunctionIndex;
    FOR_FUNCTIONS (function, module) {
        if (!known->default_cpu || !ir_is_defined(function))
            continue;
        if (!LLVMGetStringAttributeAtIndex(function, whole, "target-cpu", 10))
            LLVMAddAttributeAtIndex(function, whole, attribute);
        if (!LLVMGetStringAttributeAtIndex(function, whole, "target-features", 15))
            LLVMAddAttributeAtIndex(function, whole, no_features);
    }
    return NULL;
}

typedef ARRAY(const char *) path_list;

static llscope_error *list_plugins(const llscope_compile_options *options, path_list *plugins) {
    for (size_t i = 0; i < options->clang_argument_count; i++)
        if (starts_with(options->clang_arguments[i], PASS_PLUGIN_OPTION))
            TRY(PUSH(*plugins, options->clang_arguments[i] + strlen(PASS_PLUGIN_OPTION)));
    return NULL;
}

static llscope_error *append_pipeline(const llscope_compile_options *options,
                                      struct text *pipeline) {
    if (options->pipeline)
        text_add(pipeline, options->pipeline);
    else
        text_printf(pipeline, "default<O%s>", options->level ? options->level : "2");
    return text_check(pipeline);
}

llscope_error *ir_spell_pipeline(const llscope_compile_options *options, const char *pass_class,
                                 struct text *pipeline, struct text *name) {
    SCOPED_TEXT struct text given = {0};
    SCOPED_ARRAY path_list plugins = {0};
    TRY(append_pipeline(options, &given));
    TRY(list_plugins(options, &plugins));
    SCOPED_MESSAGE char *spelled = NULL;
    SCOPED_MESSAGE char *found = NULL;
    TRY(error_from_llvm(
        bridge_spell_pipeline(&(struct bridge_pipeline){given.bytes, .plugins = plugins.items,
                                                        .plugin_count = plugins.count},
                              pass_class, &spelled, &found)));
    text_add(pipeline, spelled);
    text_add(name, found);
    return text_check(name->failed ? name : pipeline);
}

static llscope_error *optimize(LLVMModuleRef module, LLVMTargetMachineRef machine,
                               const llscope_compile_options *options,
                               struct measurement *measurement) {
    if (!options->pipeline && !options->level)
        return NULL;
    SCOPED_TEXT struct text pipeline = {0};
    TRY(append_pipeline(options, &pipeline));
    bool optimizes = options->pipeline || !equal(options->level, "0");
    FOR_FUNCTIONS (function, module)
        if (optimizes && ir_has_attribute(function, "optnone"))
            measurement->unit->header.flags |= UNIT_OPTNONE_SKIPPED;
    bool vectorize = !options->level || is_one_of(options->level, "2 3 s");
    SCOPED_ARRAY path_list plugins = {0};
    TRY(list_plugins(options, &plugins));
    llscope_listener *listener = NULL;
    if (options->remarks && !(measurement->unit->header.flags & UNIT_OPTIMIZED_ELSEWHERE))
        TRY(listener_begin(module, &listener));
    struct bridge_pipeline whole = {text_string(&pipeline), machine, LLVMCreatePassBuilderOptions(),
                                    plugins.items, plugins.count};
    LLVMPassBuilderOptionsSetLoopVectorization(whole.options, vectorize);
    LLVMPassBuilderOptionsSetSLPVectorization(whole.options, vectorize);
    LLVMErrorRef failure = bridge_run_passes(module, &whole, measure_optimizer(measurement));
    measure_optimizer_end(measurement);
    LLVMDisposePassBuilderOptions(whole.options);
    llscope_error *error = error_about("bad pipeline", error_from_llvm(failure));
    error_keep_first(&error, listener_end(listener, TO_CODE));
    TRY(error);
    return verify(module, "the pipeline left invalid IR");
}

static llscope_error *generate(LLVMModuleRef module, LLVMTargetMachineRef machine,
                               struct measurement *measurement) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMModuleRef copy = LLVMCloneModule(module);
    LLVMMemoryBufferRef object = NULL;
    SCOPED_MESSAGE char *message = NULL;
    measure_codegen(measurement, copy);
    bool failed =
        LLVMTargetMachineEmitToMemoryBuffer(machine, copy, LLVMObjectFile, &message, &object);
    measure_codegen_end(measurement, context);
    llscope_error *error = failed ? error_new(LLSCOPE_ERROR_INPUT, "%s", message) : NULL;
    if (!failed && measurement->frames)
        error = unit_keep_code(measurement->unit, (struct slice){LLVMGetBufferStart(object),
                                                                 LLVMGetBufferSize(object)});
    LLVMDisposeMemoryBuffer(object);
    LLVMDisposeModule(copy);
    return error;
}

static bool is_absolute(LLVMValueRef constant) {
    return LLVMIsAConstantExpr(constant) && LLVMGetConstOpcode(constant) == LLVMIntToPtr &&
           LLVMIsAConstantInt(LLVMGetOperand(constant, 0));
}

// Position-independent code cannot reach an absolute symbol, and LLVM crashes when it tries.
static void use_absolute_addresses(LLVMModuleRef module) {
    FOR_ALIASES (alias, module)
        if (is_absolute(LLVMAliasGetAliasee(alias)) && !ir_is_weak(alias))
            LLVMReplaceAllUsesWith(alias, LLVMAliasGetAliasee(alias));
}

llscope_error *ir_compile(LLVMModuleRef module, const llscope_compile_options *options,
                          uint32_t collect, uint32_t details, struct unit *unit) {
    LLVMTargetMachineRef machine = NULL;
    TRY(create_machine(module, options, &machine));
    ir_name_unnamed(module);
    use_absolute_addresses(module);
    if (collect & COLLECT_EXACT_FRAMES)
        ir_keep_exact_frames(module);
    llscope_error *error = NULL;
    ir_keep_errors(module, &error);
    SCOPED(measurement_free) struct measurement measurement;
    measurement_init(&measurement, unit, collect & LLSCOPE_COLLECT_FRAMES,
                     collect & LLSCOPE_COLLECT_PASSES);
    measurement.timer.details = details;
    measurement.tracker.request = changes_request(options);
    if (wants_wrappings(collect))
        ir_note_wrappings(module);
    if (collect & LLSCOPE_COLLECT_MEMORY)
        ir_note_accesses(module);
    llscope_error *failure = optimize(module, machine, options, &measurement);
    if (!failure && !error && (measurement.frames || measurement.passes))
        failure = generate(module, machine, &measurement);
    error_keep_first(&error, failure);
    ir_keep_errors(module, NULL);
    LLVMDisposeTargetMachine(machine);
    return error;
}

llscope_error *ir_run_pipeline(LLVMModuleRef module, const llscope_compile_options *options,
                               const char *pipeline) {
    llscope_compile_options plain = {
        sizeof plain, options->level,           pipeline,
        NULL,         options->clang_arguments, options->clang_argument_count};
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    return ir_compile(module, &plain, 0, 0, unit);
}

llscope_error *ir_write_object(LLVMModuleRef module, const llscope_compile_options *options,
                               struct bridge_codegen_observer observer, const char *path) {
    LLVMTargetMachineRef machine = NULL;
    TRY(create_machine(module, options, &machine));
    LLVMContextRef context = LLVMGetModuleContext(module);
    llscope_error *error = NULL;
    LLVMContextSetDiagnosticHandler(context, keep_error, (void *)&error);
    bridge_observe_codegen(context, observer);
    LLVMMemoryBufferRef object = NULL;
    SCOPED_MESSAGE char *message = NULL;
    if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
        error_keep_first(&error, error_new(LLSCOPE_ERROR_INPUT, "%s", message));
    bridge_stop_observing_codegen(context);
    LLVMContextSetDiagnosticHandler(context, NULL, NULL);
    LLVMDisposeTargetMachine(machine);
    SCOPED_DESCRIPTOR int file =
        error ? -1 : open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (!error &&
        (file < 0 || !file_write_all(file, LLVMGetBufferStart(object), LLVMGetBufferSize(object))))
        error = error_from_errno("cannot write %s", path);
    LLVMDisposeMemoryBuffer(object);
    return error;
}

llscope_error *ir_load_to_inspect(const char *name, const char *bytes, size_t size,
                                  LLVMModuleRef *module) {
    LLVMContextRef context = LLVMContextCreate();
    *module = bridge_read_own_bitcode(context, (struct slice){bytes, size});
    if (*module)
        return NULL;
    LLVMContextDispose(context);
    return error_new(LLSCOPE_ERROR_INPUT, "%s: cannot read clang's bitcode", name);
}
