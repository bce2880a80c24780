#!/bin/bash
# A narrow DeepLabv3+ on an odd grid trains, resumes, evaluates and predicts alike on the host back ends, on
# several ranks and in bands.
# shellcheck source=tests/deeplab/common.sh
. "$CLIMSEG_SOURCE/tests/deeplab/common.sh"

expect_number "$(distance narrow.h5 cpu/model.h5)" '>' 1e-2
ok "${TRAIN[@]}" --backend reference --output reference
expect_close_weights cpu reference
ok_ranks 3 "${TRAIN[@]}" --backend cpu --output bands --spatial-partitions 3
expect_close_weights cpu bands

ok climseg-train --backend cpu --init-weights narrow.h5 --self-check --grid 33 40 --batch 2

# Batch normalisation is each rank's own, so two ranks are like two passes.
ok "${TRAIN[@]}" --backend cpu --output passes --batch 1 --accumulate 2
ok_ranks 2 "${TRAIN[@]}" --backend cpu --output ranks --batch 1
expect_near "$(last_metric ranks train_loss)" "$(last_metric passes train_loss)" 1e-5

ok "${TRAIN[@]}" --backend cpu --output resumed --steps 1
ok "${TRAIN[@]}" --backend cpu --output resumed
expect_same_run cpu resumed

expect_same_predictions reference 1e-4 climseg-predict --backend reference
expect_same_predictions bands 1e-4 "$MPIEXEC" -n 3 climseg-predict --backend cpu --spatial-partitions 3
ok_ranks 2 climseg-eval --backend cpu --model cpu/model.h5 --datadir scenes --json scores.json
expect_near "$(jq .mean_iou scores.json)" "$(last_metric cpu validation_iou)" 1e-6
