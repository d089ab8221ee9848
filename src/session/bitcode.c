// The public functions of bitcode.h. They do what a custom ORC stack would, with llscope's own
// LLVM.
#include "session/session.h"

#include "compiler/driver/ir_file.h"
#include "jit/anchors.h"
#include "jit/machine.h"

struct code {
    llscope_code shown;
    llscope_session *session;
    LLVMMemoryBufferRef tagged;      // llscope's copy of the object
    struct anchored_object anchored; // the host's
};

void llscope_code_destroy(llscope_code *shown) {
    struct code *code = (struct code *)shown;
    if (!code)
        return;
    LLVMDisposeMemoryBuffer(code->tagged);
    anchored_object_free(&code->anchored);
    free(code);
}

static struct slice bytes_of(LLVMMemoryBufferRef buffer) {
    return buffer ? (struct slice){LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)}
                  : (struct slice){0};
}

static llscope_error *emit(struct code *code, LLVMModuleRef module, LLVMTargetMachineRef machine) {
    llscope_error *error = NULL;
    ir_keep_errors(module, &error);
    llscope_compilation *compilation = NULL;
    error_keep_first(&error, llscope_compilation_begin(code->session, module, &compilation));
    LLVMMemoryBufferRef object = NULL;
    char *message = NULL;
    if (!error &&
        LLVMTargetMachineEmitToMemoryBuffer(machine, module, LLVMObjectFile, &message, &object))
        error_keep_first(&error, error_new(LLSCOPE_ERROR_INPUT, "%s", message));
    LLVMDisposeMessage(message);
    struct slice bytes = bytes_of(object);
    uint64_t number = code->session->settings.id + ++code->session->jit.compilations;
    if (!error)
        error = anchors_add(bytes, number, &code->anchored);
    if (compilation)
        error_keep_first(&error, llscope_compilation_end(compilation, error ? NULL : bytes.bytes,
                                                         bytes.length, &code->tagged));
    LLVMDisposeMemoryBuffer(object);
    ir_keep_errors(module, NULL);
    return error;
}

static llscope_error *generate(struct code *code, struct slice bitcode,
                               const llscope_bitcode_options *options) {
    const char *name = options->name ? options->name : "bitcode";
    LLVMModuleRef module = NULL;
    TRY(ir_load(name, bitcode.bytes, bitcode.length, &module));
    LLVMTargetMachineRef machine = NULL;
    llscope_error *error = machine_create(module, options, &machine);
    if (!error)
        error = emit(code, module, machine);
    LLVMDisposeTargetMachine(machine);
    ir_dispose(module);
    return error_about(name, error);
}

llscope_error *llscope_code_generate(llscope_session *session, const void *bitcode, size_t size,
                                     const llscope_bitcode_options *given, llscope_code **code) {
    REQUIRE(session && bitcode && code);
    llscope_bitcode_options options;
    TRY(options_read(given, &options, sizeof options));
    struct code *made = malloc(sizeof *made);
    if (!made)
        return error_no_memory();
    *made = (struct code){.session = session};
    llscope_error *error = generate(made, (struct slice){bitcode, size}, &options);
    if (error) {
        llscope_code_destroy(&made->shown);
        return error;
    }
    const struct anchored_object *object = &made->anchored;
    made->shown = (llscope_code){sizeof made->shown, object->bytes.bytes, object->bytes.length,
                                 object->names.items, object->names.count};
    *code = &made->shown;
    return NULL;
}

struct anchor_addresses {
    const index_array *sections;
    const uint64_t *addresses;
};

static uint64_t section_address(void *user, uint32_t index, const char *name) {
    (void)name;
    const struct anchor_addresses *anchors = user;
    for (uint32_t i = 0; i < anchors->sections->count; i++)
        if (anchors->sections->items[i] == index)
            return anchors->addresses[i];
    return 0;
}

llscope_error *llscope_code_loaded(const llscope_code *shown, const uint64_t *addresses,
                                   uint64_t key) {
    REQUIRE(shown && addresses && key);
    for (size_t i = 0; i < shown->anchor_count; i++)
        if (!addresses[i])
            return error_new(LLSCOPE_ERROR_ARGUMENT,
                             "the object is not loaded: its anchor %s has no address",
                             shown->anchors[i]);
    const struct code *code = (const struct code *)shown;
    struct slice object = bytes_of(code->tagged);
    return llscope_object_loaded(code->session, object.bytes, object.length, section_address,
                                 &(struct anchor_addresses){&code->anchored.sections, addresses},
                                 key);
}
