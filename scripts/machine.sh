# shellcheck shell=bash
# An emulated machine that runs the tests on one of the distribution's own kernels. It has no network device, its only
# disk is ext4, and scripts/machine-init is its first process. Its files are kept in $machine, which the caller sets.
# shellcheck source=scripts/common.sh
. "$(dirname "${BASH_SOURCE[0]}")/common.sh"

MACHINE_PACKAGES=(base-files bash bsdutils busybox-static coreutils curl dash diffutils fd-find findutils gcc git grep gzip jq libc-bin
    libc6-dev libcjson1 libcriterion3 libnghttp2-14 libseccomp2 libssl3 make mawk openssl perl procps python3-pip python3-pytest ripgrep sed
    strace tar tmux tzdata util-linux)
machine=
machine_commands=('prefix/bin/permwrap doctor')

# make_system ARCHITECTURE: a minimal Debian in $machine/root, unless it is there from the last time.
make_system() {
    local root=$machine/root
    [[ $(cat "$machine/packages" 2>/dev/null) != "${MACHINE_PACKAGES[*]}" ]] || return 0
    step "Making the machine's files"
    rm -rf "$root"
    mkdir -p "$root"/{usr/{bin,sbin,lib,lib64},proc,sys,dev}
    ln -s usr/{bin,sbin,lib,lib64} "$root"
    unpack "$1" "$root" install "${MACHINE_PACKAGES[@]}"
    # What the packages' own scripts would do.
    ln -s gcc "$root/usr/bin/cc"
    ln -s mawk "$root/usr/bin/awk"
    printf '%s\n' root:x:0:0::/root:/bin/sh nobody:x:65534:65534::/:/bin/sh >"$root/etc/passwd"
    printf '%s\n' root:x:0: nogroup:x:65534: >"$root/etc/group"
    echo '127.0.0.1 localhost' >"$root/etc/hosts"
    rm -rf "$root"/usr/share/{doc,locale,man}
    /usr/bin/python3 -m compileall -q -j0 -s "$root" -p / "$root"/usr/lib/python3* >/dev/null || true
    echo "${MACHINE_PACKAGES[*]}" >"$machine/packages"
}

# fetch_kernel ARCHITECTURE PACKAGE: the kernel that this metapackage stands for, as $machine/PACKAGE.
# Debian's cloud kernels have NVMe and ext4 built in, so they start without an initrd or modules.
fetch_kernel() {
    [[ ! -f $machine/$2 ]] || return 0
    step "Fetching $2"
    unpack "$1" "$scratch/kernel" download "$(private_apt "$1" apt-cache depends "$2" | sed -n 's/^ *Depends: //p')"
    mv "$scratch"/kernel/boot/vmlinuz-* "$machine/$2"
    rm -rf "$scratch/kernel"
}

# load BUILD: puts that build and the tests in the machine's /work.
load() {
    local work=$machine/root/work
    rm -rf "$work"
    cmake --install "$1" --prefix "$work/prefix" >/dev/null
    cp -r tests "$1"/tests/{tools,unit-tests} "$work"
    cp scripts/machine-init "$work/init"
}

# make_disk PYTEST ARGUMENT...: the machine will run the shell lines in $machine_commands, and then those tests.
make_disk() {
    local pytest=(python3 -m pytest --color=no --permwrap=prefix/bin/permwrap --tools=tools "$@")
    printf '%s\n' "${machine_commands[@]}" "${pytest[*]@Q}" >"$machine/root/work/commands"
    chmod -R a+rX "$machine/root/work"
    /usr/sbin/mke2fs -q -t ext4 -d "$machine/root" "$scratch/disk" 8G >/dev/null
}

# boot KERNEL CONSOLE QEMU [OPTION]...: fails unless the command succeeds. The disk is left as it was.
# The machine's clock counts its instructions, so a busy host makes it slower but trips no timeout in it.
# Without random addresses QEMU can reuse the code that it has translated, which halves the time.
boot() {
    local kernel=$1 console=$2
    local words="console=$console loglevel=3 panic=-1 root=/dev/nvme0n1 rw rootwait init=/work/init"
    shift 2
    "$@" -accel tcg -icount shift=0 -m 3G -nodefaults -display none -serial stdio -no-reboot -nic none \
        -drive "file=$scratch/disk,format=raw,if=none,id=disk,snapshot=on" -device nvme,drive=disk,serial=disk \
        -kernel "$machine/$kernel" -append "$words norandmaps mitigations=off init_on_alloc=0 cryptomgr.notests" </dev/null |
        tee "$scratch/$kernel.console"
    grep -q '^The tests passed' "$scratch/$kernel.console"
}
