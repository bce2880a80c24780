#!/usr/bin/env bash
# A sample split over 2, 3 and 4 real ranks gives the unsplit numbers, on the host back ends.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

for ranks in 2 3 4; do
    CLIMSEG_POISON_BUFFERS=1 run_ranks "$ranks" "$CLIMSEG_BUILD/tests/engine/compare_bands"
    expect_status 0
    cat "$STDOUT"
    expect_stdout 'agreed to'
done
