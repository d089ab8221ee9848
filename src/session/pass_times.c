// Pass times on their way out of a session, and into one.
#include "session/session.h"

#include "compiler/measure/pass_times.h"

llscope_error *llscope_session_on_pass_times(llscope_session *session,
                                             llscope_pass_times_callback callback, void *user) {
    REQUIRE(session && (session->settings.collect & LLSCOPE_COLLECT_PASSES));
    session->settings.on_pass_times = callback;
    session->settings.on_pass_times_user = user;
    return NULL;
}

llscope_error *llscope_session_set_pass_details(llscope_session *session, uint32_t details) {
    REQUIRE(session && (session->settings.collect & LLSCOPE_COLLECT_PASSES));
    TRY(pass_details_check(details));
    session->settings.pass_details = details;
    return NULL;
}

llscope_error *llscope_session_add_pass_times(llscope_session *session,
                                              const llscope_pass_times *times) {
    REQUIRE(session && (session->settings.collect & LLSCOPE_COLLECT_PASSES));
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    SCOPED(pass_timer_free) struct pass_timer timer = {unit, LLSCOPE_PASSES_TIMELINE};
    TRY(pass_times_add(&timer, times));
    return jit_add_plain_unit(&session->jit, &unit);
}
