#!/bin/bash
# Where a run starts from, and what it refuses to go on from.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

run=(climseg-train "${TINY[@]}" --chkpt-every 1)
ok "${run[@]}" --epochs 2 --output out
cp -r out before

run "${run[@]}" --epochs 3 --output out --lr 0.5 --loss focal --channels TMQ U850 V850 PSL
expect_error 1 'checkpoint-000000014.h5' 'lr was 0.01 and is now 0.5' 'loss was weighted and is now focal' \
    'channels was .*PRECT.* and is now .*PSL' 'resume force'
run "${run[@]}" --epochs 3 --output out --frequencies 1 1 1
expect_error 1 'frequencies'
run "${run[@]}" --epochs 3 --output out --growth 8 --resume force
expect_error 1 'another network' 'growth was 4 and is now 8' 'init-weights'
run "${run[@]}" --epochs 3 --output out --resume never
expect_error 1 'resume never' 'checkpoint-000000014.h5'
diff -r out before || fail "a refused run changed the output"

# The same settings in other words are no change.
ok "${run[@]}" --steps 15 --output out --lr 0.010 --channels tmq 1 2 10 --optimizer larc_adam --augment none

# Forced onto another optimiser and other channels, it keeps only the weights.
ok "${run[@]}" --steps 16 --output out --optimizer RMSProp --channels TMQ U850 V850 PSL --resume force
expect_stdout '^Forced changes: .*optimizer was LARC-Adam and is now RMSProp'
expect_stdout '^Normalization: from the training samples'
expect_equal "$(inspect training_attributes "$(checkpoint_file out 16)" step updates)" "16 1"

# --chkpt beats the folder's newest, which is kept out of a later restart's way.
ok "${run[@]}" --epochs 2 --output out --chkpt "$(checkpoint_file before 7)"
expect_stdout '^Start: resuming from checkpoint before/.*after step 7'
expect_same_run before out
expect_equal "$(checkpoints out)" "7 14"
expect_file "$(checkpoint_file out 16).set-aside"

# In another folder it has the earlier rows, and a best model even if no epoch beats the earlier ones.
ok "${run[@]}" --epochs 3 --output branch --chkpt "$(checkpoint_file before 14)" --lr 0 --resume force
expect_equal "$(metric branch epoch | xargs)" "1 2 3"
expect_file branch/best.h5

# Another run's models stay, and so does the one that a run starts from.
cp -r before finished
rm -r finished/checkpoint
touch finished/test_pred_epoch9_estep0_rank0.png
run "${run[@]}" --epochs 1 --output finished --seed 3 --resume never
expect_error 1 'finished/model.h5 is the model of another run' --overwrite
run "${run[@]}" --epochs 3 --output finished --chkpt "$(checkpoint_file before 14)"
expect_error 1 'finished/model.h5 is the model of another run'
run "${run[@]}" --epochs 1 --output finished --chkpt-dir apart --init-weights finished/best.h5
expect_error 1 'finished/best.h5 is the model that this run starts from'
rm finished/model.h5
run "${run[@]}" --epochs 1 --output finished --seed 3
expect_error 1 'finished/best.h5 is the model of another run'
cmp finished/best.h5 before/best.h5
ok "${run[@]}" --epochs 1 --output finished --seed 3 --overwrite
expect_no_file finished/test_pred_epoch9_estep0_rank0.png
expect_not_in_file finished/params.yaml overwrite

# Stopped before step 1, it saves its first weights and goes on from them.
ok "${run[@]}" --steps 0 --output first
expect_equal "$(checkpoints first)" 0
ok "${run[@]}" --epochs 2 --output first
expect_same_run before first

# A requeued job, whose command line is the first one's, goes on from its own.
SLURM_RESTART_COUNT=1 ok "${run[@]}" --epochs 2 --output out --chkpt "$(checkpoint_file before 7)"
expect_stdout '^Start: resuming from checkpoint out/.*after step 14'

# A checkpoint beats --init-weights, which needs only /weights.
ok "${run[@]}" --epochs 2 --output out --init-weights missing.h5
inspect weights_only before/model.h5 weights.h5
ok "${run[@]}" --lr 0 --steps 1 --output taken --init-weights weights.h5 --seed 5
expect_stdout '^Start: initial weights from weights.h5'
expect_stdout '^Tensors taken: 14 of 14$'
expect_equal "$(distance before/model.h5 taken/model.h5)" 0

ok "${run[@]}" --lr 0 --steps 1 --output warm --init-weights before/model.h5 --channels V850 PSL TMQ --classes 4
expect_stdout '^Tensors taken: 11 of 14'
expect_stdout '^Tensors taken in part: stem/weight head/'
inspect warm_start before/model.h5 warm/model.h5

run "${run[@]}" --output none --init-weights before/model.h5 --stem 5 --growth 5
expect_error 1 'before/model.h5' 'no filter'
run "${run[@]}" --output none --chkpt before/model.h5
expect_error 1 'before/model.h5' 'init-weights'
inspect set_value weights.h5 weights/head/bias nan
run_ranks 2 "${run[@]}" --output none --init-weights weights.h5
expect_error 1 'weights.h5' 'head/bias' 'finite'
