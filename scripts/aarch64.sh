#!/usr/bin/env bash
# aarch64.sh unpack FOLDER HOST-BUILD   puts Debian's arm64 packages and an emulator in FOLDER
# aarch64.sh run FOLDER COMMAND...      runs a command that may start AArch64 programs
# aarch64.sh kernel FOLDER              puts Debian's kernel for pages of 16 KiB at FOLDER/kernel
#
# FOLDER/root becomes the system of an AArch64 machine, with the LLVM version of HOST-BUILD. Nothing
# is installed. Emulated compilers are slow, so that LLVM's clang hands its work to this machine's,
# with HOST-BUILD's plugin, unless LLSCOPE_EMULATE_CLANG is set.
set -euo pipefail

action=$1
mkdir -p "$2"
folder=$(realpath "$2")
root=$folder/root
qemu=$folder/qemu-aarch64
shift 2

# arm64 PROGRAM ARGUMENT...   runs one of apt's programs, for a machine that has nothing installed
arm64() {
    "$1" -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o Debug::NoLocking=true \
        -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$folder/apt/lists" \
        -o Dir::State::status=/dev/null -o Dir::Cache="$folder/apt" "${@:2}"
}

fetch_lists() {
    rm -rf "$folder/apt"
    mkdir -p "$folder"/apt/{lists,archives}/partial
    arm64 apt-get update || true # An unrelated source may be down, or have nothing for arm64.
}

unpack_packages() {
    rm -rf "$root"
    fetch_lists
    arm64 apt-get install -y --download-only --no-install-recommends "$@"
    for package in "$folder"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
    [ -e "$root/lib" ] || ln -s usr/lib "$root/lib"
    find "$root" -type l -lname '/*' -printf '%l\0%p\0' | while read -rd '' target && read -rd '' link; do
        ln -sfn "$root$target" "$link"
    done
    rm -r "$folder/apt"
}

# A dynamic one would try to load what the emulated program is to preload.
unpack_emulator() {
    if ! ldd "$(command -v qemu-aarch64)" 2>/dev/null | grep -q libc; then
        ln -sf "$(command -v qemu-aarch64)" "$qemu"
        return
    fi
    (cd "$folder" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download qemu-user-static)
    dpkg-deb --fsys-tarfile "$folder"/qemu-user-static_*.deb | tar -xO ./usr/bin/qemu-aarch64-static >"$qemu"
    chmod +x "$qemu"
    rm "$folder"/qemu-user-static_*.deb
}

# lli and llvm-config speak for their own machine. The other tools serve any.
borrow_tools() {
    local tools=$1 host_tools=$2 host_build=$3
    mkdir "$tools/../emulated"
    mv "$tools"/{clang,clang++,lld,ld.lld} "$tools/../emulated"
    for tool in "$host_tools"/*; do
        case ${tool##*/} in clang* | lli* | llvm-config) ;; *) ln -sf "$tool" "$tools" ;; esac
    done
    for name in clang clang++; do
        cat >"$tools/$name" <<END
#!/usr/bin/env bash
system=(--start-no-unused-arguments --target=aarch64-linux-gnu --sysroot=${root@Q} -fuse-ld=lld)
if [ -n "\${LLSCOPE_EMULATE_CLANG:-}" ]; then
    exec ${tools@Q}/../emulated/$name "\${system[@]}" --end-no-unused-arguments "\$@"
fi
plugin=${folder@Q}/lib/llscope/llscope-plugin host_plugin=${host_build@Q}/lib/llscope/llscope-plugin
exec ${host_tools@Q}/$name "\${system[@]}" -resource-dir=${tools@Q}/../lib/clang/$major \\
    --end-no-unused-arguments "\${@//"\$plugin"/"\$host_plugin"}"
END
        chmod +x "$tools/$name"
    done
}

unpack() {
    local host_build config packages stamp=$folder/unpacked
    host_build=$(realpath "$1")
    config=$(sed -n 's/^LLVM_CONFIG:FILEPATH=//p' "$host_build/CMakeCache.txt")
    major=$("$config" --version | cut -d. -f1)
    packages=(libc6-dev "llvm-$major-dev" "llvm-$major-runtime" "clang-$major" "lld-$major" "libclang-rt-$major-dev"
        libsqlite3-dev libxxhash-dev libzstd-dev libutf8proc-dev zlib1g-dev libprotobuf-c-dev libcmocka-dev libstb-dev
        libssl-dev libc6-dbg dash)
    if [ "$(cat "$stamp" 2>/dev/null)" != "$host_build $(cksum <"$0")" ]; then
        echo "Unpacking in $root: ${packages[*]}"
        rm -f "$stamp"
        unpack_packages "${packages[@]}"
        unpack_emulator
        borrow_tools "$root/usr/lib/llvm-$major/bin" "$("$config" --bindir)" "$host_build"
        ln -sfn "$host_build" "$folder/host"
        ln -sfn "root/usr/lib/llvm-$major/bin" "$folder/tools"
        echo "$host_build $(cksum <"$0")" >"$stamp"
    fi
    fill_path
}

kernel() {
    [ ! -e "$folder/kernel" ] || return 0
    fetch_lists
    local package
    package=$(arm64 apt-cache pkgnames linux-image- | grep -e '-arm64-16k-unsigned$' | sort -V | tail -n 1)
    (cd "$folder/apt" && arm64 apt-get download "$package")
    dpkg-deb --fsys-tarfile "$folder"/apt/*.deb | tar -xO --wildcards './boot/vmlinuz-*' >"$folder/apt/kernel"
    mv "$folder/apt/kernel" "$folder"
    rm -r "$folder/apt"
}

# Some tests record a shell, or build with GNU's tools, by their plain names.
fill_path() {
    mkdir -p "$folder/path"
    ln -sf "$root/bin/dash" "$folder/path/sh"
    for name in gcc g++ ar as ld nm objcopy objdump ranlib strip; do
        command -v "aarch64-linux-gnu-$name" >/dev/null || continue
        case $name in gcc | g++ | ld) system=--sysroot=${root@Q} ;; *) system= ;; esac
        printf '#!/usr/bin/env bash\nexec %s "$@"\n' "aarch64-linux-gnu-$name $system" >"$folder/path/$name"
        chmod +x "$folder/path/$name"
    done
}

# The kernel is told of the emulator in a namespace, so the rest of the machine stays as it is.
run() {
    # This machine has every extension, and signs addresses by a quick method.
    export QEMU_LD_PREFIX=$root QEMU_CPU=max,pauth-impdef=on
    export LLSCOPE_HOST_BUILD=$folder/host PATH=$folder/path:$PATH
    # The emulator takes seconds to map an arena of the full size, and llscope keeps below a quarter of this.
    ulimit -v $((16 << 20))
    local magic='\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\xb7\x00'
    local mask='\xff\xff\xff\xff\xff\xff\xff\x00\xff\xff\xff\xff\xff\xff\xff\xff\xfe\xff\xff\xff'
    # shellcheck disable=SC2016 # The inner shell expands these.
    exec unshare --user --map-root-user --mount /bin/sh -ec '
        if ! mount -t binfmt_misc none /proc/sys/fs/binfmt_misc; then
            echo "To test AArch64 under emulation, llscope needs Linux 6.7 or later, with user namespaces." >&2
            exit 1
        fi
        printf %s "$0" >/proc/sys/fs/binfmt_misc/register
        exec "$@"' ":aarch64:M::$magic:$mask:$qemu:FP" "$@"
}

case $action in
unpack | run | kernel) "$action" "$@" ;;
*) sed -n '2,4s/^# //p' "$0" >&2 && exit 2 ;;
esac
