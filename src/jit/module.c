// Makes a module part of a session.
#include "session/session.h"

#include "compiler/instrument/instrument.h"
#include "jit/expose.h"
#include "runtime/recorder.h"

#include <llvm-c/DebugInfo.h>

#include <unistd.h>

static const char unit_mark[] = "llscope.unit";

uint32_t module_unit_number(LLVMModuleRef module) {
    if (LLVMGetNamedMetadataNumOperands(module, unit_mark) != 1)
        return 0;
    LLVMValueRef node = NULL;
    LLVMValueRef number = NULL;
    LLVMGetNamedMetadataOperands(module, unit_mark, &node);
    if (LLVMGetMDNodeNumOperands(node) == 1)
        LLVMGetMDNodeOperands(node, &number);
    return LLVMIsAConstantInt(number) ? (uint32_t)LLVMConstIntGetZExtValue(number) : 0;
}

static void mark_prepared(LLVMModuleRef module, uint32_t number) {
    LLVMContextRef context = LLVMGetModuleContext(module);
    LLVMMetadataRef value =
        LLVMValueAsMetadata(LLVMConstInt(LLVMInt32TypeInContext(context), number, false));
    LLVMAddNamedMetadataOperand(
        module, unit_mark, LLVMMetadataAsValue(context, LLVMMDNodeInContext2(context, &value, 1)));
}

static void leave_room_for_perf(LLVMModuleRef module) {
    FOR_FUNCTIONS (function, module)
        if (ir_is_defined(function))
            LLVMAddTargetDependentFunctionAttr(function, "patchable-function-prefix",
                                               PERF_GAP_BYTES);
}

static llscope_error *number_unit(llscope_session *session, struct unit *unit, uint32_t probes) {
    struct numbering *numbering = &session->reader->numbering;
    if (!numbering_reuses(numbering) || getpid() != session->reader_pid)
        return numbering_assign(&(struct numbering){session->view.arena}, unit, probes);
    session_lock(session);
    llscope_error *error = numbering_assign(numbering, unit, probes);
    session_unlock(session);
    return error;
}

llscope_error *session_number_unit(llscope_session *session, struct unit *unit) {
    return number_unit(session, unit, 0);
}

static llscope_error *add_recording(llscope_session *session, struct description *description) {
    struct instrument_options options = {
        .calls = session->collect & LLSCOPE_COLLECT_CALLS,
        .blocks = session->collect & LLSCOPE_COLLECT_BLOCKS,
        .memory = session->collect & LLSCOPE_COLLECT_MEMORY,
        .trace_calls = session->collect & COLLECT_CALL_TRACE,
        .allocators = &session->reader->recording.allocators,
        .thread_offset = recorder_thread_offset(),
    };
    TRY(instrument_plan(description, &options));
    TRY(number_unit(session, description->unit, session->collect));
    return instrument_module(description, &options);
}

llscope_error *session_prepare_module(llscope_session *session, LLVMModuleRef module,
                                      struct unit *unit, bool to_run) {
    uint32_t collect = session->collect;
    if (to_run)
        TRY(instrument_check_target(LLVMGetTarget(module)));
    unsigned flags =
        (collect & COLLECT_COUNTED ? DESCRIBE_SITE_TEXT : 0U) |
        (session_keeps_text(session) ? DESCRIBE_TEXT : 0U) |
        (collect & LLSCOPE_COLLECT_MEMORY ? DESCRIBE_ACCESSES : 0U) |
        (collect & (LLSCOPE_COLLECT_FRAMES | LLSCOPE_COLLECT_CALLS) ? DESCRIBE_FLOW : 0U);
    SCOPED(description_free) struct description description = {0};
    TRY(describe_module(&description, module, unit, flags));
    if (!to_run)
        return session_number_unit(session, unit);
    instrument_name_addresses(
        module, collect & LLSCOPE_COLLECT_MEMORY,
        collect & (LLSCOPE_COLLECT_BACKTRACES | LLSCOPE_COLLECT_MEMORY | LLSCOPE_COLLECT_SAMPLES));
    if (session->expose & LLSCOPE_EXPOSE_PERF)
        leave_room_for_perf(module);
    TRY(collect & COLLECT_COUNTED ? add_recording(session, &description)
                                  : session_number_unit(session, unit));
    mark_prepared(module, unit->header.number);
    return NULL;
}

llscope_error *session_publish_unit(llscope_session *session, const struct unit *unit) {
    SCOPED_TEXT struct text bytes = {0};
    TRY(unit_serialize(unit, &bytes));
    struct record *record = arena_new_record(session->view.arena, RECORD_UNIT, bytes.length);
    if (!record)
        return error_no_memory();
    memcpy(record->bytes, bytes.bytes, bytes.length);
    arena_publish(session->view.arena, record);
    return NULL;
}

llscope_error *session_give_unit(llscope_session *session, struct unit **unit) {
    if (getpid() != session->reader_pid)
        return session_publish_unit(session, *unit);
    TRY(unit_check(*unit));
    TRY(session_enter(session));
    llscope_error *error = reader_add_unit(session->reader, unit);
    session_leave(session);
    return error;
}
