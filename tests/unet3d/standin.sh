#!/bin/bash
# On the stand-in for a GPU, the 3-D U-Net trains in bands, resumes whole and predicts as it does on the CPU.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"
# shellcheck source=tests/unet3d/common.sh
. "$CLIMSEG_SOURCE/tests/unet3d/common.sh"

series peer
train=(climseg-train "${NET[@]}" --datadir-train data --datadir-validation data --batch 4 --use-batchnorm --epochs 1
    --optimizer Momentum --lr 0.05 --dtype float32 --deterministic)
ok "${train[@]}" --backend cpu --output cpu
ok_ranks 2 "${train[@]}" --backend cuda --spatial-partitions 2 --output cuda --steps 1
ok "${train[@]}" --backend cuda --output cuda
expect_close_weights cpu cuda

for backend in cpu cuda; do
    ok climseg-predict --backend $backend --dtype float32 --model cpu/model.h5 --datadir data --mirror \
        --probabilities --output $backend/masks
done
# The convolutions round their inputs to TF32.
TOLERANCE=2e-3 series same {cpu,cuda}/masks/b.mask.nc {cpu,cuda}/masks/c.mask.nc
