#pragma once

#include "llscope/profile.h"
#include "profile/db.h"

struct llscope_profile {
    struct db db;
};

// An empty profile in memory.
llscope_error *profile_create(llscope_profile **profile);

// The text of schema.sql and bounds.sql.
extern const char profile_schema[], profile_bounds_schema[];
