#pragma once

#include <stdint.h>

// The first index below `count` at which the test holds, or `count`. It must hold from there on.
#define FIRST_WHERE(index, count, test)                                                            \
    __extension__({                                                                                \
        uint32_t low_ = 0;                                                                         \
        for (uint32_t high_ = (count); low_ < high_;) {                                            \
            uint32_t index = low_ + (high_ - low_) / 2;                                            \
            if (test)                                                                              \
                high_ = index;                                                                     \
            else                                                                                   \
                low_ = index + 1;                                                                  \
        }                                                                                          \
        low_;                                                                                      \
    })
