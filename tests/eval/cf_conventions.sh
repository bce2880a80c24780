#!/bin/bash
# Every kind of NetCDF output passes the IOOS compliance checker at its strictest.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
checker=${CLIMSEG_CF_CHECKER:-compliance-checker}
need_command "$checker"

ok climseg-data synth data --samples 10 --grid 16 24 --layout netcdf --steps-per-file 10
ok climseg-data synth hdf5 --samples 1 --grid 16 24 --start 2001-01-01
train_tiny run --datadir data
ok climseg-predict --model run/model.h5 --datadir data --output masks --probabilities
ok climseg-predict --model run/model.h5 --datadir hdf5 --output masks
ok climseg-data label data --output labels
ok climseg-events --datadir data --output past --min-pixels 1
ok climseg-events --datadir data --fields data --output events --compare past
ok "$checker" --test cf:1.8 --criteria strict {data,masks,labels,events}/*.nc
expect_equal "$(grep -c 'All tests passed' "$STDOUT")" 6
