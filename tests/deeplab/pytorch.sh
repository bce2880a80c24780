#!/bin/bash
# The whole DeepLabv3+, from a checkpoint in DeepCAM's form, predicts and takes the recipe's step as PyTorch does.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

[[ -x ${CLIMSEG_TORCH_PYTHON:-} ]] || skip "CLIMSEG_TORCH_PYTHON does not name a Python with PyTorch and h5py"
ok climseg-data synth --output data --samples 2 --grid 27 40 --layout deepcam
PYTHONPATH=$CLIMSEG_SOURCE/tests/peer ok "$CLIMSEG_TORCH_PYTHON" -B "$CLIMSEG_SOURCE/tests/deeplab/compare_with_pytorch.py"
cat "$STDOUT"

ok climseg-data stats data --channels TMQ PSL --output stats.h5
run climseg-model info model_step_7.cpt
expect_error 1 'model_step_7.cpt: it has 16 inputs, but ./stats.h5 has 2 channels'
rm stats.h5
run climseg-model info model_step_7.cpt
expect_error 1 'model_step_7.cpt: .* there is no ./stats.h5; copy or link'
run climseg-model info other.pt
expect_error 1 'other.pt: .* no DeepCAM checkpoint' ONNX
