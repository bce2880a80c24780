#!/bin/bash
# Bad input ends every rank with one message that says what to do, and leaves no half-written file.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, weather, write

grid, scene = global_grid(17, 24), weather(1, 10, 17, 24)
write("data/a.nc", *grid, np.arange(10), **scene)
write("unlabelled/a.nc", *grid, np.arange(10), TMQ=scene["TMQ"], V850=scene["V850"])
write("later/b.nc", *grid, np.arange(10) + 5, **scene)
write("coarse/a.nc", *global_grid(9, 12), np.arange(10), **weather(1, 10, 9, 12))
write("calendars/a.nc", *grid, np.arange(10), **scene)
write("calendars/b.nc", *grid, np.arange(10) + 10, calendar="noleap", **scene)
write("row/a.nc", grid[0][8:9], grid[1], np.arange(10), LABELS=scene["LABELS"][:, 8:9])
scene["LABELS"][7, 3, 3] = 99
write("spoilt/a.nc", *grid, np.arange(10), **scene)
END
train_tiny run --datadir data
evaluate=(climseg-eval --model run/model.h5 --datadir data)
predict=(climseg-predict --model run/model.h5 --output masks)

run climseg-eval --datadir data
expect_error 2 'either --model FILE or --predictions'
run climseg-predict --datadir data --output masks
expect_error 2 '--model is missing'
run_ranks 2 climseg-eval --model data/a.nc --datadir data
expect_error 1 'data/a.nc'
run_ranks 2 climseg-eval --model run/model.h5 --datadir unlabelled
expect_error 1 'a.nc' 'label|LABELS'
run_ranks 3 climseg-eval --predictions data --datadir spoilt --json scores.json
expect_error 1 'a.nc' 99
expect_no_file scores.json
run climseg-eval --predictions later --datadir data
expect_error 1 'no mask for a.nc\[0\]' '2001-01-01T00:00:00'
run climseg-eval --predictions coarse --datadir data
expect_error 1 '9 x 12' '17 x 24'
run "${evaluate[@]}" --channels TMQ
expect_error 2 'has 1 names' 'TMQ V850'
run_ranks 3 "${evaluate[@]}" --spatial-partitions 2
expect_error 2 'does not divide the 3 ranks' '1, 3'
run_ranks 2 "${evaluate[@]}" --json data/a.nc/scores.json
expect_error 1 'data/a.nc'
expect_not_in_file "$STDOUT" Backend
run "${evaluate[@]}" --json run/model.h5
expect_error 1 'is an input'
run "${evaluate[@]}" --report report --coastlines data/a.nc
expect_error 1 'not a shapefile'
run "${evaluate[@]}" --report report --metrics data/a.nc
expect_error 1 'no column .epoch'

if can_limit_file_size; then
    run bash -c 'ulimit -f 16; exec "$@"' - "${predict[@]}" --datadir data --probabilities
    expect_error 1 'cannot write masks/a.mask.nc: File too large'
    expect_equal "$(ls -A masks)" ''
fi

mkdir twins
cp data/a.nc twins/a.nc
cp data/a.nc twins/a.cdf
run_ranks 2 "${predict[@]}" --datadir twins
expect_error 1 'would both get the mask a.mask.nc'
mv twins/a.nc twins/member1.nc
mv twins/a.cdf twins/member2.nc
run_ranks 2 climseg-events --datadir twins --output events
expect_error 1 'are both at 2001-01-01T00:00:00'
run_ranks 2 climseg-events --datadir row --output events
expect_error 1 'row: its grid of 1 x 24 points has no areas'
run climseg-events --datadir calendars --output events
expect_error 1 standard noleap
run_ranks 3 climseg-events --datadir spoilt --output events
expect_error 1 99
expect_equal "$(ls -A events)" ''
run_ranks 2 climseg-events --datadir data --output events --min-pixels 1 --fields coarse --maximum TMQ
expect_error 1 'is not on the grid'
run climseg-events --datadir data --output events --minimum PSL
expect_error 1 '--fields' PSL
run climseg-events --datadir data --output data
expect_error 2 'is also an input'

ok climseg-events --datadir data --output events
expect_stdout '^Events: 0,'
expect_equal "$(jq '.features | length' events/tracks.geojson)" 0
