#!/bin/bash
# Tries climseg on this machine's GPU: the tests, two ranks, compute-sanitizer, and the benchmark beside
# PyTorch. It needs a driver, and a PyTorch with pip's cuDNN (or cuDNN on LD_LIBRARY_PATH).
#
#   run.sh              exits with 0 if nothing failed, 1 if something did, and 77 without a GPU
#   run.sh --stand-in   rehearses on the tests' imitation of a GPU, on a tiny grid
#
# OUT (results) takes the logs, PYTHON names the interpreter, LIMIT_S (470) bounds the whole run, and
# COMPILE_MODE (reduce-overhead, which uses CUDA graphs) is torch.compile's.
set -uo pipefail

here=$(dirname "$(readlink -f "$0")")
OUT=${OUT:-results} PYTHON=${PYTHON:-python3} LIMIT_S=${LIMIT_S:-470}
PATH=$here/bin:$PATH:/usr/local/cuda/bin
export HYDRA_LAUNCHER=fork PYTHONDONTWRITEBYTECODE=1
mkdir -p "$OUT" && OUT=$(readlink -f "$OUT") && work=$(mktemp -d) && : >"$OUT/summary.txt" || exit 1
trap 'jobs -p | xargs -r kill 2>/dev/null; rm -rf "$work"' EXIT

grid=(768 1152) steps=100 device=cuda modes=(eager "${COMPILE_MODE:-reduce-overhead}")
case ${1:-} in
--stand-in) libraries=$here/standin grid=(6 8) steps=2 device=cpu modes=(eager) ;;
"") libraries=$("$PYTHON" -c 'import glob, nvidia
print(":".join(folder for top in nvidia.__path__ for folder in glob.glob(top + "/*/lib")))' 2>/dev/null) ;;
*) sed -n '2,9s/^# \?//p' "$0" >&2 && exit 2 ;;
esac
with_libraries=(env "LD_LIBRARY_PATH=$libraries${libraries:+${LD_LIBRARY_PATH:+:}}${LD_LIBRARY_PATH:-}")

note() {
    printf '%-4s  %-28s %s\n' "$@" | tee -a "$OUT/summary.txt"
}

# limited SECONDS COMMAND...: no longer than that, nor past the end of the whole run.
limited() {
    local left=$((LIMIT_S - SECONDS)) seconds=$1
    shift
    ((left > 0)) || return 124
    timeout --kill-after=5 $((seconds < left ? seconds : left)) "$@" </dev/null
}

# stage NAME SECONDS COMMAND...
stage() {
    local name=$1 seconds=$2 started=$SECONDS status=0
    shift 2
    limited "$seconds" "${with_libraries[@]}" "$@" >"$OUT/$name.log" 2>&1 || status=$?
    case $status in
    0) note ok "$name" "$((SECONDS - started)) s" ;;
    77) note skip "$name" "$(tail -n 1 "$OUT/$name.log")" ;;
    124 | 137) note FAIL "$name" "out of time" ;;
    *) note FAIL "$name" "status $status" && { grep -E 'FAIL|ERROR|rror:' "$OUT/$name.log" | head -n 8; } ;;
    esac
}

# peer PRESET MODE STEPS: prints PyTorch's figures.
peer() {
    local compile=()
    [[ $2 == eager ]] || compile=(--compile "$2")
    limited 330 "$PYTHON" "$here/peer/time_step.py" --device "$device" --dtype bfloat16 --preset "$1" \
        --grid "${grid[@]}" "${compile[@]}" --warmup-steps 5 --steps "$3"
}

check_results() {
    local tiny=(--backend cuda --preset small --datadir "$work/data" --epochs 2 --deterministic)
    stage self-check 40 climseg-train --backend cuda --self-check
    stage steps 90 test_steps
    stage two-ranks-on-one-gpu 60 env "CUDA_VISIBLE_DEVICES=${first_gpu%%,*}" mpiexec -n 2 test_ranks
    if [[ $device == cpu ]]; then
        stage two-ranks-with-nccl 60 env CUDA_VISIBLE_DEVICES=0,1 mpiexec -n 2 test_ranks
    elif (($(nvidia-smi --list-gpus | wc -l) > 1)); then
        stage two-ranks-with-nccl 60 mpiexec -n 2 test_ranks
    else
        note skip two-ranks-with-nccl "there is one GPU"
    fi
    stage data 20 climseg-data synth --output "$work/data" --samples 10 --grid 32 48
    stage train 40 mpiexec -n 2 climseg-train "${tiny[@]}" --output "$work/run"
    stage evaluate 30 climseg-eval --backend cuda --model "$work/run/model.h5" --datadir "$work/data"
}

# Only climseg's kernels are watched: cuDNN's would take most of the time.
sanitize() {
    if [[ $device == cpu ]] || ! command -v compute-sanitizer >/dev/null; then
        note skip compute-sanitizer "it needs a GPU, and must be on the PATH"
        return
    fi
    for tool in memcheck racecheck synccheck; do
        stage "$tool" 50 env CLIMSEG_SEPARATE_BUFFERS=1 compute-sanitizer --tool "$tool" --error-exitcode 9 \
            --report-api-errors no --kernel-name kns=climseg_ test_steps '*bfloat16'
    done
}

first_gpu=${CUDA_VISIBLE_DEVICES:-0}
limited 60 "${with_libraries[@]}" test_steps '*brief*' >"$OUT/start.log" 2>&1
status=$?
if ((status == 77)); then
    cat "$OUT/start.log"
    exit 77
elif ((status == 0)); then
    note ok brief-self-check "$(sed -n 's/^The brief self-check took //p' "$OUT/start.log") (target: under 2 s)"
else
    note FAIL brief-self-check "status $status" && cat "$OUT/start.log"
fi
[[ $device == cpu ]] || nvidia-smi >"$OUT/nvidia-smi.txt"
has_peer=false
"$PYTHON" -c 'import torch' 2>/dev/null && has_peer=true

# Compiling takes PyTorch minutes, so its cache is filled beside the tests. Nothing is timed until it is done.
export TORCHINDUCTOR_CACHE_DIR=$work/inductor
for preset in deep wide; do
    $has_peer && peer "$preset" "${modes[-1]}" 1 >"$OUT/compile-$preset.log" 2>&1 &
done
check_results
sanitize
wait

for preset in deep wide; do
    stage "benchmark-$preset" 45 climseg-train --backend cuda --dtype bfloat16 --benchmark --preset "$preset" \
        --grid "${grid[@]}" --warmup-steps $((steps / 10 + 1)) --steps "$steps" --json "$OUT/climseg-$preset.json"
done
if $has_peer; then
    for mode in "${modes[@]}"; do
        for preset in deep wide; do
            peer "$preset" "$mode" $((steps / 3 + 1)) >"$OUT/pytorch-$preset-$mode.json" \
                2>"$OUT/pytorch-$preset-$mode.log" || note FAIL "pytorch-$preset-$mode" "status $?"
        done
    done
else
    note skip pytorch "$PYTHON has no torch"
fi

echo "=== after $SECONDS s; the logs are in $OUT"
[[ $device == cuda ]] || echo "This was a rehearsal on the host: its speeds mean nothing."
cat "$OUT/summary.txt"
$has_peer && "$PYTHON" "$here/peer/compare.py" "$OUT" | tee "$OUT/comparison.txt"
! grep -q '^FAIL' "$OUT/summary.txt"
