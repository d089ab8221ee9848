#pragma once

#include "llscope/profile.h"
#include "profile/backing.h"
#include "profile/db.h"

struct llscope_profile {
    struct db db;
    struct backing *backing; // NULL in a file that has no checksums
    bool has_figures;
    bool upgraded; // from an older format
};

// An empty profile. It lies beside `destination` if that is given and possible, so that saving it
// there copies nothing. Otherwise it is in memory, or in a temporary file when it may be `large`.
llscope_error *profile_create(const char *destination, bool large, llscope_profile **profile);

// Puts what it has so far on the disk, so that saving has little to wait for.
void profile_flush(llscope_profile *profile);

// An error unless the file starts as a profile does, whatever the rest is like.
llscope_error *profile_check_kind(const char *path);

// In the formats before sites shared their lists of targets, each is taken to have its own.
enum { FORMAT_WITH_TARGET_LISTS = 9, FORMAT_WITH_REMARKS = 10 };
#define OLD_TARGET_LIST "site"
#define OLD_TARGET_LISTS(schema)                                                                   \
    "SELECT site AS target_list, function FROM " schema ".possible_targets"

// Lets a profile of an older format be read as one of today's.
void profile_upgrade(struct db *db);

// The text of schema.sql with stand_ins.sql, and that of bounds.sql.
extern const char profile_schema[], profile_bounds_schema[];
