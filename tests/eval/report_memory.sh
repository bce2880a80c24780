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
write("many/a.nc", *global_grid(9, 12), np.arange(10000), **{k: np.tile(v, (1000, 1, 1)) for k, v in scene.items()})
END
train_tiny run --datadir few
ok climseg-predict --model run/model.h5 --datadir many --output masks

evaluate=(climseg-eval --predictions masks --datadir many --bootstrap 0 --coastlines none)
plain=$(peak_kib "${evaluate[@]}")
with_report=$(peak_kib "${evaluate[@]}" --report report)
echo "$plain KiB without the report, $with_report KiB with it"
# Fonts and pictures take the same for any number of samples, and differ between systems.
ok climseg-predict --model run/model.h5 --datadir few --output few_masks
small=(climseg-eval --predictions few_masks --datadir few --bootstrap 0 --coastlines none)
fixed=$(($(peak_kib "${small[@]}" --report few_report) - $(peak_kib "${small[@]}")))
expect_number "$with_report" '<' "$plain + $fixed + 2048"
expect_equal "$(jq .samples report/scores.json)" 10000
