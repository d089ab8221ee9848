// What the unit tests share.
#pragma once

#include "base/error.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// cmocka 2 deprecates what cmocka 1 has no other way to say, and takes a name that tests use.
#define CMOCKA_DISABLE_DEPRECTATION_WARNINGS // as cmocka spells it
#include <cmocka.h>
#undef stop

#define TEST(name) static void name(void **unused __attribute__((unused)))

// An argument picks tests by a pattern, such as `removed_*`.
#define RUN_TESTS(...)                                                                             \
    int main(int count, char **words) {                                                            \
        cmocka_set_test_filter(count > 1 ? words[1] : NULL);                                       \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

// cmocka's own assertions jump out without saying so, which misleads the static analyser.
#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s", #condition);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define OK(expression)                                                                             \
    do {                                                                                           \
        llscope_error *failure_ = (expression);                                                    \
        if (failure_) {                                                                            \
            fail_msg("%s: %s", #expression, llscope_error_message(failure_));                      \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

// In the form that scripts/run_tests.py lists.
#define SKIP(reason)                                                                               \
    do {                                                                                           \
        printf("SKIPPED %s: %s\n", __func__, reason);                                              \
        skip();                                                                                    \
    } while (0)

static inline void fails_with(llscope_error *error, llscope_error_code code) {
    assert_int_equal(llscope_error_get_code(error), code);
    llscope_error_destroy(error);
}

// A seeded number below `limit`, by SplitMix64.
static inline uint32_t pick(uint64_t *seed, uint64_t limit) {
    uint64_t mixed = *seed += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111eb;
    return (uint32_t)((mixed ^ mixed >> 31) % limit);
}
