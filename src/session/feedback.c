// Hands the session's counts to a fresh copy of a module.
#include "session/session.h"

#include "compiler/driver/llvm_version.h"
#include "compiler/feedback/feedback.h"
#include "jit/tag.h"

static llscope_error *add_count(struct feedback *feedback, struct recording *recording,
                                const struct count *count) {
    const struct unit *unit = recording->units.items[count->unit];
    struct counter_use use = recording_use(recording, count->unit, count->counter);
    if (use.block)
        feedback_add_block(feedback, unit, use.block, count->value);
    if (!use.site || unit->sites.items[use.site].callee)
        return NULL;
    struct callee callee = places_callee(recording, (struct edge_meaning){unit, use.site},
                                         count->target, count->as_of);
    return feedback_add_target(feedback, unit, use.site, callee.symbol, count->value);
}

static llscope_error *add_counts(llscope_session *session, struct feedback *feedback) {
    struct recording *recording = NULL;
    TRY(reader_take_counts(session->reader, &recording));
    TRY(feedback_match(feedback, recording->units.items, recording->units.count));
    FOR_EACH (thread, recording->threads)
        FOR_EACH (count, (*thread)->counts)
            TRY(add_count(feedback, recording, count));
    return NULL;
}

static llscope_error *gather(llscope_session *session, struct feedback *feedback) {
    TRY(session_enter(session));
    llscope_error *error = add_counts(session, feedback);
    session_leave(session);
    return error;
}

llscope_error *llscope_session_apply_counts(llscope_session *session, LLVMModuleRef module,
                                            llscope_applied_counts *applied) {
    REQUIRE(session && module);
    TRY(llvm_check_module(module));
    REQUIRE(session->settings.collect & LLSCOPE_COLLECT_BLOCKS);
    REQUIRE(!applied || applied->size >= sizeof *applied);
    if (tag_module_has_mark(module))
        return error_new(LLSCOPE_ERROR_ARGUMENT,
                         "the module has probes; copy it before it is compiled");
    struct feedback *feedback = NULL;
    llscope_error *error = feedback_create(module, &feedback);
    error = error ? error : gather(session, feedback);
    error = error ? error : feedback_apply(feedback, applied);
    feedback_destroy(feedback);
    return error;
}
