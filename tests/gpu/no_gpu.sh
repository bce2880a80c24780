#!/bin/bash
# In any build, a job without a GPU runs on the CPU and pays nothing for NVIDIA's libraries.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

unset SLURM_JOB_GPUS SLURM_STEP_GPUS SLURM_GPUS_ON_NODE
bench=(climseg-train --benchmark --preset small --stem 8 --growth 8 --blocks 1 1 --grid 8 12 --steps 1)

for program in climseg-{train,eval,predict}; do
    ok ldd "$CLIMSEG_BUILD/$program"
    expect_not_in_file "$STDOUT" 'libcuda|libcudnn|libnccl'
done

ok env CUDA_VISIBLE_DEVICES= LD_DEBUG=files "${bench[@]}"
expect_stdout '^Backend: cpu.*chosen since .*(driver|without CUDA)'
expect_not_in_file "$STDERR" 'file=.*lib(cudnn|nccl)'

CUDA_VISIBLE_DEVICES='' run_ranks 2 "${bench[@]}" --backend cuda
expect_error 1 'driver|without CUDA'

# A job that was given GPUs must not spend its time on the CPU.
CUDA_VISIBLE_DEVICES=99 run "${bench[@]}"
expect_error 1 'was given GPUs' '--backend cpu'
if [[ ! -e /dev/nvidiactl && ! -e /dev/dxg ]]; then
    run env -u CUDA_VISIBLE_DEVICES SLURM_JOB_GPUS=0 "${bench[@]}"
    expect_error 1 'was given GPUs'
fi
SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=NoDevFiles ok "${bench[@]}"
