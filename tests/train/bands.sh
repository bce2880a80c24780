#!/bin/bash
# Samples that are split over ranks train as whole ones do.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

run=("${LINEAR[@]}" --blocks 1 2 1 --epochs 1 --images 1)

# compare NAME RANKS PARTS OPTION...: against as many unsplit ranks as there are groups.
compare() {
    local name=$1 ranks=$2 parts=$3
    shift 3
    ok_ranks $((ranks / parts)) climseg-train "${run[@]}" "$@" --output "$name.whole"
    ok_ranks "$ranks" climseg-train "${run[@]}" "$@" --spatial-partitions "$parts" --output "$name"
    expect_close_weights "$name.whole" "$name"
    for column in train_loss train_iou validation_loss validation_iou; do
        expect_near "$(metric "$name" $column)" "$(metric "$name.whole" $column)" 2e-3
    done
    for kind in label pred; do
        cmp "$name"{,.whole}/test_${kind}_epoch1_estep0_rank0.png
    done
}

compare two 2 2 --use-batchnorm --batch 2 --loss jaccard --augment mirror --crop 17 22 --normalize running
compare three 3 3 --periodic --loss ce-dice --augment roll mirror --noise 0.1 --warp 2 4 --ripple 1 --shear 3 \
    --gain 0.2
compare four 4 4 --network unet --stem 4 --blocks 1 1 1
compare groups 4 2 --loss weighted --per-rank-output

# A checkpoint moves between splits in the middle of an epoch.
moved=("${run[@]}" --network unet --stem 4 --blocks 1 1 1 --output moved)
ok_ranks 2 climseg-train "${moved[@]}" --spatial-partitions 2 --steps 2
ok climseg-train "${moved[@]}" --steps 4
ok_ranks 3 climseg-train "${moved[@]}" --spatial-partitions 3
expect_close_weights four.whole moved

run_ranks 4 climseg-train "${run[@]}" --spatial-partitions 3
expect_error 2 'spatial-partitions 3 does not divide the 4 ranks' 'from 1, 2, 4'
run_ranks 3 climseg-train "${run[@]}" --blocks 1 1 1 1 --spatial-partitions 3
expect_error 2 'spatial-partitions 3 is too fine' '1 to 2'
