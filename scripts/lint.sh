#!/bin/sh
# lint.sh BUILD-FOLDER [COMMIT]   checks the format of all code, and runs the linters and the type checker
# clang-tidy is slow, so it sees only what has changed since the commit, if one is given.
set -eu
build=$1
since=${2:-none}

git ls-files -z '*.c' '*.h' '*.cpp' '*.hpp' | xargs -0 clang-format-22 --dry-run --Werror
git ls-files -z '*.py' | xargs -0 /usr/bin/python3 -m flake8
/usr/bin/python3 -m mypy --strict --cache-dir "$build/mypy" bench scripts examples/hosts/host.py
/usr/bin/python3 -m mypy --strict --cache-dir "$build/mypy" --config-file python/pyproject.toml python/llscope
git ls-files -z '*.sh' '*.bash' .ci/run | xargs -0 shellcheck
scripts/node_modules.sh all
(cd web && npm run --silent lint)

# Through a file, so that a failure to choose is not taken for an empty choice.
choose() {
    git ls-files -z "$@" | xargs -0 /usr/bin/python3 -B scripts/changed_sources.py "$build" "$since" >>"$chosen"
}
chosen=$build/files_to_lint

# The slow C++ files go first.
: >"$chosen"
choose 'src/*.cpp'
choose 'src/*.c' 'tests/*.c' ':!tests/fixtures' ':!tests/programs/firmware' \
    ':!src/arch/aarch64/stubs.c' ':!src/arch/aarch64/[bjr]*' \
    ':!tests/programs/one_instruction.c' ':!tests/programs/arm_stepper.c'
xargs -0 -r -n 1 -P "$(nproc)" clang-tidy-22 --quiet -p "$build" <"$chosen"

# Examples and workloads are not part of the build.
: >"$chosen"
choose 'examples/*.c' 'bench/*.c' 'bench/*.cpp' 'tests/*.cpp' ':!tests/fixtures'
xargs -0 -r -I FILE -P "$(nproc)" clang-tidy-22 --quiet FILE -- -I include \
    -idirafter /usr/include/leveldb/helpers \
    -isystem "$(llvm-config-22 --includedir)" -idirafter "$(gcc -print-file-name=include)" <"$chosen"

# Only a build for AArch64 has these.
scripts/aarch64.sh unpack "$build-aarch64" "$build"
git ls-files -z src/arch/aarch64/stubs.c 'src/arch/aarch64/[bjr]*.c' |
    xargs -0 -I FILE -P "$(nproc)" clang-tidy-22 --quiet FILE -- --target=aarch64-linux-gnu -fsigned-char \
        --sysroot="$build-aarch64/root" -D_GNU_SOURCE -I include -I src -I src/arch/aarch64 \
        -isystem "$(llvm-config-22 --includedir)"

# These run on other processors, with memory at fixed addresses.
tidy_for() {
    clang-tidy-22 --quiet --checks=-clang-analyzer-core.FixedAddressDereference "tests/programs/$2" -- \
        --target="$1" -ffreestanding
}
tidy_for thumbv7m-none-eabi firmware/scheduler.c
tidy_for armv7a-linux-gnueabi arm_stepper.c
tidy_for aarch64-linux-gnu one_instruction.c
