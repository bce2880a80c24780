#!/bin/bash
# The lines and files of a run, read by other tools than its own.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

ok climseg-train "${TINY[@]}" --use-batchnorm --epochs 2 --log-every 7 --images 4 --output out
expect_equal "$(head -n 15 "$STDOUT" | cut -d: -f1 | paste -sd,)" "Learning Rate,Num workers,Local batch size,\
Precision,Batch normalization,Blocks,Growth rate,Filter size,Channels,Loss type,Loss weights,Optimizer type,\
Num training samples,Num validation samples,Backend"
expect_stdout '^Loss weights: 0.000693547 0.959244 0.0400625$'
expect_stdout '^Num training samples: 7$'
expect_stdout '^Start: fresh weights'
number='[0-9]+\.[0-9]{5,}'
expect_stdout "^REPORT: training loss for step 14 \(of 14\) is $number, time $number$"
expect_stdout "^COMPLETED: training loss for epoch 2 \(of 2\) is $number, time $number s$"
for figure in 'training IoU' 'evaluation loss' 'evaluation IoU'; do
    expect_stdout "^COMPLETED: $figure for epoch 2 \(of 2\) is $number$"
done
cmp "$STDOUT" out/training_log.txt
expect_not_in_file "$STDOUT" $'\r'
expect_equal "$(cat "$STDERR")" ""

# The loss in a REPORT line is the mean over its epoch so far.
reported=$(sed -n 's/.*step 14 (of 14) is \(.*\),.*/\1/p' "$STDOUT")
expect_near "$reported" "$(last_metric out train_loss)" 1e-7

inspect model_layout out/model.h5
inspect model_layout "$(checkpoint_file out 14)"
inspect pictures out 2 "$(last_metric out validation_iou)"
expect_equal "$(find out -name '*.png' | wc -l)" 12
for region in 'Init MPI' 'Read Data' 'Init Model' 'Training Loop' Epoch Step IOU 'Eval Loop' 'Wait for Data' \
    Forward Backward Allreduce Optimizer Checkpoint; do
    expect_in_file out/time_logger_output/0 ",$region,"
done

# The saved options repeat the run, and a preset on the command line beats the sizes in them.
ok climseg-train --config out/params.yaml --output again
expect_same_run out again
ok climseg-train --config out/params.yaml --preset wide --growth 8 --dry-run
expect_stdout '^Blocks: 2 2 2 4 5$'
expect_stdout '^Growth rate: 8$'

# Each rank with samples has its own figures and pictures; the common loss is their mean.
ok_ranks 3 climseg-train "${TINY[@]}" --epochs 1 --images 1 --per-rank-output --output ranks
expect_stdout "^COMPLETED: rank 2, training IoU for epoch 1 \(of 1\) is $number$"
expect_not_in_file "$STDOUT" 'rank 2, evaluation'
mean=$(awk '/rank [01], evaluation loss/ { sum += $NF } END { print sum / 2 }' "$STDOUT")
expect_near "$mean" "$(last_metric ranks validation_loss)" 1e-6
expect_file ranks/test_combined_epoch1_estep0_rank{0,1}.png

# The progress bar goes to the screen, never to the log.
ok env CLIMSEG_PROGRESS=1 climseg-train "${TINY[@]}" --epochs 1 --output bar
expect_stdout $'\r.*Training.*epoch 1 of 1'
expect_not_in_file bar/training_log.txt $'\r'
