#!/bin/bash
# What the stand-in's tests check, on a real GPU.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

# The driver maps memory where AddressSanitizer keeps a guard.
export ASAN_OPTIONS=${ASAN_OPTIONS:+$ASAN_OPTIONS:}protect_shadow_gap=0
run "$CLIMSEG_BUILD/tests/gpu/test_steps"
[[ $status != 77 ]] || skip "$(sed 's/^SKIP: //' "$STDOUT")"
expect_status 0
ok_ranks 2 "$CLIMSEG_BUILD/tests/gpu/test_ranks"
