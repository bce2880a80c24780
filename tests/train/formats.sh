#!/bin/bash
# Stored files of every format version stay usable. Those of version 1 were written by release 0.1.0.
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

stored=$CLIMSEG_SOURCE/tests/train/version2
ok_ranks 2 "${run[@]}" --normalize standard --chkpt "$stored/checkpoint.h5" --output resumed2
expect_stdout '^Start: resuming from checkpoint .*after step 5 '
expect_near "$(last_metric resumed2 train_loss)" 0.108966435 1e-6

# predicts FILE CONFUSION
predicts() {
    ok climseg-eval --backend reference --model "$stored/$1.h5" --datadir data --json "$1.json"
    expect_equal "$(jq -c .confusion "$1.json")" "$2"
}
predicts checkpoint '[[20,2453,2591],[0,14,207],[0,238,147]]'
predicts graph '[[264,4795,5],[22,199,0],[17,368,0]]'
predicts window '[[0,5064,0],[0,221,0],[0,385,0]]'
ok climseg-model info "$stored/window.h5"
expect_stdout '^Window: 3 steps, 3 h apart$'
expect_stdout '^Identity: 44c228e6f7dfb628$'
