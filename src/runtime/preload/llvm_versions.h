// The symbol versions that a shared LLVM may have, each as a C name and as it is spelled. From 18
// on, a release ends in .1 and a snapshot in .0. The build declares these to the linker.
#pragma once

// clang-format off
#define FOR_LLVM_VERSIONS(EACH, ...) \
    EACH(LLVM_11, LLVM_11, __VA_ARGS__) \
    EACH(LLVM_12, LLVM_12, __VA_ARGS__) \
    EACH(LLVM_13, LLVM_13, __VA_ARGS__) \
    EACH(LLVM_14, LLVM_14, __VA_ARGS__) \
    EACH(LLVM_15, LLVM_15, __VA_ARGS__) \
    EACH(LLVM_16, LLVM_16, __VA_ARGS__) \
    EACH(LLVM_17, LLVM_17, __VA_ARGS__) \
    EACH(LLVM_18_1, LLVM_18.1, __VA_ARGS__) \
    EACH(LLVM_19_1, LLVM_19.1, __VA_ARGS__) \
    EACH(LLVM_20_1, LLVM_20.1, __VA_ARGS__) \
    EACH(LLVM_21_1, LLVM_21.1, __VA_ARGS__) \
    EACH(LLVM_22_1, LLVM_22.1, __VA_ARGS__) \
    EACH(LLVM_23_1, LLVM_23.1, __VA_ARGS__) \
    EACH(LLVM_24_1, LLVM_24.1, __VA_ARGS__) \
    EACH(LLVM_25_1, LLVM_25.1, __VA_ARGS__) \
    EACH(LLVM_26_1, LLVM_26.1, __VA_ARGS__) \
    EACH(LLVM_27_1, LLVM_27.1, __VA_ARGS__) \
    EACH(LLVM_28_1, LLVM_28.1, __VA_ARGS__) \
    EACH(LLVM_23_0, LLVM_23.0, __VA_ARGS__) \
    EACH(LLVM_24_0, LLVM_24.0, __VA_ARGS__) \
    EACH(LLVM_25_0, LLVM_25.0, __VA_ARGS__) \
    EACH(LLVM_26_0, LLVM_26.0, __VA_ARGS__) \
    EACH(LLVM_27_0, LLVM_27.0, __VA_ARGS__) \
    EACH(LLVM_28_0, LLVM_28.0, __VA_ARGS__) \
    EACH(JL_LLVM_15_0, JL_LLVM_15.0, __VA_ARGS__) \
    EACH(JL_LLVM_16_0, JL_LLVM_16.0, __VA_ARGS__) \
    EACH(JL_LLVM_18_1, JL_LLVM_18.1, __VA_ARGS__) \
    EACH(JL_LLVM_20_1, JL_LLVM_20.1, __VA_ARGS__) \
    EACH(JL_LLVM_21_1, JL_LLVM_21.1, __VA_ARGS__) \
    EACH(JL_LLVM_22_1, JL_LLVM_22.1, __VA_ARGS__)
// clang-format on
