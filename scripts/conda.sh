#!/bin/sh
# conda.sh NAME     prints the prefix of a conda-forge environment, which it makes the first time
# conda.sh active   prints that of the active environment, and fails unless it has an LLVM to build with
# The environments are large, so all checkouts share them, in the user's cache folder.
set -eu

name=${1:-}
case $name in
active)
    [ -n "${CONDA_PREFIX:-}" ] && [ -x "$CONDA_PREFIX/bin/llvm-config" ] && echo "$CONDA_PREFIX"
    exit
    ;;
julia) packages="julia" ;;
numba) packages="numba pip setuptools" ;;
llvm-[1-9][0-9])
    major=${name#llvm-}
    packages="llvmdev=$major llvm-tools=$major clang=$major clangxx=$major lld=$major compiler-rt=$major"
    ;;
*)
    echo "usage: conda.sh active | julia | numba | llvm-MAJOR" >&2
    exit 2
    ;;
esac

cache=${XDG_CACHE_HOME:-$HOME/.cache}/llscope/conda
prefix=$cache/$name
mkdir -p "$cache"

# conda-forge's clang has an old C library of its own, and would see none of the system's libraries.
build_for_this_system() {
    rm -f "$prefix"/bin/*.cfg
    echo "--sysroot=/ --gcc-toolchain=/usr" >"$prefix/bin/$("$prefix/bin/clang" -dumpmachine).cfg"
}

# Two tests may ask at once.
exec 9>"$prefix.lock"
flock 9

# The stamp is written last, so an environment that was left half made is made again.
stamp=$prefix/.packages
if ! grep -qsxF "$packages" "$stamp"; then
    if ! command -v micromamba >/dev/null; then
        echo "llscope needs micromamba on the PATH, to install these from conda-forge: $packages" >&2
        echo "Only 'make test-all' needs them. See https://mamba.readthedocs.io for how to install it." >&2
        exit 1
    fi
    echo "Installing in $prefix: $packages" >&2
    rm -rf "$prefix"
    # shellcheck disable=SC2086 # Each package is a word of its own.
    micromamba create -y -q -p "$prefix" --override-channels -c conda-forge $packages >&2
    case $name in llvm-*) build_for_this_system ;; esac
    echo "$packages" >"$stamp"
fi
echo "$prefix"
