// Questions to a session's profile, in SQL.
#pragma once

#include "check.h"

#include "llscope/llscope.h"
#include "profile/figures.h"
#include "profile/profile.h"

// The first column of each row, with a space after it.
static inline void check_query(llscope_session *session, const char *sql, const char *expected) {
    llscope_profile *profile = NULL;
    OK(llscope_session_profile(session, &profile));
    SCOPED_TEXT struct text text = {0};
    DB_FOR (row, profile_figures(profile), sql)
        text_printf(&text, "%s ", db_column_text(row, 0));
    OK(db_take_error(&profile->db));
    llscope_profile_close(profile);
    assert_string_equal(text_string(&text), expected);
}
