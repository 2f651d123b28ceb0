# SPDX-License-Identifier: Apache-2.0
# shellcheck shell=bash
# What every stage sources. It adds to test/setup.sh, and leaves the stage in the top directory.
# shellcheck source=test/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../test/setup.sh"
cd "$root" || exit

mkdir -p "$cache"

export UMSH_EXPECTED_SKIPS=$root/.ci/expected-skips

# Sets up the main build directory, which the stages share. Debug information would only cost time, as would more
# GPU architectures, which the stage `emitted` compiles.
# shellcheck disable=SC2120 # Most stages add no option.
configure_strictly() {
    configure "$build" -Dwerror=true -Ddebug=false -Dopencl=enabled -Dgpu_architectures=90 -Dunity_library=true "$@"
}

# require_device DIRECTORY WORDS: fails unless opencl:0, which the tests use, opens and its report has WORDS.
require_device() {
    local report
    report=$("$1/bench/umsh-probe" --device opencl:0)
    echo "$report"
    if ! sed -n '/^\[device\]$/,/^$/p' <<<"$report" | grep -F "$2" >/dev/null; then
        echo "opencl:0 is not the device of $2, which CI installed." >&2
        return 1
    fi
}

# run_sanitized NAME SANITIZERS [MESON TEST OPTION...]: builds apart and runs the tests on PoCL.
run_sanitized() {
    local directory=$build/$1 sanitizers=$2
    shift 2
    configure "$directory" "-Db_sanitize=$sanitizers" -Doptimization=1 -Ddebug=false -Dcpp_args=-g1 \
        -Dcuda=disabled -Dopencl=enabled -Dbench=false -Dexamples=false -Dunity_library=true
    run_tests "$directory" --no-suite slow --no-suite unsanitized --no-suite model --timeout-multiplier 4 "$@"
}
