# shellcheck shell=bash
# Starts a test whose programs find the host stand-in in the place of NVIDIA's libraries.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

mkdir standin
for name in libcuda.so.1 libcudnn.so.9 libnccl.so.2; do
    ln -s "$CLIMSEG_BUILD/tests/gpu/standin/libcuda.so.1" "standin/$name"
done
export LD_LIBRARY_PATH=$SCRATCH/standin${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} CUDA_VISIBLE_DEVICES=0
PATH=$CLIMSEG_BUILD/tests/gpu:$PATH

need_nccl() {
    grep -q '^#define HAVE_NCCL ' "$CLIMSEG_BUILD/config.h" || skip "this build has no NCCL"
}

# shellcheck disable=SC2034 # for the tests
TINY=(--preset small --stem 8 --growth 8 --blocks 1 1)
