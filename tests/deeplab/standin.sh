#!/bin/bash
# The narrow DeepLabv3+ trains, resumes and predicts on the GPU stand-in as on the CPU, whole and in bands.
# shellcheck source=tests/deeplab/common.sh
. "$CLIMSEG_SOURCE/tests/deeplab/common.sh"

mkdir standin
for name in libcuda.so.1 libcudnn.so.9; do
    ln -s "$CLIMSEG_BUILD/tests/gpu/standin/libcuda.so.1" "standin/$name"
done
export LD_LIBRARY_PATH=$SCRATCH/standin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} CUDA_VISIBLE_DEVICES=0
exact=(--backend cuda --dtype float32 --deterministic)

ok "${TRAIN[@]}" "${exact[@]}" --output cuda --steps 1
ok_ranks 2 "${TRAIN[@]}" "${exact[@]}" --output cuda --spatial-partitions 2
expect_stdout 'resuming from checkpoint'
expect_close_weights cpu cuda
expect_near "$(last_metric cuda validation_loss)" "$(last_metric cpu validation_loss)" 1e-4

# A GPU predicts in TF32, whose last bit is worth 1e-3.
expect_same_predictions cuda 1e-3 climseg-predict --backend cuda --dtype float32
