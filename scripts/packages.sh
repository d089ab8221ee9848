#!/bin/sh
# packages.sh install LLVM GROUP...   installs the groups' missing packages, on Debian and its derivatives
# packages.sh check-tools             names a missing build tool
# LLVM is a major version, the path of an llvm-config, or empty for the newest that is to be had.
set -euf

llvm_versions="22 21 20 19 18"
use_conda="make the conda-forge environment of environment.yml, as docs/installing.md describes"

# For a program that is often installed by other means, with which apt's package may conflict.
unless_present() {
    command -v "$1" >/dev/null || echo "$2"
}

# These packages of different LLVM versions conflict, and the tests take any version's.
unless_library() {
    [ -e "/usr/lib/$(uname -m)-linux-gnu/$1" ] || echo "$2"
}

of_llvm() {
    [ -z "$llvm" ] || echo "$@"
}

# Where both are offered, the plain rustc is the older, and may be too old for the tests.
rust() {
    unless_present cargo "rustc-web|rustc? cargo-web|cargo?"
}

postgresql() {
    find /usr/lib/postgresql -name postgres 2>/dev/null | grep -q . || echo "postgresql?"
}

# Of a|b, the first that apt offers is taken. With a ? after it, the work goes on if apt offers none.
packages_of() {
    case $1 in
    build) echo "cmake ninja-build g++ $(of_llvm "llvm-$llvm-dev clang-$llvm lld-$llvm") libsqlite3-dev libxxhash-dev
        libzstd-dev libutf8proc-dev zlib1g-dev libprotobuf-c-dev protobuf-c-compiler" ;;
    report) unless_present npm "npm?" ;;
    test) echo "libcmocka-dev python3 python3-pip python3-setuptools python3-wheel gcc binutils make patch pkgconf git
        zstd libssl-dev $(of_llvm "libclang-rt-$llvm-dev llvm-$llvm-runtime clang-tools-$llvm?")
        qemu-user? spin? gdb? libstb-dev? groff-base? abigail-tools? ccache? dwz?
        $(unless_present perf "linux-perf|linux-tools-$(uname -r)?")
        $(unless_library libomp.so.5 "$(of_llvm "libomp5-$llvm|")libomp5?") $(unless_library libc++abi.so.1 "libc++abi1?")" ;;
    browser) unless_present chromium "chromium?" ;;
    # What the tests that are marked `peer` compare with. LLVM 14 is the last with typed pointers.
    peers) echo "valgrind? heaptrack? csmith? libcsmith-dev? clang-14? llvm-14-runtime? graphviz? libdevel-nytprof-perl?
        qemu-system-arm? $(unless_present go "golang-go?") $(rust)" ;;
    long) echo "cpio gcc-arm-none-eabi? libnewlib-arm-none-eabi? picolibc-arm-none-eabi? g++-aarch64-linux-gnu?
        libc6-dev-arm64-cross? gcc-riscv64-linux-gnu? libc6-dev-riscv64-cross? gcc-riscv64-unknown-elf?
        $(postgresql) libosmesa6-dev? $(of_llvm "llvm-$llvm-examples?") $(unless_present firefox "firefox-esr?")" ;;
    package) echo "dpkg-dev file" ;;
    lint) echo "clang-format-22 clang-tidy-22 flake8 mypy shellcheck git libosmesa6-dev duktape-dev libleveldb-dev" ;;
    bench) echo "python3 valgrind heaptrack zstd uftrace nlohmann-json3-dev libstb-dev tcl xz-utils libunwind-dev
        $(of_llvm "libclang-rt-$llvm-dev llvm-$llvm-runtime") $(postgresql)" ;;
    *) fail "There is no group of packages named $1." ;;
    esac
}

fail() {
    echo "$*" >&2
    exit 1
}

check_tool() {
    command -v "$1" >/dev/null ||
        fail "llscope needs $2. On Debian and its derivatives, run 'make setup'. Elsewhere, install it, or $use_conda."
}

is_debian() {
    grep -Eqs '^ID(_LIKE)?=(.*[^a-z])?(debian|ubuntu)([^a-z]|$)' "${LLSCOPE_OS_RELEASE:-/etc/os-release}"
}

has_package_lists() {
    apt-get indextargets 'Created-By: Packages' | grep -q .
}

# These two print those of their arguments that qualify, one to a line.
installed() {
    dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null | sed -n 's/^installed //p'
}

offered() {
    LC_ALL=C apt-cache policy "$@" 2>/dev/null |
        awk '/^[^ ]/ { name = substr($1, 1, length($1) - 1) } $1 == "Candidate:" && $2 != "(none)" { print name }'
}

# first_in LIST A|B|...
first_in() {
    for name in $(echo "$2" | tr '|?' '  '); do
        if echo "$1" | grep -qxF -e "$name"; then
            echo "$name"
            return
        fi
    done
    return 1
}

# Prints the version whose packages are wanted, or nothing if the LLVM is not apt's.
# One that is installed comes first, because the build takes it.
choose_llvm() {
    case $named in */*) return ;; esac
    for version in ${named:-$llvm_versions}; do
        if command -v "llvm-config-$version" >/dev/null; then
            [ -z "$(installed "llvm-$version")" ] || echo "$version"
            return
        fi
    done
    for version in ${named:-$llvm_versions}; do
        if [ "$(offered "llvm-$version-dev" "clang-$version" "lld-$version" | wc -l)" = 3 ]; then
            echo "$version"
            return
        fi
    done
}

has_other_llvm() {
    for version in $llvm_versions; do
        if command -v "llvm-config-$version" >/dev/null || llvm-config --version 2>/dev/null | grep -q "^$version\."; then
            return
        fi
    done
    return 1
}

# Sorts what is not installed into `missing`, which apt offers, and `lacking` and `forgone`, which it does not.
plan() {
    missing="" lacking="" forgone=""
    llvm=$(choose_llvm)
    [ -n "$llvm$named" ] || has_other_llvm || lacking=" LLVM ${llvm_versions##* } to ${llvm_versions%% *}"
    wanted=$(for group; do packages_of "$group" || exit; done)
    wanted=$(echo "$wanted" | tr ' ' '\n' | sort -u)
    names=$(echo "$wanted" | tr '|?' '  ')
    # shellcheck disable=SC2086 # Each name is a word of its own.
    present=$(installed $names)
    wanted=$(for choice in $wanted; do first_in "$present" "$choice" >/dev/null || echo "$choice"; done)
    [ -n "$wanted" ] || return 0
    # shellcheck disable=SC2086
    candidates=$(offered $names)
    for choice in $wanted; do
        if package=$(first_in "$candidates" "$choice"); then
            missing="$missing $package"
        elif [ "${choice%\?}" = "$choice" ]; then
            lacking="$lacking $choice"
        else
            forgone="$forgone ${choice%\?}"
        fi
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then
        env "$@"
    else
        sudo env "$@"
    fi
}

if [ "$1" = check-tools ]; then
    check_tool cmake "CMake 3.20 or later"
    check_tool ninja "the Ninja build system"
    exit
fi

named=$2
shift 2
if "$(dirname "$0")/conda.sh" active >/dev/null; then exit; fi
if ! is_debian; then
    echo "This system is not Debian or a derivative, so nothing is installed. If something is missing, $use_conda."
    exit
fi

plan "$@"
# What apt does not offer must not cost a password at every run, so its lists are trusted for that.
if [ -n "$missing$lacking" ] || { { [ -n "$forgone" ] || [ -z "$llvm" ]; } && ! has_package_lists; }; then
    [ "$(id -u)" = 0 ] || command -v sudo >/dev/null ||
        fail "There is no sudo. Run '$0 install \"$named\" $*' as root, or $use_conda."
    # An unrelated source that is down must not stop the set-up.
    as_root apt-get update -qq || true
    plan "$@"
fi
[ -z "$lacking" ] || fail "apt does not offer what llscope needs here:$lacking. Add a source that does, or $use_conda."
[ -z "$forgone" ] || echo "apt does not offer these here, so what needs them is left out:$forgone"
[ -n "$missing" ] || exit 0

echo "Installing:$missing"
# shellcheck disable=SC2086
as_root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-remove $missing
