#!/bin/bash
# A step neither allocates nor waits, alone or over NCCL; and engines are chosen by their speed.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"

ok test_protocol
need_nccl
CUDA_VISIBLE_DEVICES=0,1 ok_ranks 2 test_protocol
