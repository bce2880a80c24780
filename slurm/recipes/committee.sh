#!/bin/bash
# Trains a committee of small river models, whose average is better and steadier than a single one.
#
#   committee.sh TRAIN OUTPUT [OPTION...]
#   climseg-predict --model OUTPUT/member-*/model.h5 --mirror --min-area 0 5e5 --datadir DIR --output masks
#
# The MEMBERS (6) follow climatenet-tmq.yaml on a GRID of "128 192", to which TRAIN is reduced. Committees of
# different SEED (0) share no member. OPTIONs go to climseg-train. A rerun resumes. Needs climseg on the PATH.
set -euo pipefail

members=${MEMBERS:-6} seed=${SEED:-0}
if (($# < 2)) || [[ ! $members =~ ^[1-9][0-9]{0,1}$ || ! $seed =~ ^(0|[1-9][0-9]{0,6})$ ]]; then
    sed -n '2,8s/^# \?//p' "$0" >&2
    echo 'MEMBERS is 1 to 99, and SEED 0 to 9999999.' >&2
    exit 2
fi
output=$2
read -ra grid <<<"${GRID:-128 192}"
options=(--config "$(dirname "$0")/climatenet-tmq.yaml" --blocks 1 1 3 6 --warp 10 12 --ripple 1 --shear 25 "${@:3}")

# A wrong option gets one error, not one from each member.
climseg-train "${options[@]}" --dry-run --grid "${grid[@]}" >/dev/null
climseg-data import "$1" --channels TMQ --grid "${grid[@]}" --output "$output/samples"

# Members checkpoint on SIGTERM, and would otherwise outlive this script.
running=()
trap 'kill "${running[@]}" 2>/dev/null || true; wait; exit 75' INT TERM USR1

# Such small networks use cores better side by side than as threads.
cores=$(nproc)
export OMP_NUM_THREADS=$((cores > members ? cores / members : 1))
for ((first = 0; first < members; first += cores)); do
    running=()
    for ((member = first; member < members && member < first + cores; member++)); do
        run=$output/member-$member
        mkdir -p "$run"
        climseg-train "${options[@]}" --seed $((100 * seed + member)) --datadir-train "$output/samples" \
            --output "$run" >>"$run/train.log" &
        running+=($!)
    done
    status=0
    for process in "${running[@]}"; do
        wait "$process" || status=$?
    done
    ((status == 0)) || exit "$status"
    echo "Trained $member of $members members"
done
