#include "profile/pass_query.h"

#include "llscope/passes.h"
#include "profile/profile.h"

llscope_error *llscope_profile_compile_time(llscope_profile *profile, uint64_t *wall_ns) {
    REQUIRE(profile && wall_ns);
    int64_t sum = DB_NUMBER(&profile->db, "SELECT iif(count(*) AND count(*) = count(wall_ns),"
                                          " sum(wall_ns), -1) FROM " TIMED_MODULES);
    TRY(db_take_error(&profile->db));
    if (sum < 0)
        return error_new(LLSCOPE_ERROR_NOT_FOUND, "the profile lacks compile times");
    *wall_ns = (uint64_t)sum;
    return NULL;
}
