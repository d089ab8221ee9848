// The library's questions about compile time.
#include "llscope/passes.h"
#include "profile/figures.h"

llscope_error *llscope_profile_compile_time(llscope_profile *profile, uint64_t *wall_ns) {
    REQUIRE(profile && wall_ns);
    struct db *db = profile_figures(profile);
    int64_t sum =
        DB_NUMBER(db, "SELECT iif(wall_ns ISNULL OR partial, -1, wall_ns) FROM compile_totals");
    TRY(db_take_error(db));
    if (sum < 0)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "the profile lacks compile times");
    *wall_ns = (uint64_t)sum;
    return NULL;
}
