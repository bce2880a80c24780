# shellcheck shell=bash
# The models a/model.h5 and b/model.h5, which read TMQ and V850, and weather.nc. Source it after testing.sh.
# shellcheck source=tests/eval/training.sh
. "$CLIMSEG_SOURCE/tests/eval/training.sh"
PATH=$CLIMSEG_BUILD/tests/library:$PATH
need_python numpy scipy netCDF4
"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, weather, write

write("train.nc", *global_grid(33, 48), np.arange(10), **weather(1, 10, 33, 48))
write("weather.nc", *global_grid(49, 72), 6 * np.arange(4), **weather(2, 4, 49, 72))
END
train_tiny a --datadir train.nc --periodic --blocks 1 1 --backend cpu
ok climseg-train --network cgnet --channels TMQ V850 --steps 2 --batch 2 --datadir train.nc --images 0 --backend cpu --output b
head -c 3000 a/model.h5 >damaged.h5
