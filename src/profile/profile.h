#pragma once

#include "llscope/profile.h"
#include "profile/backing.h"
#include "profile/db.h"

struct llscope_profile {
    struct db db;
    struct backing *backing; // NULL in memory, or in a file that has a name
    bool has_figures;
    bool upgraded; // from an older format
};

// An empty profile. It lies beside `destination` if that is given and possible, so that saving it
// there copies nothing. Otherwise it is in memory, or in a temporary file when it may be `large`.
llscope_error *profile_create(const char *destination, bool large, llscope_profile **profile);

// An error unless the file starts as a profile does, whatever the rest is like.
llscope_error *profile_check_kind(const char *path);

// Lets a profile of an older format be read as one of today's.
void profile_upgrade(struct db *db);

// The text of schema.sql and bounds.sql.
extern const char profile_schema[], profile_bounds_schema[];
