#!/bin/sh
# llvm_configs.sh LLVM...   prints the LLVMs as a list for CMake; each is a major version or an llvm-config
# A version that is not installed comes from conda-forge, if there is a micromamba to fetch it.
set -eu

is_installed() {
    command -v "llvm-config-$1" >/dev/null || llvm-config --version 2>/dev/null | grep -q "^$1\."
}

list=
for llvm in "$@"; do
    case $llvm in
    */*) llvm=$(realpath -sm "$llvm") ;;
    1[89] | [2-9][0-9])
        if ! is_installed "$llvm" && command -v micromamba >/dev/null &&
            prefix=$("$(dirname "$0")/conda.sh" "llvm-$llvm"); then
            llvm=$prefix/bin/llvm-config
        fi
        ;;
    esac
    list="$list${list:+;}$llvm"
done
echo "$list"
