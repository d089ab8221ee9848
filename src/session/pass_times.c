// Pass times on their way out of a session, and into one.
#include "session/session.h"

#include "compiler/measure/pass_times.h"

llscope_error *llscope_session_on_pass_times(llscope_session *session,
                                             llscope_pass_times_callback callback, void *user) {
    REQUIRE(session && (session->collect & LLSCOPE_COLLECT_PASSES));
    session->on_pass_times = callback;
    session->on_pass_times_user = user;
    return NULL;
}

llscope_error *llscope_session_set_pass_details(llscope_session *session, uint32_t details) {
    REQUIRE(session && (session->collect & LLSCOPE_COLLECT_PASSES));
    TRY(pass_details_check(details));
    session->pass_details = details;
    return NULL;
}

llscope_error *session_offer_pass_times(const llscope_session *session, const struct unit *unit) {
    if (!session->on_pass_times)
        return NULL;
    llscope_pass_times *times = NULL;
    TRY(pass_times_from_unit(unit, &times));
    session->on_pass_times(session->on_pass_times_user, times);
    llscope_pass_times_destroy(times);
    return NULL;
}

llscope_error *llscope_session_add_pass_times(llscope_session *session,
                                              const llscope_pass_times *times) {
    REQUIRE(session && (session->collect & LLSCOPE_COLLECT_PASSES));
    SCOPED_UNIT struct unit *unit = NULL;
    TRY(unit_create(&unit));
    SCOPED(pass_timer_free) struct pass_timer timer = {unit, LLSCOPE_PASSES_TIMELINE};
    TRY(pass_times_add(&timer, times));
    TRY(session_number_unit(session, unit));
    return session_give_unit(session, &unit);
}
