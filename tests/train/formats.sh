#!/bin/bash
# Files of format version 1 stay usable. These two were written by release 0.1.0.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

stored=$CLIMSEG_SOURCE/tests/train/version1
run=(climseg-train --backend cpu --datadir data --channels TMQ latitude --stem 2 --growth 2 --blocks 1
    --use-batchnorm --gradient-lag 1 --average-weights 0.9 --epochs 2 --images 0)

ok_ranks 2 "${run[@]}" --chkpt "$stored/checkpoint.h5" --output resumed
expect_stdout '^Start: resuming from checkpoint .*after step 5 \(1 epochs and 2 samples\)'
expect_equal "$(metric resumed step | xargs)" "4 8"
expect_equal "$(metric resumed train_loss | head -n 1)" 0.101122067

ok "${run[@]}" --init-weights "$stored/model.h5" --steps 1 --output started
expect_stdout '^Tensors taken: 14 of 14$'
