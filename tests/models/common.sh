# shellcheck shell=bash
# What the tests of models from elsewhere share. It follows tests/lib/testing.sh.

# Runs one of with_pytorch.py's commands.
with_pytorch() {
    [[ -x ${CLIMSEG_TORCH_PYTHON:-} ]] || skip "CLIMSEG_TORCH_PYTHON does not name a Python with PyTorch and h5py"
    PYTHONPATH=$CLIMSEG_SOURCE/tests/peer ok "$CLIMSEG_TORCH_PYTHON" -B "$CLIMSEG_SOURCE/tests/models/with_pytorch.py" "$@"
    cat "$STDOUT"
}
