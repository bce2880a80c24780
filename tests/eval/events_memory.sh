#!/bin/bash
# climseg-events takes the same memory for 15,000 steps as for 5,000, which are enough to fill HDF5's caches.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4
if sanitized; then
    skip "AddressSanitizer holds on to freed memory"
fi

"$PYTHON" - <<'END'
import numpy as np
from scenes import blobs, global_grid, noise, write

labels = blobs(noise(1, (100, 24, 36), (1, 1, 1)) * 0.7)
for steps in (5000, 15000):
    write(f"{steps}.nc", *global_grid(24, 36), 3 * np.arange(steps), LABELS=np.tile(labels, (steps // 100, 1, 1)))
END

tracking=(climseg-events --min-pixels 2 --min-steps 2)
short=$(peak_kib "${tracking[@]}" --datadir 5000.nc --output 5000)
long=$(peak_kib "${tracking[@]}" --datadir 15000.nc --output 15000)
echo "peak memory: $short KiB for 5,000 steps, $long KiB for 15,000"
# Holding these rows, or the masks, would take over 8 MiB.
expect_number "$(wc -l <15000/tracks.csv)" '>' 225000
expect_number "$long" '<' "$short + 3072"

"$PYTHON" - <<'END'
from scenes import read

ids = read("15000/event_ids.nc", "event_id")
assert ((ids[100:200] > 0) == (ids[9800:9900] > 0)).all() and ids[9999].max() > 10000
END
