#!/bin/bash
# Every operation, alone and in GRAPHS (200) random graphs, comes back from ONNX as it was, and ONNX Runtime
# gives its probabilities.
# shellcheck source=tests/onnx/common.sh
. "$CLIMSEG_SOURCE/tests/onnx/common.sh"

ok "$CLIMSEG_BUILD/tests/onnx/round_trip" "${GRAPHS:-200}"
with_onnx cases ./*.case
