# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# Installs what the slow tests of this folder need. Source test/setup.sh first.
install_packages abigail-tools build-essential cargo clang cmake debhelper dh-dkms doxygen g++-11 git lintian \
    python3-venv

export UMSH_OLDEST_MESON=${cache:?}/meson-0.61/bin/meson
if [[ ! -x $UMSH_OLDEST_MESON ]]; then
    # The system's Python, since the tests run it as another user.
    /usr/bin/python3 -m venv "$cache/meson-0.61"
    "$cache/meson-0.61/bin/pip" install --quiet --disable-pip-version-check meson==0.61.2
fi
