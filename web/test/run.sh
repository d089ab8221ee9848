#!/bin/sh
# run.sh NAME   runs NAME.test.mjs for CTest, or says in the form that scripts/run_tests.py lists why it cannot
set -eu
cd "$(dirname "$0")/.."
name=$1

skip() {
    echo "SKIPPED report_$name: $1"
    exit
}

grep -qx 'LLSCOPE_HAS_REPORT:INTERNAL=ON' "${LLSCOPE_BUILD:-../build}/CMakeCache.txt" || skip "this build has no report"
lack=$(node test/find_browser.mjs)
[ -z "$lack" ] || skip "$lack"
exec node --test "test/$name.test.mjs"
