# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash

# unpack_packages DIRECTORY ARCHITECTURE PACKAGE...: unless DIRECTORY exists, makes it of those packages' files.
# The system's own package lists are left alone.
unpack_packages() {
    local directory=$1 architecture=$2 scratch package
    shift 2
    [[ ! -d $directory ]] || return 0
    scratch=$(mktemp -d "$directory.XXXXXX")
    mkdir -p "$scratch/lists/partial"
    touch "$scratch/status"
    local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures::=$architecture"
        -o "Dir::State::Lists=$scratch/lists" -o "Dir::State::status=$scratch/status" -o "Dir::Cache=$scratch"
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update || true # as in install_packages
    (cd "$scratch" && "${apt[@]}" download "$@")
    for package in "$scratch"/*.deb; do
        dpkg --extract "$package" "$scratch/root"
    done
    mv "$scratch/root" "$directory"
    rm -r "$scratch"
}
