# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# The set-up that test/run, bench/run and the stages in .ci/ share. UMSH_BUILD_DIR moves the build.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # For the scripts that source this one.
build=$(realpath -m "${UMSH_BUILD_DIR:-$root/build}")

# Holds what is fetched once and is no Debian package.
# shellcheck disable=SC2034
if ((EUID == 0)); then
    cache=/var/cache/umsh
else
    cache=${XDG_CACHE_HOME:-~/.cache}/umsh
fi

as_root() {
    if ((EUID == 0)); then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root, and there is no sudo. As root, run: $*" >&2
        return 1
    fi
}

# Installs those of the named Debian or Ubuntu packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu. Install your system's equivalents of: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ (^|$'\n')installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0
    echo "Installing ${missing[*]}" >&2
    # One unreachable source fails the update, though the others may have all that is needed.
    as_root apt-get -qq update >&2 || true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 install \
        --no-install-recommends "${missing[@]}" >&2
}

# configure DIRECTORY [MESON OPTION...]: installs what the build needs and sets the directory up.
configure() {
    local directory=$1
    shift
    install_packages g++ meson ninja-build pkg-config python3 libcmocka-dev libcli11-dev nlohmann-json3-dev \
        libdlpack-dev ocl-icd-opencl-dev pocl-opencl-icd
    if [[ ! -f $directory/build.ninja ]]; then
        meson setup "$directory" "$root" "$@" >&2
    elif (($# > 0)); then
        meson configure "$directory" "$@" >&2
    fi
}

# run_tests DIRECTORY [MESON TEST OPTION...]: builds and runs tests, and counts their cases.
run_tests() {
    local directory=$1 status=0
    shift
    rm -f "$directory/meson-logs/testlog.json"
    meson test -C "$directory" --print-errorlogs "$@" || status=$?
    python3 "$root/test/tally.py" "$directory/meson-logs/testlog.json" \
        ${UMSH_EXPECTED_SKIPS:+--expected-skips "$UMSH_EXPECTED_SKIPS"} || status=$?
    return "$status"
}
