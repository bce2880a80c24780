#!/bin/bash
# A failed allocation fails one call, on all ranks, and loses nothing. TRIES=1000000 fails every one.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/library/models.sh
. "$CLIMSEG_SOURCE/tests/library/models.sh"

ok no_memory "${TRIES:-400}" a/model.h5 --backend cpu --mirror --min-area 1e6 --threads 2
cat "$STDOUT"
ok no_memory "${TRIES:-40}" b/model.h5 --backend cpu
ok_ranks 2 no_memory "${TRIES:-60}" a/model.h5 --backend cpu
if grep -q '^#define HAVE_PROTOBUF_C ' "$CLIMSEG_BUILD/config.h"; then
    ok climseg-model convert a/model.h5 a.onnx
    ok no_memory "${TRIES:-100}" a.onnx --backend cpu
fi
