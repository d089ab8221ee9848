// Each figure is defined once, as an SQL view in figures/, with its rule for unknown. Whatever
// shows a figure reads that view. The views are temporary, so they are no part of the stored
// format.
#pragma once

#include "profile/profile.h"

// The profile's database, with the views in it. They are made at the first use, since a profile
// that is only written needs none.
struct db *profile_figures(llscope_profile *profile);

// Makes the views count the misses of a cache with this many lines, which is a power of two.
void figures_choose_cache(struct db *db, uint64_t lines);
// Narrows the views of memory to one function, until the next call of profile_figures. 0 is all.
void figures_choose_function(struct db *db, uint32_t function);
// Whether the figures of a type include the accesses that are charged to a type around it.
void figures_choose_nested(struct db *db, bool nested);

// SQLite works a view out anew wherever a query names it. This works one out now, with the choices
// as they are, and makes it read those rows until the next call of profile_figures. So it changes
// no answer, as long as no choice that it depends on is changed. No statement may be running.
void figures_keep(llscope_profile *profile, const char *figure);
// One of these must be used for a figure that a join looks rows up in. SQLite would index a view
// for that, but may well scan a table for each row. In the first, the first column is a unique id.
void figures_keep_by_id(llscope_profile *profile, const char *figure);
void figures_keep_indexed(llscope_profile *profile, const char *figure, const char *columns);

// Whether the profile has the results of all of these collectors.
bool figures_have(struct db *db, uint32_t flags);
// Whether sums of any of these collectors' results are only lower bounds.
bool figures_are_partial(struct db *db, uint32_t flags);

// Whether this row of `functions` is the user's own code and not a library's: it is not prebuilt,
// is a JIT's, or nothing has IR and the user gave its file.
#define IS_OWN(row)                                                                                \
    " (" row ".prebuilt_in ISNULL OR " row ".jit IS 1 OR NOT (" row ".system IS 1"                 \
    " OR EXISTS (SELECT 1 FROM functions WHERE module))) "
