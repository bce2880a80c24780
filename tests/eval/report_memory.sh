#!/bin/bash
# A report on saved masks takes about the memory of the scores alone, however many samples there are.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4
! sanitized || skip "the sanitizer keeps freed memory"

"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, weather, write

scene = weather(1, 10, 9, 12)
write("few/a.nc", *global_grid(9, 12), np.arange(10), **scene)
for steps in (5000, 15000):
    write(f"{steps}/a.nc", *global_grid(9, 12), np.arange(steps), **{k: np.tile(v, (steps // 10, 1, 1)) for k, v in scene.items()})
END
train_tiny run --datadir few

# The shorter series is enough to fill HDF5's caches, and the 4 MiB that netCDF 4.10 reads ahead.
for steps in 5000 15000; do
    ok climseg-predict --model run/model.h5 --datadir $steps --output masks$steps
    evaluate=(climseg-eval --predictions "masks$steps" --datadir "$steps" --bootstrap 0 --coastlines none)
    extra[steps]=$(($(peak_kib "${evaluate[@]}" --report report$steps) - $(peak_kib "${evaluate[@]}")))
    echo "the report on $steps samples takes ${extra[steps]} KiB"
done
expect_number "${extra[15000]}" '<' "${extra[5000]} + 4096"
expect_equal "$(jq .samples report15000/scores.json)" 15000
