#!/bin/bash
# A GPU that cannot do the job ends every rank with one message.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"

bench=(climseg-train --benchmark "${TINY[@]}" --grid 8 12 --steps 1 --warmup-steps 1)

STANDIN_DRIVER=11080 run "${bench[@]}" --backend cuda
expect_error 1 'driver is too old' 'CUDA 11\.8' 'update the driver'
STANDIN_DRIVER=11080 run_ranks 2 "${bench[@]}"
expect_error 1 'was given GPUs' 'driver is too old'
STANDIN_CAPABILITY=61 run "${bench[@]}"
expect_error 1 'kernels do not load' 'CUDA_ARCHS=61'
STANDIN_CAPABILITY=75 run "${bench[@]}" --dtype bfloat16
expect_error 2 '--dtype bfloat16' 'float16'
CLIMSEG_GPU_FUSION=off run "${bench[@]}"
expect_error 2 "CLIMSEG_GPU_FUSION is 'off'" '0 or 1'
STANDIN_MEMORY_MIB=64 run "${bench[@]}" --grid 1000 1000
expect_error 1 'needs [0-9.]+ GiB of GPU memory, but only 0\.06' '--spatial-partitions'

for backend in cuda cpu; do
    run "${bench[@]}" --backend "$backend" --optimizer SGD --lr 1e30 --steps 4
    expect_error 1 'loss is not finite'
done
STANDIN_WRONG=1 run climseg-train --backend cuda --self-check "${TINY[@]}" --grid 64 64
expect_error 1 'self-check "64 x 64' 'computes wrongly'

# Each rank checks its own GPU, whichever launcher started it.
CUDA_VISIBLE_DEVICES=0,1 STANDIN_WRONG=1 STANDIN_WRONG_GPU=1 run_ranks 2 climseg-train --backend cuda --self-check \
    "${TINY[@]}" --grid 8 8
expect_error 1 'rank 1: self-check'

ok climseg-data synth --output data --samples 10 --grid 16 24
train=(climseg-train --backend cuda "${TINY[@]}" --datadir data --epochs 1)

STANDIN_WRONG=1 run "${train[@]}" --output wrong
expect_error 1 'self-check' 'computes wrongly'
expect_no_file wrong/model.h5

# One rank's trouble is everybody's.
run_ranks 1 "${train[@]}" --output small : -n 1 env STANDIN_MEMORY_MIB=0 "${train[@]}" --output small
expect_error 1 'GPU memory'
need_nccl
CUDA_VISIBLE_DEVICES=0,1 STANDIN_BROKEN_NCCL_RANK=1 run_ranks 2 "${train[@]}" --output broken
expect_error 1 'ncclCommInitRank failed' 'CLIMSEG_NCCL=0'
CUDA_VISIBLE_DEVICES=0,1 STANDIN_LOST_NCCL_RANK=1 TIMEOUT=60 run_ranks 2 "${train[@]}" --output lost
expect_status 1
expect_stderr 'error: .*NCCL failed during a transfer'
