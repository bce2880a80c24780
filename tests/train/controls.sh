#!/bin/bash
# Schedules, early stopping, class weights, weight averaging and precisions.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

# One step an epoch, so metrics.csv shows each step's rate.
ok_ranks 2 climseg-train "${LINEAR[@]}" --epochs 6 --steps-per-epoch 1 --lr 0.4 --lr-warmup 2 \
    --lr-schedule polynomial --output falling
expect_equal "$(metric falling learning_rate | xargs)" "0.2 0.4 0.4 0.3 0.2 0.1"
# And it is the rate that is applied.
ok_ranks 2 climseg-train "${LINEAR[@]}" --steps 1 --lr 0.2 --output constant
ok_ranks 2 climseg-train "${LINEAR[@]}" --steps 1 --lr 0.8 --lr-warmup 4 --output warming
cmp constant/model.h5 warming/model.h5

# Weights that stand still never beat the first epoch, also after a restart.
for _ in first again; do
    ok_ranks 2 climseg-train "${TINY[@]}" --lr 0 --patience 2 --output patient
    expect_stdout '^Finished: .*--patience epochs, after step 12'
done

# best.h5 is the model of the epoch with the highest IoU, and --target-iou ends there.
learning=(climseg-train "${TINY[@]}" --frequencies auto --class-weights inverse-sqrt --epochs 8 --chkpt-every 1)
ok "${learning[@]}" --output learning
read -ra weights < <(sed -n 's/^Loss weights: //p' "$STDOUT")
inspect class_weights 0.5 "${weights[@]}"
expect_number "$(last_metric learning train_loss)" '<' "0.8 * $(metric learning train_loss | head -n 1)"
read -r epoch iou < <(metric learning validation_iou | awk '$1 > most { most = $1; at = NR } END { print at, most }')
expect_equal "$(distance learning/best.h5 "$(checkpoint_file learning $((7 * epoch)))")" 0
ok "${learning[@]}" --output target --epochs 9 --target-iou "$(awk "BEGIN { print $iou - 1e-6 }")"
expect_stdout "^Finished: .*--target-iou, after step $((7 * epoch))"

# A class that is absent gets no weight.
ok climseg-train "${TINY[@]}" --classes 4 --dry-run
read -ra weights < <(sed -n 's/^Loss weights: //p' "$STDOUT")
inspect class_weights 1 "${weights[@]}"

# Averaging leaves the training as it is, across a validation too. Evaluation needs only the model, with its
# latitude channel, to find the logged IoU.
short=("${LINEAR[@]}" --channels TMQ V850 latitude --augment mirror --loss weighted --batch 3 --epochs 2)
ok climseg-train "${short[@]}" --chkpt-every-steps 1 --output raw
ok climseg-train "${short[@]}" --average-weights 0.7 --output averaged
inspect average averaged/model.h5 0.7 raw/checkpoint/*.h5
cmp <(metric raw train_loss) <(metric averaged train_loss)
ok climseg-eval --backend cpu --model averaged/model.h5 --datadir data --split validation --json score.json
expect_near "$(jq .mean_iou score.json)" "$(last_metric averaged validation_iou)" 1e-6

# With a lag the first step changes nothing, and the second applies the first gradient.
ok_ranks 2 climseg-train "${LINEAR[@]}" --steps 2 --lr 0.2 --gradient-lag 1 --output lagged
expect_close_weights constant lagged

# Lower precisions take float32's step up to their rounding, as the reference does; a checkpoint moves between them.
ok climseg-train "${LINEAR[@]}" --steps 1 --lr 0 --output initial
for dtype in float16 bfloat16; do
    ok_ranks 2 climseg-train "${LINEAR[@]}" --steps 1 --lr 0.2 --dtype $dtype --no-graphs --output $dtype
    expect_stdout "^Precision: $dtype$"
    expect_stdout '^Backend: cpu.*rounded'
    inspect rounded_step $dtype {initial,constant,$dtype}/model.h5
    ok_ranks 2 climseg-train "${LINEAR[@]}" --steps 1 --lr 0.2 --dtype $dtype --backend reference --output plain-$dtype
    expect_close_weights plain-$dtype $dtype
done
scale=$(inspect training_attributes "$(checkpoint_file float16 1)" loss_scale)
expect_number "$scale" '>' 1
ok climseg-train "${LINEAR[@]}" --steps 2 --lr 0.2 --dtype float16 --output bfloat16
expect_equal "$(inspect training_attributes "$(checkpoint_file bfloat16 2)" loss_scale updates)" "$scale 2"

# One huge weight makes the scaled gradient overflow: all ranks skip the step, and the scale falls.
inspect set_value constant/model.h5 weights/head/weight 3000
ok_ranks 2 climseg-train "${LINEAR[@]}" --steps 1 --dtype float16 --init-weights constant/model.h5 \
    --output overflow
expect_stdout '^Steps skipped for float16 overflow: 1;'
expect_close_weights constant overflow
expect_number "$(inspect training_attributes "$(checkpoint_file overflow 1)" loss_scale)" '==' "$scale / 2"
