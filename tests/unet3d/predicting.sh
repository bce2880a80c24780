#!/bin/bash
# A window's masks do not depend on files, ranks, bands, tiles or stops, and a step is read once.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/unet3d/common.sh
. "$CLIMSEG_SOURCE/tests/unet3d/common.sh"

series predicting
ok climseg-train "${NET[@]}" --datadir-train nine.nc --epochs 4 --lr 1e-2 --optimizer Adam --periodic --output run
predict=(--model run/model.h5 --probabilities --backend cpu)

counted 1 predict "${predict[@]}" --datadir whole --read-threads 3 --output masks
expect_stdout '^Window: 5 steps, 6 h apart; 8 of 160 samples'
# One more read compares the data with the model's.
expect_equal "$reads" $((160 + 1))
counted 1 eval --model run/model.h5 --datadir whole --split all --csv one.csv
expect_equal "$reads" $((160 + 1))
# Where one rank's stretch ends within a run and another's begins, both read the four steps round the cut.
counted 3 eval --model run/model.h5 --datadir whole --split all --csv three.csv
expect_equal "$reads" $((160 + 1 + 2 * 4))
cmp one.csv three.csv
counted 3 predict "${predict[@]}" --datadir whole --output ranks
expect_equal "$reads" $((160 + 1 + 5 * 4))
diff -r masks ranks

# The last file of each run comes later, which changes the end of the one before it.
mkdir later
mv parts/part12_* later
ok climseg-predict "${predict[@]}" --datadir parts --output joined
mv later/* parts
ok_ranks 2 climseg-predict "${predict[@]}" --datadir parts --output joined
expect_stdout '^Already finished: 4 files'
pairs=()
for run in 0 1; do
    for part in 9:0:7 10:7:8 11:8:41 12:40:80; do
        pairs+=("masks/run$run.mask.nc:${part#*:}" "joined/part${part%%:*}_run$run.mask.nc")
    done
done

for ranks in 1 2 1; do
    run_ranks $ranks climseg-predict "${predict[@]}" --datadir whole --output stopped --max-time 0.001s
    expect_status 75
done
ok_ranks 2 climseg-predict "${predict[@]}" --datadir whole --output stopped
expect_stdout '^Resumed: [3-9] samples'
diff -r masks stopped

averaged=(climseg-predict "${predict[@]}" --mirror --rolls 2 --datadir regridded.nc)
ok "${averaged[@]}" --output regridded
ok_ranks 2 "${averaged[@]}" --spatial-partitions 2 --output bands
ok "${averaged[@]}" --tile 20 24 --output tiles
expect_stdout '^Tiles: '
pairs+=({regridded,bands}/regridded.mask.nc {regridded,tiles}/regridded.mask.nc)

# Of finer steps it takes those that are as far apart as the model's.
ok climseg-predict "${predict[@]}" --datadir nine.nc --output nine
ok climseg-predict "${predict[@]}" --datadir finer.nc --output finer
series same "${pairs[@]}" nine/nine.mask.nc finer/finer.mask.nc:0:17:2
ok climseg-predict "${predict[@]}" --datadir coarser.nc --output coarser
expect_stderr "24 h apart and the training data's 6 h"
ok climseg-predict "${predict[@]}" --datadir lone.nc --output lone
expect_stderr 'sees nothing move'

# Fine-tuning keeps the window, and finds each step's channels by their names.
ok climseg-train --init-weights run/model.h5 --channels latitude V850 TMQ --datadir-train nine.nc --epochs 0 --output tuned
ok climseg-predict --model tuned/model.h5 --probabilities --datadir nine.nc --output tuned/masks

# A committee with a 2-D model gives each its own input, in whichever order.
ok climseg-train "${NET[@]}" --network unet --datadir-train nine.nc --epochs 1 --output flat
ok climseg-predict --probabilities --datadir nine.nc --model {flat,run}/model.h5 --output first
ok climseg-predict --probabilities --datadir nine.nc --model {run,flat}/model.h5 --output second
series same {first,second}/nine.mask.nc {nine,tuned/masks}/nine.mask.nc
