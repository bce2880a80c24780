#!/bin/bash
# Training on 2 threads and on 2 ranks (a thread each) against 1 thread. Its arguments go to climseg-train.
# shellcheck source=bench/scaling_common.sh
. "$(dirname "$0")/scaling_common.sh"

printf '%5s %7s %10s %10s %9s\n' ranks threads 'step (s)' samples/s speed-up
for layout in '1 1' '1 2' '2 1'; do
    read -r ranks threads <<<"$layout"
    OMP_NUM_THREADS=$threads "$MPIEXEC" -n "$ranks" "${BENCHMARK[@]}" >"$WORK/log"
    rate=$(figure .train.samples_per_s)
    : "${single_rate:=$rate}"
    printf '%5d %7d %10.3f %10.3f %9.2f\n' "$ranks" "$threads" "$(figure .train.latency_mean_s)" "$rate" \
        "$(jq -n "$rate / $single_rate")"
done
describe_run
