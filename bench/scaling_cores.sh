#!/bin/bash
# Training on 2 threads and on 2 ranks (a thread each) against 1 thread. Its arguments go to climseg-train.
# A shared machine's speed drifts, so the layouts take turns, and each of ROUNDS (9) gives its own ratios.
# shellcheck source=bench/scaling_common.sh
. "$(dirname "$0")/scaling_common.sh"
# shellcheck source=bench/spread.sh
. "$(dirname "$0")/spread.sh"

# rate RANKS THREADS
rate() {
    OMP_NUM_THREADS=$2 "$MPIEXEC" -n "$1" "${BENCHMARK[@]}" >"$WORK/log" && figure .train.samples_per_s
}

for _ in $(seq "${ROUNDS:-9}"); do
    threads=$(rate 1 2)
    single=$(rate 1 1)
    ranks=$(rate 2 1)
    echo "$single $threads $ranks" >>"$WORK/rates"
done

echo "median (range) of ${ROUNDS:-9} rounds"
echo "1 thread, samples a second: $(spread "$WORK/rates" 1)"
echo "2 threads against it:       $(spread "$WORK/rates" 2 1)"
echo "2 ranks against it:         $(spread "$WORK/rates" 3 1)"
describe_run
