#!/bin/bash
# A mask file of format 1 stays readable: its classes, times, probabilities and the record of its model's split.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
mask=$CLIMSEG_SOURCE/tests/eval/format1.mask.nc

ok climseg-eval --predictions "$mask" --datadir "$mask" --report report
expect_equal "$(jq -c '[.samples, .model_identity, .confusion]' report/scores.json)" \
    '[5,"873969403b42c924",[[227,0,0],[0,22,0],[0,0,31]]]'
expect_in_file report/index.html 'AR, average precision 1.00'
ok climseg-eval --predictions "$mask" --datadir "$mask" --split train --csv train.csv
expect_equal "$(cut -d, -f2 train.csv | paste -sd ' ')" 'step 0 1 2 3'
ok climseg-events --datadir "$mask" --output storms --min-pixels 1 --min-steps 1
expect_in_file storms/events.csv '^1,[12],2001-02-30T00:00:00,'
