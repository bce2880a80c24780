#!/bin/bash
# Networks that PyTorch exports give PyTorch's logits, also on another grid than the exported one. CASES names
# others (see export_from_pytorch.py); DeepLab and the dynamo exporter take too long for every run, so
# refusals.sh checks files that dynamo has exported.
# shellcheck source=tests/onnx/common.sh
. "$CLIMSEG_SOURCE/tests/onnx/common.sh"

[[ -x ${CLIMSEG_TORCH_PYTHON:-} ]] || skip "CLIMSEG_TORCH_PYTHON does not name a Python with PyTorch"
CLIMSEG_PYTHON=$CLIMSEG_TORCH_PYTHON need_python torch onnx onnxruntime onnxscript
read -ra cases <<<"${CASES:-$(echo {mixed,periodic,unet}:script:{fixed,open} {tiramisu,cgnet}:script:open)}"
if [[ ${cases[*]} == *deeplab* ]]; then
    need_shared peer/deeplab.py
    PYTHONPATH+=:$SHARED/peer
fi
ok "$PYTHON" "$CLIMSEG_SOURCE/tests/onnx/export_from_pytorch.py" "${cases[@]}"
cat "$STDOUT"
