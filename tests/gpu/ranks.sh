#!/bin/bash
# Real ranks, with whole samples and with bands, give the weights of one rank: through MPI, and through NCCL.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"

CLIMSEG_SEPARATE_BUFFERS=1 CLIMSEG_GPU_FUSION=1 ok_ranks 3 test_ranks
expect_stdout '3 parts.*gradients by MPI through host memory \(ranks share a GPU\), halos by MPI'
need_nccl
ok test_nccl
CUDA_VISIBLE_DEVICES=0,1,2,3 ok_ranks 4 test_ranks
expect_stdout '2 parts.*gradients by NCCL, halos by NCCL'
expect_stdout '4 parts.*gradients by NCCL, halos by NCCL'
