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
set -uo pipefail

here=$(dirname "$(readlink -f "$0")")
PYTHON=${PYTHON:-python3}
PATH=$here/bin:$PATH:/usr/local/cuda/bin
export HYDRA_LAUNCHER=fork PYTHONDONTWRITEBYTECODE=1

if [[ ${1:-} == --stand-in ]]; then
    shift
    libraries=$here/standin grid=(6 8) steps=2 files=2 device=cpu compile_mode=
else
    libraries=$("$PYTHON" -c 'import glob, nvidia
print(":".join(folder for top in nvidia.__path__ for folder in glob.glob(top + "/*/lib")))' 2>/dev/null)
    grid=(768 1152) steps=100 files=64 device=cuda compile_mode=${COMPILE_MODE:-reduce-overhead}
fi
if (($#)) && [[ $1 != --data || ! -d ${2:-} ]]; then
    [[ $1 != --data ]] || echo "$0: error: --data needs a folder, and '${2:-}' is not one" >&2
    sed -n '2,10s/^# \?//p' "$0" >&2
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

peer=("$PYTHON" "$here/peer/time_step.py" --device "$device" --dtype bfloat16 --grid "${grid[@]}")

# time_peer MODE [FLAG...]
time_peer() {
    for preset in deep wide; do
        stage "pytorch-$preset-$1" 60 "${peer[@]}" --preset "$preset" "${@:2}" --warmup-steps 5 \
            --steps $((steps / 3 + 1)) --json "$logs/pytorch-$preset-$1.json"
    done
}

time_climseg() {
    for preset in deep wide; do
        on_gpu "benchmark-$preset" 45 climseg-train --backend cuda --dtype bfloat16 --benchmark --preset "$preset" \
            --grid "${grid[@]}" --warmup-steps $((steps / 10 + 1)) --steps "$steps" --json "$logs/climseg-$preset.json"
    done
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
time_climseg
if "$PYTHON" -c 'import torch' 2>/dev/null; then
    time_peer eager
else
    note skip pytorch "$PYTHON has no torch"
    compile_mode=
fi
prediction_job

# Compiling takes PyTorch minutes, so its cache is filled beside the tests, and it is timed after them.
export TORCHINDUCTOR_CACHE_DIR=$work/inductor
for preset in ${compile_mode:+deep wide}; do
    start_limited 280 "$logs/compile-$preset.log" "${peer[@]}" --preset "$preset" --compile "$compile_mode" --steps 1
done
check_results
main_job
wait
[[ ! $compile_mode ]] || time_peer "$compile_mode" --compile "$compile_mode"
sanitize

note "done" "after $SECONDS s" "the logs are in logs.tar.gz"
cat "$OUT/comparison.txt"
! grep -q '^FAIL' "$OUT/summary.txt"
