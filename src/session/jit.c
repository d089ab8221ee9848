// What happens as an attached JIT compiles and links.
#include "session/session.h"

#include "bridge/orc.h"
#include "compile/measure.h"
#include "runtime/hooks.h"
#include "runtime/recorder.h"
#include "runtime/unwind.h"

#include <errno.h>
#include <unistd.h>

struct compilation {
    struct measurement measurement; // first, so that its callback finds the rest
    llscope_session *session;
    LLVMContextRef context;
    uint32_t unit_number;
    llscope_error *refusal;
};

static LLVMErrorRef to_llvm(llscope_error *error) {
    if (!error)
        return NULL;
    error = error_about("llscope", error);
    LLVMErrorRef converted = LLVMCreateStringError(llscope_error_message(error));
    llscope_error_destroy(error);
    return converted;
}

static void offer_frame(struct measurement *measurement, uint32_t row) {
    struct compilation *compilation = (struct compilation *)measurement;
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

static llscope_error *start_measuring(struct compilation *compilation, LLVMModuleRef module) {
    llscope_session *session = compilation->session;
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    size_t length = 0;
    const char *name = LLVMGetModuleIdentifier(module, &length);
    unit->header.name = names_add(&unit->names, name, length);
    unit->header.flags = session->collect & COLLECT_RECORDING ? UNIT_FRAMES_INSTRUMENTED : 0;
    TRY(session_prepare_module(session, module, unit, true));
    compilation->unit_number = unit->header.number;
    measurement_init(&compilation->measurement, unit, session->collect & LLSCOPE_COLLECT_FRAMES,
                     session->collect & LLSCOPE_COLLECT_PASSES);
    unit = NULL;
    compilation->measurement.on_frame = session->on_frame ? offer_frame : NULL;
    measure_codegen(&compilation->measurement, module);
    return NULL;
}

static LLVMErrorRef on_compiling(void *user, LLVMModuleRef module, void **state) {
    struct compilation *compilation = calloc(1, sizeof *compilation);
    if (!compilation)
        return to_llvm(error_no_memory());
    compilation->session = user;
    compilation->context = LLVMGetModuleContext(module);
    compilation->unit_number = module_unit_number(module);
    llscope_error *error = compilation->unit_number ? NULL : start_measuring(compilation, module);
    if (error)
        free(compilation);
    else
        *state = compilation;
    return to_llvm(error);
}

static LLVMErrorRef on_compiled(void *user, void *state, const char *object) {
    llscope_session *session = user;
    SCOPED_FREE struct compilation *compilation = state;
    SCOPED_UNIT struct unit *unit = compilation->measurement.unit;
    llscope_error *error = compilation->refusal;
    if (unit) {
        measure_codegen_end(&compilation->measurement, compilation->context);
        measurement_free(&compilation->measurement);
        if (object && !error)
            error = session_publish_unit(session, unit);
    }
    if (object && !error) {
        pthread_mutex_lock(&session->objects_lock);
        error = map_put(&session->object_units, KEY(object), compilation->unit_number);
        pthread_mutex_unlock(&session->objects_lock);
    }
    return to_llvm(error);
}

static uint64_t replaced(const struct hook *hooks, uint64_t address) {
    for (; hooks->name; hooks++)
        if (KEY(hooks->real) == address)
            return KEY(hooks->replacement);
    return address;
}

static uint64_t on_redirect(void *user, uint64_t address) {
    const llscope_session *session = user;
    if (session->collect & LLSCOPE_COLLECT_MEMORY)
        address = replaced(heap_hooks, address);
    return replaced(process_hooks, address);
}

static llscope_error *publish_object(uint32_t unit, const struct bridge_linked_object *object) {
    struct object_record header = {unit, (uint32_t)object->symbol_count, 0, object->bytes.length};
    for (size_t i = 0; i < object->symbol_count; i++)
        header.names_size += object->symbols[i].name.length + 1;
    size_t table_size = object->symbol_count * sizeof(struct symbol_record);
    struct record *record = recorder_new_record(
        RECORD_OBJECT, sizeof header + table_size + header.names_size + header.object_size);
    if (!record)
        return error_no_memory();
    *(struct object_record *)record->bytes = header;
    struct symbol_record *table = (struct symbol_record *)(record->bytes + sizeof header);
    char *names = (char *)table + table_size;
    size_t at = 0;
    for (size_t i = 0; i < object->symbol_count; i++) {
        const struct bridge_linked_symbol *symbol = &object->symbols[i];
        table[i] = (struct symbol_record){symbol->address, symbol->size, (uint32_t)at, symbol->code,
                                          symbol->external};
        memcpy(names + at, symbol->name.bytes, symbol->name.length);
        at += symbol->name.length + 1;
    }
    if (object->bytes.length)
        memcpy(names + at, object->bytes.bytes, object->bytes.length);
    arena_publish(recorder_arena, record);
    return NULL;
}

static LLVMErrorRef on_linked(void *user, const struct bridge_linked_object *object,
                              uintptr_t key) {
    llscope_session *session = user;
    pthread_mutex_lock(&session->objects_lock);
    uint32_t unit = (uint32_t)map_remove(&session->object_units, KEY(object->bytes.bytes));
    pthread_mutex_unlock(&session->objects_lock);
    if (!unwind_add_code((const void *)object->eh_frame, object->eh_frame_size, key))
        return to_llvm(error_no_memory());
    return to_llvm(publish_object(unit, object));
}

static void on_moved(void *user, uintptr_t key, uintptr_t new_key) {
    (void)user;
    unwind_move_code(key, new_key);
}

llscope_error *llscope_attach_lljit(llscope_session *session, LLVMOrcLLJITRef jit) {
    REQUIRE(session && jit);
    errno = recorder_start(session->view.arena);
    if (errno == EBUSY)
        return error_new(LLSCOPE_ERROR_UNSUPPORTED,
                         "another session of this process has attached JITs");
    if (errno)
        return error_from_errno("cannot record in this process");
    if (getpid() == session->reader_pid)
        session_start_watching(session);
    if (session->collect & COLLECT_RECORDING)
        TRY(session_start_reader(session));
    // A child that has compiled files and now attaches a JIT is about to run them.
    if (getpid() != session->reader_pid && session->view.arena->units) {
        session->view.arena->code_is_final = true;
        arena_ring(session->view.arena);
    }
    struct bridge_jit_observer observer = {session,     on_compiling, on_compiled,
                                           on_redirect, on_linked,    on_moved};
    if (!bridge_observe_jit(jit, observer))
        return error_new(LLSCOPE_ERROR_UNSUPPORTED, "the JIT does not link with JITLink");
    return NULL;
}

llscope_error *llscope_session_on_frame(llscope_session *session, llscope_frame_callback callback,
                                        void *user) {
    REQUIRE(session && (session->collect & LLSCOPE_COLLECT_FRAMES));
    session->on_frame = callback;
    session->on_frame_user = user;
    return NULL;
}
