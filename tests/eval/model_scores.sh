#!/bin/bash
# climseg-eval repeats the trainer's split and score, from the model or its masks, on any ranks and bands.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"

ok climseg-data synth --output data --samples 30 --grid 33 48
for mode in random chronological; do
    train_tiny "$mode" --datadir data --split-mode "$mode" --trn-sz 26 --epochs 2
    samples=$(sed -n 's/^Num validation samples: //p' "$STDOUT")
    iou=$(sed -n 's/^COMPLETED: evaluation IoU .* is //p' "$STDOUT" | tail -n 1)
    ok climseg-eval --model "$mode/model.h5" --datadir data --split validation --json "$mode.json" --csv "$mode.csv"
    expect_not_in_file "$STDERR" 'not the set'
    expect_equal "$(jq .samples "$mode.json")" "$samples"
    expect_number "$(jq "(.mean_iou - $iou) | fabs" "$mode.json")" '<' 2e-6
done
if cmp -s <(cut -d, -f1 random.csv) <(cut -d, -f1 chronological.csv); then
    fail "both modes chose the same samples"
fi

same_scores() {
    expect_equal "$(jq -c 'del(.source)' again.json)" "$(jq -c 'del(.source)' chronological.json)"
}
evaluate=(climseg-eval --datadir data --split validation --json again.json)
ok_ranks 3 "${evaluate[@]}" --model chronological/model.h5
same_scores
ok_ranks 4 "${evaluate[@]}" --model chronological/model.h5 --spatial-partitions 2 --report report
same_scores
ok climseg-predict --model chronological/model.h5 --datadir data --output masks
ok "${evaluate[@]}" --predictions masks
same_scores

ok climseg-eval --model random/model.h5 --datadir data
expect_stdout '^Samples: 30$'
files=(data/data-*)
ok_ranks 2 climseg-eval --model random/model.h5 --datadir "${files[0]}"
expect_stdout '^Samples: 1$'

train_tiny folders --datadir-train data --datadir-validation "${files[0]}" --steps 1
run climseg-eval --model folders/model.h5 --datadir data --split test
expect_error 2 '--datadir-train'
rm "${files[@]:20}"
ok climseg-eval --model random/model.h5 --datadir data --split train
expect_stderr 'had 26 samples.*not the set'
