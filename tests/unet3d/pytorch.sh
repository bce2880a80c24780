#!/bin/bash
# From files to weights and probabilities, one step agrees with Conv3d and BatchNorm3d in PyTorch.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/unet3d/common.sh
. "$CLIMSEG_SOURCE/tests/unet3d/common.sh"

[[ -x ${CLIMSEG_TORCH_PYTHON:-} ]] || skip "CLIMSEG_TORCH_PYTHON does not name a Python with PyTorch and h5py"

# one_step OUTPUT BACKEND OPTION...
one_step() {
    local train=(climseg-train "${NET[@]}" --backend "$2" --datadir-train data --batch 7 --dropout 0
        --optimizer SGD --lr 1 --output "$1" "${@:3}")
    ok "${train[@]}" --epochs 0
    cp "$1/model.h5" "$1/start.h5"
    ok "${train[@]}" --epochs 1
    ok climseg-predict --backend "$2" --model "$1/model.h5" --datadir data --probabilities --output "$1/masks"
}

series peer
one_step plain cpu --blocks 2 1 1 --window 7
one_step normalised cpu --blocks 2 1 1 --use-batchnorm --periodic
one_step reference reference --blocks 1 2 --use-batchnorm --window 3
one_step shallow reference --blocks 1
PYTHONPATH=$CLIMSEG_SOURCE/tests/peer ok "$CLIMSEG_TORCH_PYTHON" -B "$HERE/compare_with_pytorch.py" \
    plain normalised reference shallow
cat "$STDOUT"
