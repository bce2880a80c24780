# shellcheck shell=bash
# What the tests of ONNX share.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

grep -q '^#define HAVE_PROTOBUF_C ' "$CLIMSEG_BUILD/config.h" || skip "this build has no protobuf-c"
export PYTHONPATH=${CLIMSEG_ONNX_PACKAGES:-}:$CLIMSEG_SOURCE/tests/peer

# Runs one of with_onnx.py's commands.
with_onnx() {
    need_python onnx onnxruntime numpy
    ok "$PYTHON" "$CLIMSEG_SOURCE/tests/onnx/with_onnx.py" "$@"
    cat "$STDOUT"
}
