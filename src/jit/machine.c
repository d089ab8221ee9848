#include "jit/machine.h"

#include "base/text.h"
#include "bridge/processors.h"
#include "compiler/driver/level.h"
#include "compiler/instrument/instrument.h"

#include <llvm-c/Core.h>

static llscope_error *check_choice(const char *what, const char *given, const char *choices) {
    if (!given || is_one_of(given, choices))
        return NULL;
    return error_new(LLSCOPE_ERROR_ARGUMENT, "unknown %s '%s'; the choices are: %s", what, given,
                     choices);
}

static LLVMRelocMode relocation_named(const char *name) {
    return !name ? LLVMRelocDefault : equal(name, "pic") ? LLVMRelocPIC : LLVMRelocStatic;
}

static LLVMCodeModel code_model_named(const char *name) {
    return !name                   ? LLVMCodeModelJITDefault
           : equal(name, "small")  ? LLVMCodeModelSmall
           : equal(name, "medium") ? LLVMCodeModelMedium
                                   : LLVMCodeModelLarge;
}

// An older LLVM lists features that have since been dropped.
static llscope_error *keep_known_features(LLVMTargetMachineRef generic, const char *features,
                                          struct text *known) {
    for (const char *at = features; *at; at += strspn(at, ",")) {
        size_t length = strcspn(at, ",");
        if (length && !strchr("+-", *at))
            return error_new(LLSCOPE_ERROR_ARGUMENT,
                             "the feature '%.*s' needs a + or a - before it", (int)length, at);
        if (length && bridge_knows_feature(generic, (struct slice){at + 1, length - 1}))
            text_printf(known, "%s%.*s", known->length ? "," : "", (int)length, at);
        at += length;
    }
    return text_check(known);
}

static llscope_error *check_processor(LLVMTargetRef target, const char *triple,
                                      const llscope_bitcode_options *options,
                                      struct text *features) {
    LLVMTargetMachineRef generic = LLVMCreateTargetMachine(
        target, triple, "", "", LLVMCodeGenLevelNone, LLVMRelocDefault, LLVMCodeModelDefault);
    llscope_error *error =
        options->cpu && *options->cpu && !bridge_knows_processor(generic, options->cpu)
            ? error_new(LLSCOPE_ERROR_UNSUPPORTED,
                        "LLVM " LLSCOPE_LLVM_VERSION " does not know the processor '%s'",
                        options->cpu)
            : keep_known_features(generic, options->features ? options->features : "", features);
    LLVMDisposeTargetMachine(generic);
    return error;
}

static llscope_error *find_target(LLVMModuleRef module, LLVMTargetRef *target) {
    if (!*LLVMGetTarget(module)) {
        char *native = LLVMGetDefaultTargetTriple();
        LLVMSetTarget(module, native);
        LLVMDisposeMessage(native);
    }
    TRY(instrument_check_runs_here(LLVMGetTarget(module)));
    char *message = NULL;
    llscope_error *error = LLVMGetTargetFromTriple(LLVMGetTarget(module), target, &message)
                               ? error_new(LLSCOPE_ERROR_INPUT, "%s", message)
                               : NULL;
    LLVMDisposeMessage(message);
    return error;
}

llscope_error *machine_create(LLVMModuleRef module, const llscope_bitcode_options *options,
                              LLVMTargetMachineRef *machine) {
    TRY(check_choice("level", options->level, "0 1 2 3"));
    TRY(check_choice("relocation", options->relocation, "static pic"));
    TRY(check_choice("code model", options->code_model, "small medium large"));
    LLVMTargetRef target = NULL;
    TRY(find_target(module, &target));
    SCOPED_TEXT struct text features = {0};
    TRY(check_processor(target, LLVMGetTarget(module), options, &features));
    *machine = LLVMCreateTargetMachine(
        target, LLVMGetTarget(module), options->cpu ? options->cpu : "", text_string(&features),
        codegen_level(options->level), relocation_named(options->relocation),
        code_model_named(options->code_model));
    // Emitting would set the layout, and the module's description needs it first.
    LLVMTargetDataRef layout = LLVMCreateTargetDataLayout(*machine);
    LLVMSetModuleDataLayout(module, layout);
    LLVMDisposeTargetData(layout);
    return NULL;
}
