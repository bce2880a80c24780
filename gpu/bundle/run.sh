#!/bin/bash
# Tries climseg on this machine's GPU: the benchmark beside PyTorch, a whole prediction job, the tests and
# compute-sanitizer. It needs a driver, and a PyTorch with pip's cuDNN (or cuDNN on LD_LIBRARY_PATH).
#
#   run.sh [--stand-in] [--data DIR [TRAINING-OPTION...]]
#
# --data also trains and evaluates on DIR, or on DIR/train and DIR/validation. --stand-in rehearses on the
# tests' imitation of a GPU, on a tiny grid. The status is 0 if nothing failed, else 1, and 77 without a GPU.
# OUT (results) takes summary.txt, comparison.txt and logs.tar.gz. PYTHON names the interpreter, LIMIT_S (560)
# bounds the whole run, and COMPILE_MODE (reduce-overhead, which uses CUDA graphs) is torch.compile's.
# COMPILED (deep wide) names the networks that PyTorch also compiles; deeplab and cgnet need a longer LIMIT_S.
set -uo pipefail

here=$(dirname "$(readlink -f "$0")")
PYTHON=${PYTHON:-python3}
PATH=$here/bin:$PATH:/usr/local/cuda/bin
export HYDRA_LAUNCHER=fork PYTHONDONTWRITEBYTECODE=1

if [[ ${1:-} == --stand-in ]]; then
    shift
    libraries=$here/standin grid=(6 8) steps=2 files=2 device=cpu peer_warmup=0 compiled=
else
    libraries=$("$PYTHON" -c 'import glob, nvidia
print(":".join(folder for top in nvidia.__path__ for folder in glob.glob(top + "/*/lib")))' 2>/dev/null)
    grid=(768 1152) steps=100 files=64 device=cuda peer_warmup=5 compiled=${COMPILED-deep wide}
fi
networks=(deep wide deeplab cgnet) compile_mode=${COMPILE_MODE:-reduce-overhead}
if (($#)) && [[ $1 != --data || ! -d ${2:-} ]]; then
    [[ $1 != --data ]] || echo "$0: error: --data needs a folder, and '${2:-}' is not one" >&2
    sed -n '2,11s/^# \?//p' "$0" >&2
    exit 2
fi
data=${2:-} training_options=("${@:3}")
with_libraries=(env "LD_LIBRARY_PATH=$libraries${libraries:+${LD_LIBRARY_PATH:+:}}${LD_LIBRARY_PATH:-}")
first_gpu=${CUDA_VISIBLE_DEVICES:-0}

# shellcheck source=gpu/bundle/stages.sh
. "$here/stages.sh"

short_check() {
    stage short-check 60 "${with_libraries[@]}" test_steps '*brief*'
    ((stage_status != 77)) || exit 77
    [[ $device == cpu ]] || nvidia-smi >"$logs/nvidia-smi.txt"
    sed -n 's/^The brief self-check took .*/      & (target: under 2 s)/p' "$logs/short-check.log" | record
}

# on_gpu NAME SECONDS COMMAND...
on_gpu() {
    stage "$1" "$2" "${with_libraries[@]}" "${@:3}"
}

# describe NETWORK: sets the options of both sides in `sample`, climseg's own in `ours`, and `timed_steps`.
describe() {
    sample=(--dtype bfloat16 --grid "${grid[@]}") ours=(--preset "$1") timed_steps=$steps
    [[ $1 == deeplab || $1 == cgnet ]] || return 0
    # The batch of MLPerf's best figure. A rehearsal has the least that PyTorch can pad and normalise.
    sample+=(--batch 8) ours=(--network "$1") timed_steps=$((steps / 5 + 1))
    [[ $device == cuda ]] || sample=(--dtype float32 --grid 32 32)
    [[ $1 == cgnet ]] || ours+=(--optimizer LAMB --clip-norm 1 --weight-decay 0.01 --decay-vectors)
}

peer=("$PYTHON" "$here/peer/time_step.py" --device "$device")

# time_peer NETWORK MODE [FLAG...]
time_peer() {
    describe "$1"
    stage "pytorch-$1-$2" 60 "${peer[@]}" --network "$1" "${sample[@]}" "${@:3}" --warmup-steps "$peer_warmup" \
        --steps $((timed_steps / 3 + 1)) --json "$logs/pytorch-$1-$2.json"
}

# time_climseg NETWORK [SUFFIX]
time_climseg() {
    local pace=0 name=$1${2:-}
    describe "$1"
    # The stand-in would take minutes over 56 million weights, so it only goes through the motions.
    [[ $1 != deeplab ]] || pace=1
    on_gpu "benchmark-$name" 45 env STANDIN_PACE_MS=$pace climseg-train --backend cuda --benchmark "${ours[@]}" \
        "${sample[@]}" --warmup-steps $((timed_steps / 10 + 1)) --steps "$timed_steps" --json "$logs/climseg-$name.json"
}

# From a long series of NetCDF files to masks, and then the first file's masks against the CPU's.
prediction_job() {
    local scenes=$work/scenes series=$work/series model=$work/deep/model.h5 size=("${grid[@]}") first
    [[ $device == cuda ]] || size=(16 24)
    stage scenes 40 climseg-data synth "$scenes" --samples 8 --grid "${size[@]}" --layout netcdf --steps-per-file 8
    first=$(echo "$scenes"/*.nc)
    mkdir "$series"
    for ((file = 0; file < files; file++)); do
        ln "$first" "$series/$file.nc"
    done
    on_gpu train-deep 40 climseg-train --backend cuda --datadir-train "$first" --datadir-validation "$first" \
        --steps "$steps" --lr 1e-3 --images 0 --output "$work/deep"
    on_gpu "predict-$((8 * files))-samples" 60 climseg-predict --backend cuda --model "$model" --datadir "$series" \
        --output "$work/masks"
    stage score-masks 20 climseg-eval --predictions "$work/masks" --datadir "$series/0.nc" --json "$logs/masks-cuda.json"
    stage score-on-cpu 60 climseg-eval --backend cpu --model "$model" --datadir "$first" --json "$logs/masks-cpu.json"
    stage masks-agree 10 "$PYTHON" "$here/peer/same_scores.py" "$logs"/masks-{cuda,cpu}.json
}

check_results() {
    on_gpu self-check 40 climseg-train --backend cuda --self-check
    for preset in deep wide; do
        on_gpu "whole-step-$preset" 90 climseg-train --backend cuda --self-check --preset "$preset" --grid "${grid[@]}"
    done
    on_gpu steps 90 test_steps
    on_gpu nccl-on-one-rank 30 test_nccl
    on_gpu two-ranks-on-one-gpu 60 env "CUDA_VISIBLE_DEVICES=${first_gpu%%,*}" mpiexec -n 2 test_ranks
    if [[ $device == cpu ]]; then
        on_gpu two-ranks-with-nccl 60 env CUDA_VISIBLE_DEVICES=0,1 mpiexec -n 2 test_ranks
    elif (($(nvidia-smi --list-gpus | wc -l) > 1)); then
        on_gpu two-ranks-with-nccl 60 mpiexec -n 2 test_ranks
    else
        note skip two-ranks-with-nccl "there is one GPU"
    fi
}

# What slurm/train.sh and slurm/eval.sh run, on two ranks.
main_job() {
    local sets=(--datadir "$data") scored=(--datadir "$data" --split validation)
    if [[ ! $data ]]; then
        note skip main-job "no --data was named"
        return
    elif [[ -d $data/train && -d $data/validation ]]; then
        sets=(--datadir-train "$data/train" --datadir-validation "$data/validation") scored=(--datadir "$data/validation")
    fi
    on_gpu main-job-train 120 mpiexec -n 2 climseg-train --backend cuda --epochs 2 "${sets[@]}" \
        "${training_options[@]}" --output "$work/main"
    on_gpu main-job-eval 60 climseg-eval --backend cuda --model "$work/main/best.h5" "${scored[@]}"
    record <"$logs/main-job-eval.log"
}

# Only climseg's kernels are watched: cuDNN's would take most of the time.
sanitize() {
    if [[ $device == cpu ]] || ! command -v compute-sanitizer >/dev/null; then
        note skip compute-sanitizer "it needs a GPU, and must be on the PATH"
        return
    fi
    for tool in memcheck racecheck synccheck; do
        on_gpu "$tool" 50 env CLIMSEG_SEPARATE_BUFFERS=1 compute-sanitizer --tool "$tool" --error-exitcode 9 \
            --report-api-errors no --kernel-name kns=climseg_ test_steps '*bfloat16'
    done
}

[[ $device == cuda ]] || echo "This is a rehearsal on the host: its speeds mean nothing." | record
short_check
for network in "${networks[@]}"; do
    time_climseg "$network"
done
CLIMSEG_GPU_FUSION=0 time_climseg deep -unfused
if "$PYTHON" -c 'import torch' 2>/dev/null; then
    for network in "${networks[@]}"; do
        time_peer "$network" eager
    done
else
    note skip pytorch "$PYTHON has no torch"
    compiled=
fi
prediction_job

# Compiling takes PyTorch minutes, so its cache is filled beside the tests, and it is timed after them.
export TORCHINDUCTOR_CACHE_DIR=$work/inductor
for network in $compiled; do
    describe "$network"
    start_limited 280 "$logs/compile-$network.log" "${peer[@]}" --network "$network" "${sample[@]}" \
        --compile "$compile_mode" --steps 1
done
check_results
main_job
wait
for network in $compiled; do
    time_peer "$network" "$compile_mode" --compile "$compile_mode"
done
sanitize

note "done" "after $SECONDS s" "the logs are in logs.tar.gz"
cat "$OUT/comparison.txt"
! grep -q '^FAIL' "$OUT/summary.txt"
