#!/bin/bash
# The library gives its host's CUDA context back.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"
# shellcheck source=tests/library/models.sh
. "$CLIMSEG_SOURCE/tests/library/models.sh"

unset "${!HDF5_@}"
CUDA_VISIBLE_DEVICES=0,1 ok host cuda a/model.h5 b/model.h5 damaged.h5
ok no_memory "${TRIES:-60}" a/model.h5 --backend cuda
