#!/bin/bash
# The 3-D U-Net trains alike on any ranks and in bands, resumes, reads a step once, and refuses what it cannot use.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/unet3d/common.sh
. "$CLIMSEG_SOURCE/tests/unet3d/common.sh"

series training
train=("${NET[@]}" --backend cpu --datadir data --optimizer Momentum --lr 0.05 --epochs 2)
augmented=("${train[@]}" --augment roll mirror --crop 17 22 --warp 2 3 --gain 0.2 --noise 0.1)

ok climseg-train "${augmented[@]}" --batch 4 --output one
expect_stdout '^Window: 5 steps, 6 h apart; 4 of 20 samples lie near'
expect_in_file one/params.yaml '^split-mode: chronological'
ok_ranks 4 climseg-train "${augmented[@]}" --batch 2 --spatial-partitions 2 --cache --read-threads 3 --output four
expect_close_weights one four

normalised=("${train[@]}" --use-batchnorm --batch 2 --normalize running --epochs 1)
ok climseg-train "${normalised[@]}" --output whole
ok_ranks 2 climseg-train "${normalised[@]}" --spatial-partitions 2 --steps 3 --output bands
ok climseg-train "${normalised[@]}" --output bands
expect_close_weights whole bands

ok climseg-train --config one/params.yaml --output resumed --steps 5
run climseg-train --config one/params.yaml --output resumed --window 3
expect_error 1 'window was 5 and is now 3'
ok climseg-train --config one/params.yaml --output resumed --steps 8
cmp one/model.h5 resumed/model.h5

if grep -q '^#define HAVE_PROTOBUF' "$CLIMSEG_BUILD/config.h"; then
    run climseg-model convert one/model.h5 one.onnx
    expect_error 1 'one.onnx' 'one time step'
fi
ok climseg-model info one/model.h5
expect_stdout '^Network: unet3d'
expect_stdout '^Window: 5 steps, 6 h apart$'
ok "$CLIMSEG_BUILD/tests/unet3d/augment_alike" still.nc

# In an epoch, the windows of the 16 training samples hold 18 steps, and those of the 4 others 6.
ok climseg-data stats data --channels TMQ V850
counted 1 train "${train[@]}" --read-threads 3 --output counted
expect_equal "$reads" $((2 * (18 + 6)))
counted 1 train "${train[@]}" --read-threads 3 --cache --output cached
expect_equal "$reads" $((18 + 6))
cmp counted/model.h5 cached/model.h5
# Each rank validates one stretch of 10 samples, and the other's first two steps.
counted 2 train "${NET[@]}" --datadir-train data --datadir-validation data --epochs 1 --steps-per-epoch 1 --output two
expect_number "$reads" '<=' $((2 * 5 + 2 * 12))

run climseg-train "${train[@]}" --window 4
expect_error 2 '--window is 4' 'odd'
run climseg-train "${train[@]}" --network unet --window 3
expect_error 2 '--window is for --network unet3d'
run_ranks 2 climseg-train "${NET[@]}" --datadir-train timeless.nc
expect_error 1 'timeless.nc: it has no time' 'time coordinate'
run climseg-train "${NET[@]}" --datadir-train lone.nc
expect_error 1 'no sample has a step before or after it' '--network unet'

can_feign_nodes || skip "the rest needs several nodes, which only MPICH can feign"

# on_two_nodes COMMAND...: MPICH takes each rank for a node, whose folder is the last argument.
on_two_nodes() {
    MPIR_CVAR_NUM_CLIQUES=2 run_ranks 1 "$@" node0 : -n 1 "$@" node1
}
ok climseg-data synth single --samples 10 --grid 21 30
local_training=(climseg-train "${NET[@]}" --epochs 1 --fs local --output local --datadir)
on_two_nodes climseg-data stage single --split-mode chronological --output
on_two_nodes "${local_training[@]}"
expect_error 1 'only a share of the files' 'stage with --all'
on_two_nodes climseg-data stage single --split-mode chronological --all --output
on_two_nodes "${local_training[@]}"
expect_status 0
