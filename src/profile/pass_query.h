// SQL about compile time that the library and the views share.
#pragma once

// Each module with its times. `wall_ns` is NULL for one that was not timed.
#define TIMED_MODULES                                                                              \
    "(SELECT m.id, m.name, optimize_ns, codegen_ns, coalesce(host_ns, 0) AS host_ns,"              \
    " optimize_ns + codegen_ns + coalesce(host_ns, 0) AS wall_ns,"                                 \
    " coalesce(repeats, 1) AS repeats, spread_ns, waited_ns"                                       \
    " FROM modules m LEFT JOIN pass_modules ON module = m.id)"
