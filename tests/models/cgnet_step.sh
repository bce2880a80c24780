#!/bin/bash
# One training step of CGNet is PyTorch's, on every back end and in bands.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/models/common.sh
. "$CLIMSEG_SOURCE/tests/models/common.sh"

with_pytorch start
ok climseg-data synth --output data --samples 2 --grid 67 41
step=(climseg-train --init-weights start --spacing 0 0 --datadir-train data --batch 2 --steps 1 --optimizer SGD
    --lr 0.5 --loss ce --dtype float32)
ok "${step[@]}" --backend reference --output reference
ok "${step[@]}" --backend cpu --output cpu
ok_ranks 2 "${step[@]}" --backend cpu --spatial-partitions 2 --output bands
outputs=(reference cpu bands)
if grep -q '^#define HAVE_CUDA ' "$CLIMSEG_BUILD/config.h"; then
    mkdir standin
    for name in libcuda.so.1 libcudnn.so.9; do
        ln -s "$CLIMSEG_BUILD/tests/gpu/standin/libcuda.so.1" "standin/$name"
    done
    ok env LD_LIBRARY_PATH="$PWD/standin" CUDA_VISIBLE_DEVICES=0 "${step[@]}" --backend cuda --deterministic --output stand-in
    outputs+=(stand-in)
fi
with_pytorch step data 0.5 "${outputs[@]}"
