#!/bin/bash
# Training on 2 threads and on 2 ranks (a thread each) against 1 thread. Its arguments go to climseg-train.
# The layouts take turns and the median round counts, since a shared machine's speed drifts.
# shellcheck source=bench/scaling_common.sh
. "$(dirname "$0")/scaling_common.sh"

layouts=('1 1' '1 2' '2 1')
for _ in 1 2 3; do
    for layout in "${layouts[@]}"; do
        read -r ranks threads <<<"$layout"
        OMP_NUM_THREADS=$threads "$MPIEXEC" -n "$ranks" "${BENCHMARK[@]}" >"$WORK/log"
        figure .train.samples_per_s >>"$WORK/rates-$ranks-$threads"
    done
done

printf '%5s %7s %28s %9s\n' ranks threads 'samples/s: low, median, high' speed-up
for layout in "${layouts[@]}"; do
    read -r ranks threads <<<"$layout"
    read -r low median high < <(sort -g "$WORK/rates-$ranks-$threads" | xargs)
    : "${single_rate:=$median}"
    printf '%5d %7d %12.3f %7.3f %7.3f %9.2f\n' "$ranks" "$threads" "$low" "$median" "$high" \
        "$(jq -n "$median / $single_rate")"
done
describe_run
