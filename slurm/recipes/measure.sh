#!/bin/bash
# Trains a recipe several times and prints each run's pooled AR IoU and time, then the mean IoU.
#
#   measure.sh folds DATA OUTPUT [OPTION...]        on FOLDS (3) folds of DATA/train, split by date: to choose
#   measure.sh validation DATA OUTPUT [OPTION...]   with SEEDS (0 1 2), scored on DATA/validation: to report
#
# Files are named data-YYYY-MM-DD-*. OPTIONs go to climseg-train and override RECIPE (climatenet-tmq.yaml). The
# last model is scored, so the held-out samples choose nothing. With MEMBERS, each run is a committee.sh of
# so many models instead. Needs climseg and jq on the PATH.
set -euo pipefail

if (($# < 3)) || [[ $1 != folds && $1 != validation ]]; then
    sed -n '2,9s/^# \?//p' "$0" >&2
    exit 2
fi
mode=$1 data=$(realpath "$2") output=$3
recipes=$(dirname "$0") options=("${@:4}")
scores=()

# train TRAIN OUTPUT SEED
train() {
    if [[ ${MEMBERS:-} ]]; then
        SEED=$3 "$recipes/committee.sh" "$1" "$2" --resume never "${options[@]}"
    else
        climseg-train --config "${RECIPE:-$recipes/climatenet-tmq.yaml}" --seed "$3" --resume never \
            "${options[@]}" --datadir-train "$1" --output "$2"
    fi
}

# measure NAME TRAIN HELD_OUT SEED
measure() {
    local run=$output/$1 TIMEFORMAT='%U %S %R' user system wall
    mkdir -p "$run"
    { time train "$2" "$run" "$4" >"$run/train.log" 2>&3; } 3>&2 2>"$run/time"
    local model=("$run/model.h5")
    [[ ! ${MEMBERS:-} ]] || model=("$run"/member-*/model.h5 --mirror --min-area 0 5e5)
    climseg-eval --model "${model[@]}" --datadir "$3" --report "$run" >"$run/eval.log"
    scores+=("$run/scores.json")
    read -r user system wall <"$run/time"
    printf '%s: AR IoU %.4f; training took %.0f CPU-seconds, %.0f s on the clock\n' "$1" \
        "$(jq '.iou[2]' "$run/scores.json")" "$(jq -n "$user + $system")" "$wall"
}

# Deals the dates out in turn, so that all labellers' files of a date fall on one side.
make_fold() {
    local fold=$1 sets=$2 path name date='' count=-1 side
    mkdir -p "$sets"/{train,held-out}
    for path in "$data"/train/data-*; do
        name=${path##*/}
        [[ ${name:0:15} == "$date" ]] || count=$((count + 1))
        date=${name:0:15} side=train
        ((count % folds != fold)) || side=held-out
        ln -s "$path" "$sets/$side/$name"
    done
}

export LC_ALL=C
if [[ $mode == folds ]]; then
    folds=${FOLDS:-3}
    for ((fold = 0; fold < folds; fold++)); do
        make_fold "$fold" "$output/fold-$fold/sets"
        measure "fold-$fold" "$output/fold-$fold/sets"/{train,held-out} 0
    done
else
    for seed in ${SEEDS:-0 1 2}; do
        measure "seed-$seed" "$data"/{train,validation} "$seed"
    done
fi
printf 'mean AR IoU of %d runs: %.4f\n' "${#scores[@]}" "$(jq -s 'map(.iou[2]) | add / length' "${scores[@]}")"
