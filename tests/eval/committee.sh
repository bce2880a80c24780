#!/bin/bash
# A committee's members are the models that single runs give; it stops whole on a signal, and resumes.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
recipes=$CLIMSEG_SOURCE/slurm/recipes
tiny=(--blocks 1 1 --warp 2 3 --shear 2 --lr-warmup 2)
export MEMBERS=3 GRID='17 24'

ok climseg-data synth --output data/train --samples 8 --grid 33 48 --layout netcdf
ok climseg-data synth --output data/validation --samples 2 --grid 33 48 --layout netcdf --seed 1
SEEDS=1 ok "$recipes/measure.sh" validation data runs "${tiny[@]}" --epochs 12
expect_stdout '^mean AR IoU of 1 runs'

for seed in 100 101 102; do
    ok climseg-train --config "$recipes/climatenet-tmq.yaml" "${tiny[@]}" --ripple 1 --epochs 12 --seed "$seed" \
        --datadir-train runs/seed-1/samples --output "single-$seed"
done
ok climseg-eval --model single-*/model.h5 --mirror --min-area 0 5e5 --datadir data/validation --json singles.json
expect_equal "$(jq -c .confusion runs/seed-1/scores.json)" "$(jq -c .confusion singles.json)"
expect_equal "$(jq '.iou[2] > 0' singles.json)" true

run "$recipes/committee.sh" data/train refused --optimizer Eve
expect_error 2 Eve
expect_no_file refused

"$recipes/committee.sh" data/train stopped "${tiny[@]}" --epochs 100000 >stopped.log &
committee=$!
stop_committee() {
    kill "$committee" 2>/dev/null
}
at_exit stop_committee
wait_until grep -qs '^REPORT' stopped/member-0/train.log
members=$(pgrep -P "$committee")
stop_committee
status=0
wait "$committee" || status=$?
expect_equal "$status" 75
expect_equal "$(ps -o pid= -p "${members//$'\n'/,}" || true)" ''
MEMBERS=1 ok "$recipes/committee.sh" data/train stopped "${tiny[@]}" --epochs 100000 --steps 1
expect_in_file stopped/member-0/train.log '^Start: resuming from checkpoint'
