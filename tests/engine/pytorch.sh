#!/usr/bin/env bash
# Every operation, alone and in random graphs, gives PyTorch's logits, gradients and running statistics.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

[[ -x ${CLIMSEG_TORCH_PYTHON:-} ]] || skip "CLIMSEG_TORCH_PYTHON does not name a Python with PyTorch and h5py"
ok "$CLIMSEG_BUILD/tests/engine/write_cases"
PYTHONPATH=$CLIMSEG_SOURCE/tests/peer ok "$CLIMSEG_TORCH_PYTHON" -B "$CLIMSEG_SOURCE/tests/engine/compare_with_pytorch.py" ./*.h5
expect_equal "$(cat "$STDOUT")" "$(basename -s .c "$CLIMSEG_SOURCE"/core/ops/*.c | grep -vx operation | LC_ALL=C sort | xargs)"
