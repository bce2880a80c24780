#!/bin/bash
# The timing logs and the trace hold the same, well nested regions, on one clock for all ranks.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
need_python json
check=("$PYTHON" "$CLIMSEG_SOURCE/tests/infra/regions.py" files)

# File names must stay text in both.
folder='a "quoted", odd\name'
mv data "$folder"

# MPICH takes the ranks for two nodes, whose clocks must then be compared by messages.
MPIR_CVAR_NUM_CLIQUES=2 ok_ranks 2 climseg-train "${TINY[@]}" --datadir "$folder" --epochs 2 --output out \
    --timeline --timeline-steps 3 8
expect_stdout '^Summary of 8 steps on 2 ranks$'
expect_stdout '^  Throughput +[0-9.e+]+ samples/s, [0-9.e-]*[1-9][0-9.e-]* TFLOP/s$'
expect_stdout '^  Read bandwidth +[0-9.]*[1-9][0-9.]* MB/s'
ok "${check[@]}" out 2 8 3 8

# A resumed run appends to a log that was cut in mid-row.
printf '2,0,Forw' >>out/time_logger_output/0
ok climseg-train "${TINY[@]}" --datadir "$folder" --epochs 3 --output out
expect_equal "$(grep -c '^Epoch,Rank' out/time_logger_output/0)" 1
expect_equal "$(grep -c '^[0-9]*,0,Init MPI,' out/time_logger_output/0)" 2
expect_not_in_file out/time_logger_output/0 'Forw[^a]'

ok climseg-train "${TINY[@]}" --datadir "$folder" --epochs 2 --output alone --enable_tf_timeline
ok "${check[@]}" alone 1 16 1 16
