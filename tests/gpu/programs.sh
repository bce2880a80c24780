#!/bin/bash
# The programs themselves train, resume, evaluate and predict on the GPU back end.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"
need_command h5diff jq
need_python h5py numpy

ok climseg-data synth --output data --samples 10 --grid 16 24
train=(climseg-train "${TINY[@]}" --datadir data --epochs 2 --images 1)

ok "${train[@]}" --output plain
expect_stdout '^Backend: cuda \(GPU 0, host stand-in 0, cuDNN .*there is a GPU'
expect_stdout '^Precision: bfloat16'
expect_in_file plain/time_logger_output/0 ',Backward,'
STANDIN_CAPABILITY=75 ok "${train[@]}" --output old --steps 1
expect_stdout '^Precision: float16'

# The loss scale and the waiting gradient are part of a checkpoint.
exact=(--deterministic --dtype float16 --gradient-lag 1 --use-batchnorm)
ok "${train[@]}" "${exact[@]}" --output unbroken
ok "${train[@]}" "${exact[@]}" --output resumed --steps 5
ok "${train[@]}" "${exact[@]}" --output resumed --no-graphs
expect_stdout 'resuming from checkpoint'
ok h5diff unbroken/model.h5 resumed/model.h5 /weights

score=(climseg-eval --model plain/model.h5 --datadir data)
ok "${score[@]}" --backend reference --json expected.json
ok_ranks 2 "${score[@]}" --backend cuda --dtype float32 --spatial-partitions 2 --json scored.json
ok jq --slurp 'map(.confusion | flatten) | transpose | map(.[0] - .[1] | fabs) | add' expected.json scored.json
expect_number "$(cat "$STDOUT")" '<=' 38 # TF32 may turn near ties: half a percent of the pixels

# In the default precision the GPU errs about as much as the reference does in it, and the mask alone is the same mask.
ok "${train[@]}" --output learnt --deterministic --optimizer Adam --lr 1e-2 --loss ce-dice --dropout 0 --epochs 8
predict=(climseg-predict --model learnt/model.h5 --datadir data)
ok "${predict[@]}" --backend cuda --output masks
ok "${predict[@]}" --backend cuda --output found --probabilities
ok "${predict[@]}" --backend reference --output exact --probabilities
ok "${predict[@]}" --backend reference --output rounded --probabilities --dtype bfloat16
"$PYTHON" - <<'END'
from pathlib import Path

import h5py
import numpy as np


def read(folder, variable):
    return np.concatenate([h5py.File(path)[variable] for path in sorted(Path(folder).glob("*.mask.nc"))])


found, exact, rounded = (read(folder, "probability") for folder in ("found", "exact", "rounded"))
masks = read("masks", "LABELS")
assert len(masks) == 10 and np.bincount(masks.ravel(), minlength=3).min() > 20
assert np.linalg.norm(found - exact) < 2 * np.linalg.norm(rounded - exact)
np.testing.assert_array_equal(masks, found.argmax(axis=1))
assert (masks != exact.argmax(axis=1)).mean() < 0.002
END

# Large enough for engines to be timed.
ok climseg-train --backend cuda --self-check "${TINY[@]}" --grid 64 64
expect_stdout '^ok +64 x 64, against cpu '

# A device reports late, and the same numbers.
same=("${train[@]}" --deterministic --dtype float32 --average-weights 0.9 --steps 6)
for backend in cuda reference; do
    ok "${same[@]}" --backend "$backend" --output "late-$backend" --log-every 2
    sed -nE 's/^REPORT.* step ([0-9]+) .* is ([0-9.]+).*/\1 \2/p' "$STDOUT" >"$backend.txt"
done
expect_number "$(wc -l <cuda.txt)" '>=' 3
expect_equal "$(paste cuda.txt reference.txt | awk '$1 != $3 || ($2 - $4)^2 > 1e-6 * $4^2')" ''

# A plan needs no GPU.
CUDA_VISIBLE_DEVICES='' ok climseg-train --backend cuda --dry-run --benchmark --preset deep
expect_stdout '^Planned memory: [0-9.]+ MiB a GPU'
planned_work() {
    CLIMSEG_GPU_FUSION=0 ok climseg-train --backend cuda --dry-run --preset deep "$@"
    sed -nE 's/^Planned work: ([0-9]+) launches and ([0-9.]+) GB.*/\1 \2/p' "$STDOUT"
}
read -r launches half < <(planned_work --dtype bfloat16)
expect_number "$launches" '>' "$(grep -oE '[0-9]+ (own kernels|of cuDNN)' "$STDOUT" | awk '{ sum += $1 } END { print sum }')"
read -r _ whole < <(planned_work --dtype float32)
expect_number "$whole" '>' "1.99 * $half"
expect_number "$whole" '<' "2.01 * $half"

need_nccl
two=("${train[@]}" --steps 2 --resume never)
# Slurm's --gpus-per-task shows each task one GPU, as number 0.
ok_ranks 1 env CUDA_VISIBLE_DEVICES=3 "${two[@]}" --output bound : \
    -n 1 env CUDA_VISIBLE_DEVICES=2 "${two[@]}" --output bound
expect_stdout '^Backend: cuda \(GPU 0, host stand-in 3, .*gradients by NCCL'
CUDA_VISIBLE_DEVICES=0,1 CLIMSEG_NCCL=0 ok_ranks 2 "${two[@]}" --output staged
expect_stdout 'gradients by MPI through host memory \(CLIMSEG_NCCL=0\)'
