#!/bin/bash
# What climseg-train does instead of training.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

ok_ranks 2 climseg-train --benchmark --backend cpu --preset small --grid 32 48 --batch 2 --steps 3 \
    --warmup-steps 1 --json results/speed.json
inspect benchmark results/speed.json 4
ok_ranks 2 climseg-train --benchmark --backend cpu --preset small --grid 32 48 --steps 1 --warmup-steps 0 \
    --spatial-partitions 2 --json split.json
inspect benchmark split.json 1
expect_no_file output

ok_ranks 2 climseg-train "${TINY[@]}" --disable-training --epochs 2 --output reading
expect_equal "$(grep -c '^COMPLETED: reading for epoch . (of 2) is 7 samples' "$STDOUT")" 2
expect_no_file reading/model.h5 reading/checkpoint
ok climseg-train "${TINY[@]}" --disable-training --steps 9 --output reading
expect_stdout 'epoch 2 \(of 150\) is 2 samples'
expect_not_in_file "$STDOUT" 'epoch 3'

ok climseg-train "${TINY[@]}" --dry-run
expect_stdout '^Grid: 21 x 30$'
expect_stdout '^bottleneck '
expect_no_file output

# The estimate follows the number of steps. Where the job could not run, the plan is still printed.
ok climseg-train "${TINY[@]}" --dry-run --epochs 10000000
expect_stdout '^Estimated time: [1-9][0-9]*:[0-5][0-9]:[0-5][0-9] for 70000000 steps on 1 rank$'
ok_ranks 2 climseg-train "${TINY[@]}" --dry-run --epochs 3 --spatial-partitions 2 --steps-per-epoch 4
expect_stdout '^Estimated time: 0:00:.. for 12 steps on 2 ranks$'
ok climseg-train "${TINY[@]}" --dry-run --spatial-partitions 2
expect_stdout '^The time cannot be estimated here: .* 2 ranks$'
ok climseg-train "${TINY[@]}" --epochs 1 --output model
ok_ranks 2 climseg-predict --model model/model.h5 --datadir data --output masks --dry-run
expect_stdout '^Planned memory: '
expect_stdout "^Estimated time: 0:00:.. for $(find data -name '*.h5' | wc -l) samples on 2 ranks$"
expect_no_file output masks

# The split that is named fits, and the one before it does not.
large=(climseg-train --dry-run --backend cpu --grid 4320 8640)
memory() {
    ok "${large[@]}" --spatial-partitions "$1"
    sed -n 's/^Memory a rank: \([0-9.]*\) GiB.*/\1/p' "$STDOUT"
}
ok "${large[@]}" --fit-memory 16G
parts=$(sed -n 's/^Smallest --spatial-partitions that fits 16 GiB a rank: \([0-9]*\),.*/\1/p' "$STDOUT")
expect_number "$(memory "$parts")" '<=' 16
expect_number "$(memory $((parts - 1)))" '>' 16
ok climseg-train --dry-run --backend cpu --grid 256 8640 --fit-memory 1M
expect_stdout 'a rank: none; the finest, 4, needs'

ok climseg-train --self-check --backend cpu
expect_number "$(wc -l <"$STDOUT")" '>' 10
