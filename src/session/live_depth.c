// One function's depth, without building a profile.
#include "session/session.h"

#include <stdio.h>

static llscope_error *answer(struct reader *reader, struct live_function function,
                             llscope_depth *depth) {
    TRY(depths_find(&reader->depths, &reader->linkage, &reader->recording, function.tracked));
    const struct unit_depths *depths = function.tracked->depths;
    const struct function_depth *known = &depths->functions[function.row];
    if (!known->has_frame)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "the frame of %s is not known",
                         live_symbol(function));
    llscope_depth found = {depth->size,
                           known->frame_bytes,
                           known->gaps ? LLSCOPE_UNKNOWN_BYTES : known->known_bytes,
                           known->gaps,
                           known->is_assumed,
                           !!(function.tracked->unit->header.flags & UNIT_FRAMES_INSTRUMENTED)};
    // A long name gives way to what is said of it.
    const char *reason = depths->reasons + known->reason;
    size_t length = strlen(reason);
    if (length < sizeof found.reason)
        memcpy(found.reason, reason, length);
    else
        snprintf(found.reason, sizeof found.reason, "%.100s...%s", reason, reason + length - 120);
    memcpy(depth, &found, MIN_OF(depth->size, sizeof found));
    return NULL;
}

static llscope_error *find_at(struct reader *reader, uint64_t address,
                              struct live_function *function) {
    bool is_known = false;
    struct live_function found =
        linkage_target(&reader->linkage, &reader->recording, address, &is_known);
    if (!is_known)
        found = linkage_function_in(&reader->recording, reader_live_object(reader, 0, address),
                                    address);
    if (!found.tracked)
        return error_new(LLSCOPE_ERROR_NOT_FOUND,
                         "no function that llscope knows is loaded at 0x%lx", address);
    *function = found;
    return NULL;
}

static llscope_error *find_named(const struct reader *reader, const char *symbol,
                                 struct live_function *function) {
    if ((*function = linkage_definition(&reader->linkage, symbol)).tracked)
        return NULL;
    return linkage_named(&reader->linkage, symbol, ROLE_STRONG)
               ? error_new(LLSCOPE_ERROR_ARGUMENT,
                           "several loaded modules export '%s'; use its address", symbol)
               : error_new(LLSCOPE_ERROR_NOT_FOUND, "no loaded module exports '%s'", symbol);
}

static llscope_error *ask(llscope_session *session, const char *symbol, uint64_t address,
                          llscope_depth *depth) {
    TRY(session_enter(session));
    struct reader *reader = session->reader;
    struct live_function function = {0};
    llscope_error *error = error_copy(reader->error);
    if (!error)
        error =
            symbol ? find_named(reader, symbol, &function) : find_at(reader, address, &function);
    if (!error && function.tracked)
        error = answer(reader, function, depth);
    session_leave(session);
    return error;
}

llscope_error *llscope_session_depth(llscope_session *session, const char *symbol,
                                     llscope_depth *depth) {
    REQUIRE(session && symbol && depth && depth->size >= sizeof depth->size);
    REQUIRE(session->settings.collect & LLSCOPE_COLLECT_FRAMES);
    return ask(session, symbol, 0, depth);
}

llscope_error *llscope_session_depth_at(llscope_session *session, uint64_t address,
                                        llscope_depth *depth) {
    REQUIRE(session && depth && depth->size >= sizeof depth->size);
    REQUIRE(session->settings.collect & LLSCOPE_COLLECT_FRAMES);
    return ask(session, NULL, address, depth);
}

llscope_error *llscope_session_assume(llscope_session *session,
                                      const llscope_assumptions *assumptions) {
    REQUIRE(session && assumptions);
    TRY(session_enter(session));
    llscope_error *error = depths_assume(&session->reader->depths, assumptions);
    session_leave(session);
    return error;
}
