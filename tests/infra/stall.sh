#!/bin/bash
# A rank that stalls, freezes or crashes ends the job, and is the one that is named.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
act=$CLIMSEG_BUILD/tests/infra/acted_run
host=$(hostname)

run "$act" --fault hung-compute --stall-timeout 1
expect_error 1 "rank 0 on $host has made no progress for 1 s in Backward \(step 3\).*--stall-timeout"

run_ranks 3 "$act" --fault hung-read --faulty-rank 1 --stall-timeout 3
expect_error 1 "rank 1 on $host .* in Wait for Data \(step 3\), with reader 0 in Read Sample \(/data/stuck.h5\)"

run_ranks 2 "$act" --fault hung-compute --faulty-rank 1 --stall-timeout 3
expect_error 1 "rank 1 on $host has made no progress .* in Backward \(step 3\)"

run_ranks 2 "$act" --fault frozen --faulty-rank 0 --stall-timeout 3
expect_error 1 "rank 0 on $host no longer answers .* for 3 s in Backward \(step 3\)"

run_ranks 2 "$act" --fault deadlock --faulty-rank 1 --stall-timeout 3
expect_error 1 "rank 0 on $host has waited, with no rank making progress, for 3 s in Allreduce \(step 3\)"

# The sanitizer would take this signal for a fault of the program.
ulimit -c 0
ASAN_OPTIONS=${ASAN_OPTIONS:-}:handle_sigbus=0 run_ranks 2 "$act" --fault crash --faulty-rank 1
expect_number "$status" '>' 0
expect_stderr "error: rank 1 on $host died of SIGBUS in Backward \(step 3\)"

# Rank 0 waits for twice the timeout, but for a rank that shows signs of life.
ok_ranks 2 "$act" --fault long-work --faulty-rank 1 --stall-timeout 3
expect_stdout 'Summary of 4 steps on 2 ranks'
