# shellcheck shell=bash
# What the scripts in this folder share. Sourcing it moves to the top of the repository.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# The end-to-end tests run with this PATH, so a tool counts as installed only if it is found there.
SYSTEM_PATH=/usr/local/bin:/usr/bin:/bin:/usr/sbin
BUILD_PACKAGES=(gcc libc6-dev make cmake pkg-config:pkg-config node-llhttp libseccomp-dev libcap-dev libcjson-dev libssl-dev libnghttp2-dev)

step() {
    printf '\n== %s\n' "$*"
}

fail() {
    printf '%s: %s\n' "$0" "$*" >&2
    exit 1
}

is_installed() {
    [[ $1 == *:* && -n $(PATH=$SYSTEM_PATH type -P "${1#*:}") ]] ||
        dpkg-query -W -f '${db:Status-Status}\n' "${1%:*}" 2>/dev/null | grep -x installed >/dev/null
}

# need PACKAGE[:COMMAND]...: installs each Debian package, unless it or its command is there.
need() {
    local package missing=() as_root=()
    for package; do
        is_installed "$package" || missing+=("${package%:*}")
    done
    ((${#missing[@]})) || return 0
    if ! type -P apt-get >/dev/null; then
        echo "No apt-get here: going on as if the equivalents of these are installed: ${missing[*]}" >&2
        return 0
    fi
    if ((EUID != 0)); then
        type -P sudo >/dev/null || fail "no sudo here; as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    step "Installing ${missing[*]}"
    local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 -o Acquire::Retries=3)
    "${apt[@]}" update || echo "Some package lists are out of date; trying with what there is." >&2
    "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE OPTION]...: a warning stops the build only in CI, since newer compilers find new ones.
configure() {
    cmake -S . -B "$@" -DPERMWRAP_WERROR="${CI:-OFF}" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF >/dev/null
}

# build FOLDER [CMAKE OPTION]...
build() {
    step "Building in $1"
    configure "$@"
    cmake --build "$1" --parallel "$(nproc)"
}

# Sets $scratch to a new folder that every user can read, and removes it when the script ends.
make_scratch() {
    scratch=$(mktemp -d /var/tmp/permwrap.XXXXXX)
    trap 'rm -rf --one-file-system "$scratch"' EXIT
    chmod 755 "$scratch"
}

# stage FOLDER: installs that build and its test tools in $scratch, since other users may not see the checkout.
stage() {
    cmake --install "$1" --prefix "$scratch/prefix" >/dev/null
    cp -r "$1/tests/tools" "$scratch/tools"
    chmod -R a+rX "$scratch"
}

# stage_sanitized SANITIZERS [TARGET]...: builds the program with them, and puts it in place of the staged one.
stage_sanitized() {
    local sanitizers=$1 folder=build-${1%%,*}
    shift
    step "Building in $folder"
    configure "$folder" -DPERMWRAP_SANITIZE="$sanitizers"
    cmake --build "$folder" --parallel "$(nproc)" --target permwrap "$@"
    rm -rf "$scratch/prefix" # an install would keep a file that has the same time as the new one
    cmake --install "$folder" --prefix "$scratch/prefix" >/dev/null
    export PERMWRAP_TEST_SANITIZED=1
}

# Runs pytest on the staged copy. Many tests mostly sleep, so there are two workers for each CPU.
end_to_end() {
    /usr/bin/python3 -B -m pytest -c tests/e2e/pytest.ini --numprocesses="${PERMWRAP_TEST_WORKERS:-$((2 * $(nproc)))}" \
        --permwrap="$scratch/prefix/bin/permwrap" --tools="$scratch/tools" "$@"
}

need_for_tests() {
    need "${BUILD_PACKAGES[@]}" libcriterion-dev python3-pytest python3-pytest-xdist python3-venv python3-pip python3-jsonschema \
        git:git curl:curl openssl:openssl procps:ps tmux:tmux ripgrep:rg fd-find:fdfind shfmt:shfmt strace:strace jq:jq
}

# claude_variables FOLDER: the shell line that lets the tests find Claude Code there. It needs no Node, and Pi is not run.
claude_variables() {
    echo "export AGENT_BIN=$1 PI_NODE=/usr/bin/node PI_CLI=absent"
}

# private_apt ARCHITECTURE (apt-get | apt-cache) ARGUMENT...: with the host's sources, but lists and downloads of its own in $scratch.
private_apt() {
    local store=$scratch/apt-$1
    local options=(-qq -o APT::Architecture="$1" -o APT::Architectures::="$1" -o APT::Install-Recommends=0 -o Acquire::Retries=3
        -o Dir::State::Lists="$store/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$store" -o Debug::NoLocking=1
        -o APT::Sandbox::User="$(id -un)")
    if [[ ! -d $store ]]; then
        mkdir -p "$store"/{lists,archives}/partial
        apt-get "${options[@]}" update >&2 || echo "Some package lists are missing; trying with what there is." >&2
    fi
    (cd "$store/archives" && "$2" "${options[@]}" "${@:3}")
}

# unpack ARCHITECTURE FOLDER (download | install) PACKAGE...: with "install", their dependencies too. Nothing is installed on the host.
unpack() {
    local package
    mkdir -p "$2"
    private_apt "$1" apt-get --download-only "${@:3}"
    for package in "$scratch/apt-$1"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$2"
        rm "$package"
    done
}
