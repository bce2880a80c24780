#!/bin/bash
# The whole DeepLabv3+, from a checkpoint in DeepCAM's form, predicts and takes the recipe's step as PyTorch does.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

[[ -x ${CLIMSEG_TORCH_PYTHON:-} ]] || skip "CLIMSEG_TORCH_PYTHON does not name a Python with PyTorch and h5py"
! sanitized || skip "56 million weights take minutes with sanitizers; everywhere.sh runs the same code"
ok climseg-data synth --output data --samples 2 --grid 27 40 --layout deepcam
# Fresh pages would take half of the time.
export MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=68719476736
PYTHONPATH=$CLIMSEG_SOURCE/tests/peer ok "$CLIMSEG_TORCH_PYTHON" -B "$CLIMSEG_SOURCE/tests/deeplab/compare_with_pytorch.py"
cat "$STDOUT"

# ends.pt has only the first and the last filter.
run climseg-model info ends.pt
expect_error 1 "ends.pt: it lacks the tensor .*, so it is not DeepCAM's"
rm stats.h5
run climseg-model info ends.pt
expect_error 1 'ends.pt: .* there is no ./stats.h5; copy or link'
ok climseg-data stats data --channels TMQ PSL --output stats.h5
run climseg-model info ends.pt
expect_error 1 'ends.pt: it has 16 inputs, but ./stats.h5 has 2 channels'
run climseg-model info other.pt
expect_error 1 'other.pt: .* no DeepCAM checkpoint' ONNX
