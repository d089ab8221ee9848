#!/bin/sh
# check.sh compare|record LIBRARY INCLUDE-FOLDER LLVM-BIN-FOLDER   compares the ABI with baseline.xml
#
# The library's own debug info has its private types and lacks the constants. So what abidiff reads
# is a stand-in, with a variable that has each exported function's type or each constant's size.
set -eu
here=$(dirname "$0")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

{
    for header in "$3"/llscope/*.h; do echo "#include \"llscope/${header##*/}\""; done
    "$4/llvm-nm" -D --defined-only "$2" | tr -c 'A-Za-z0-9_ \n' _ |
        sed -n 's/.* [TW] \(llscope_[a-z0-9_]*[a-z0-9]\)\(__.*\)/__typeof__(\1) *\1\2;/p'
    cat "$3"/llscope/*.h | grep -o 'LLSCOPE_[A-Z0-9_]* = ' | sed 's/\(.*\) = /char is_\1[\1 + 1];/'
} >"$scratch/abi.c"
(cd "$scratch" && "$4/clang" -gdwarf-4 -shared -fPIC -I "$3" -I "$("$4/llvm-config" --includedir)" abi.c -o abi.so)

if [ "$1" = record ]; then
    abidw --no-show-locs --no-corpus-path --no-comp-dir-path --no-elf-needed --type-id-style hash \
        --out-file "$here/baseline.xml" "$scratch/abi.so"
else
    abidiff --no-added-syms --suppressions "$here/growth.suppr" "$here/baseline.xml" "$scratch/abi.so"
fi
