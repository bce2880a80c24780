#!/bin/bash
# A resumed run equals an unbroken one bit for bit.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

# interrupt NAME RANKS "STEP..." OPTION...: stops at each of these steps, and compares.
interrupt() {
    local name=$1 ranks=$2 stops=$3 step
    shift 3
    local run=(climseg-train "${TINY[@]}" --epochs 3 --log-every 1 "$@")
    ok_ranks "$ranks" "${run[@]}" --output "$name.whole"
    for step in $stops; do
        ok_ranks "$ranks" "${run[@]}" --output "$name" --steps "$step"
        expect_file "$(checkpoint_file "$name" "$step")"
    done
    ok_ranks "$ranks" "${run[@]}" --output "$name"
    expect_stdout "^Start: resuming from checkpoint $(checkpoint_file "$name" "$step")"
    expect_same_run "$name.whole" "$name"
}

interrupt plain 1 "3 7"
interrupt capped 1 "4" --optimizer LARC-RMSProp --steps-per-epoch 3 --lr-schedule step --crop 12 16
interrupt half 1 "9" --dtype float16 --gradient-lag 1 --optimizer LAMB --weight-decay 0.1 --deterministic
# All that ranks keep apart within an epoch: statistics, ranges and scores.
interrupt apart 2 "2 7" --use-batchnorm --normalize running --per-rank-output --average-weights 0.8 \
    --augment roll mirror --noise 0.1 --warp 2 3 --lr-schedule cosine --lr-warmup 3 --optimizer Momentum
inspect joined_statistics "$(checkpoint_file apart 7)"

# A finished run ends cleanly and changes nothing, but puts back a model that a kill kept it from writing.
rm plain/model.h5
ok_ranks 3 climseg-train "${TINY[@]}" --epochs 3 --output plain
expect_stdout '^Finished: all epochs are done, after step 21'
expect_not_in_file "$STDOUT" '^(REPORT|COMPLETED)'
expect_same_run plain.whole plain

# On other ranks, from the middle of an epoch.
ok climseg-train "${LINEAR[@]}" --epochs 2 --batch 3 --output moved.whole
ok_ranks 3 climseg-train "${LINEAR[@]}" --epochs 1 --steps 2 --output moved
ok climseg-train "${LINEAR[@]}" --epochs 2 --batch 3 --output moved
expect_close_weights moved.whole moved

# With another global batch every sample still counts once: weights that stand still give the same scores.
still=("${TINY[@]}" --lr 0 --epochs 1)
ok climseg-train "${still[@]}" --output still.whole
ok climseg-train "${still[@]}" --steps 1 --batch 3 --output still
ok_ranks 2 climseg-train "${still[@]}" --output still
expect_stdout '^Earlier global batch size: 3$'
expect_equal "$(metric still step) $(metric still train_iou)" "3 $(metric still.whole train_iou)"
