#!/bin/sh
# packages.sh install LLVM-VERSION GROUP...   installs the groups' missing Debian packages
# packages.sh check-tools                     names a missing build tool
set -eu

# For a program that is often installed by other means, with which Debian's package may conflict.
unless_present() {
    command -v "$1" >/dev/null || echo "$1"
}

# The OpenMP packages of different LLVM versions conflict. The tests take any version's runtime.
openmp_runtime() {
    [ -e /usr/lib/x86_64-linux-gnu/libomp.so.5 ] || echo libomp5-19
}

# The same goes for libc++abi.
libcxx_runtime() {
    [ -e /usr/lib/x86_64-linux-gnu/libc++abi.so.1 ] || echo libc++abi1
}

# Debian's plain rustc is too old for the tests.
rust_toolchain() {
    command -v cargo >/dev/null || echo rustc-web cargo-web
}

# Only the long tests need these, which take over 1 GB.
cross_toolchains="gcc-arm-none-eabi libnewlib-arm-none-eabi picolibc-arm-none-eabi gcc-aarch64-linux-gnu
    libc6-dev-arm64-cross gcc-riscv64-linux-gnu libc6-dev-riscv64-cross gcc-riscv64-unknown-elf"

# The long tests record the JITs of these.
packaged_jits="postgresql-15 libosmesa6-dev"

packages_of() {
    case $1 in
    build) echo "cmake ninja-build g++ llvm-$llvm-dev clang-$llvm lld-$llvm libsqlite3-dev libxxhash-dev libzstd-dev
        libutf8proc-dev zlib1g-dev libprotobuf-c-dev protobuf-c-compiler $(unless_present npm)" ;;
    test) echo "libcmocka-dev python3 gcc libclang-rt-$llvm-dev qemu-user valgrind heaptrack gdb linux-perf libstb-dev
        make patch pkgconf zstd groff-base abigail-tools binutils csmith libcsmith-dev ccache clang-14 git $(openmp_runtime)
        golang-go graphviz libdevel-nytprof-perl dwz libssl-dev $(libcxx_runtime) qemu-system-arm
        python3-pip python3-setuptools python3-wheel llvm-14-runtime llvm-$llvm-runtime clang-tools-$llvm
        ${LLSCOPE_ALL_TESTS:+$cross_toolchains $packaged_jits llvm-$llvm-examples firefox-esr}
        $(unless_present chromium) $(rust_toolchain)" ;;
    package) echo "dpkg-dev file" ;;
    lint) echo "clang-format-22 clang-tidy-22 flake8 mypy shellcheck git libosmesa6-dev
        duktape-dev libleveldb-dev" ;;
    bench) echo "python3 valgrind heaptrack zstd uftrace libclang-rt-$llvm-dev nlohmann-json3-dev libstb-dev tcl xz-utils
        libunwind-dev llvm-$llvm-runtime postgresql-15 $(unless_present chromium)" ;;
    esac
}

is_installed() {
    dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null | grep -q '^installed'
}

check_tool() {
    command -v "$1" >/dev/null && return
    echo "llscope needs $1. On Debian 12, run 'make setup'; elsewhere, install $2." >&2
    exit 1
}

if [ "$1" = check-tools ]; then
    check_tool cmake "CMake 3.20 or later"
    check_tool ninja "the Ninja build system"
    check_tool npm "Node.js 18 or later, with npm"
    exit
fi

llvm=$2
shift 2
# Debian 12 has only these two. Any other LLVM comes from elsewhere, and they supply the other tools.
if [ "$llvm" != 19 ] && [ "$llvm" != 22 ]; then
    llvm=22
    if ! is_installed llvm-22-dev && is_installed llvm-19-dev; then llvm=19; fi
fi

wanted=$(for group in "$@"; do packages_of "$group"; done | tr ' ' '\n' | sort -u)
if ! grep -qsx 'ID=debian' /etc/os-release; then
    echo "This is not Debian, so nothing is installed. You need your system's equivalents of:"
    echo "$wanted" | xargs
    exit
fi

set --
for package in $wanted; do
    is_installed "$package" || set -- "$@" "$package"
done
[ $# -gt 0 ] || exit 0

echo "Installing: $*"
as_root="env"
if [ "$(id -u)" != 0 ]; then
    check_tool sudo "these as root: $*"
    as_root="sudo env"
fi
# An unrelated source that is down must not stop the set-up.
$as_root apt-get update -qq || true
$as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
