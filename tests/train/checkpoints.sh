#!/bin/bash
# When checkpoints are written, how many stay, and what damage, a full disk or a NaN does to them.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

run=(climseg-train "${TINY[@]}" --epochs 5 --log-every 2)
ok "${run[@]}" --output whole
expect_equal "$(checkpoints whole)" "14 28 35"
ok "${run[@]}" --output steps --chkpt-every 0 --chkpt-every-steps 2
expect_equal "$(checkpoints steps)" "18 20 22 24 26 28 30 32 34 35"
expect_same_run whole steps
ok_ranks 2 "${run[@]}" --output minutes --steps 6 --chkpt-every-minutes 1e-9 --chkpt-keep 3
expect_equal "$(checkpoints minutes)" "4 5 6"
ok "${run[@]}" --output elsewhere --steps 3 --chkpt-dir far/checkpoint --chkpt-every-minutes 60
expect_equal "$(checkpoints far)" 3

# Damaged ones are named and passed over.
overwrite "$(checkpoint_file steps 35)" 9000
truncate -s 5000 "$(checkpoint_file steps 34)"
: >"$(checkpoint_file steps 32)"
ok "${run[@]}" --output steps
expect_stderr 'warning: .*checkpoint-000000035.h5: it is damaged'
expect_stderr 'warning: .*checkpoint-000000034.h5'
expect_stderr 'warning: .*checkpoint-000000032.h5'
expect_stdout '^Start: resuming from checkpoint .*after step 30'
expect_same_run whole steps

overwrite far/checkpoint/checkpoint-000000003.h5 0
run_ranks 2 "${run[@]}" --output elsewhere --chkpt-dir far/checkpoint
expect_error 1 'far/checkpoint: none of its 1 checkpoints is whole'

# A full disk spares the earlier checkpoint, even when only one is kept.
faulty=("$FAULTY" "${run[@]:1}" --chkpt-keep 1)
FAULT_FULL=checkpoint-000000008 run_ranks 2 "${faulty[@]}" --output full2 --chkpt-every 1
expect_error 1 'checkpoint-000000008.h5' 'No space left' 'last good checkpoint is .*000000004.h5'
expect_equal "$(ls -A full2/checkpoint)" checkpoint-000000004.h5
FAULT_FULL=checkpoint-000000028 run "${faulty[@]}" --output full
expect_error 1 'No space left'
FAULT_KILL=checkpoint-000000028 run "${faulty[@]}" --output full
expect_status 137
expect_file full/checkpoint/.checkpoint-000000028.h5.partial
ok "${faulty[@]}" --output full --chkpt-every 0
expect_stdout 'after step 14 '
expect_equal "$(ls -A full/checkpoint)" checkpoint-000000035.h5
expect_same_run whole full

# A loss that is not finite ends all ranks, and nothing of that state is saved.
ok "${run[@]}" --output nan --epochs 1 --optimizer SGD
cp nan/model.h5 good.h5
run_ranks 2 "${run[@]}" --output nan --optimizer SGD --lr 1e30 --resume force
expect_error 1 'loss is not finite at step 9' 'lower --lr' 'last good checkpoint is nan/.*000000007.h5'
run "${run[@]}" --output nan --optimizer SGD --lr 1e300 --resume force --chkpt-every-steps 1
expect_error 1 'weights are not finite after step 8'
expect_equal "$(checkpoints nan)" 7
cmp good.h5 nan/model.h5
