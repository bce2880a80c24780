#!/usr/bin/env bash
# Lines that several ranks print at once are not mixed.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
! on_open_mpi || skip "Open MPI's launcher itself cuts a flood of output in mid-line"

ok_ranks 2 "$CLIMSEG_BUILD/tests/engine/whole_lines"
expect_equal "$(grep -cE '^rank [01] says [0-9]+$' "$STDOUT")" 4000
