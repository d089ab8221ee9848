// Checks of what a session says.
#pragma once

#include "jits.h"

#include "profile/profile.h"

// The first column of each row, with a space after it.
static inline void check_query(llscope_session *session, const char *sql, const char *expected) {
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    SCOPED_TEXT struct text text = {0};
    DB_FOR (row, &profile->db, sql)
        text_printf(&text, "%s ", db_column_text(row, 0));
    OK(db_take_error(&profile->db));
    llscope_profile_close(profile);
    assert_string_equal(text_string(&text), expected);
}

#define CALLS_BY_NAME                                                                              \
    "SELECT name || ':' || sum(count) FROM call_counts JOIN functions ON id = callee"              \
    " GROUP BY id ORDER BY name"
