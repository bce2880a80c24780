#!/bin/bash
# --min-area clears the patches that SciPy finds too small, for a model and for saved masks alike.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_python numpy scipy netCDF4

"$PYTHON" - <<'END'
import numpy as np
from scenes import global_grid, weather, write

write("in/global.nc", *global_grid(33, 48), np.arange(20), **weather(1, 20, 33, 48))
write("in/regional.nc", *(axis[:30] for axis in global_grid(33, 48)), np.arange(20), **weather(2, 20, 30, 30))
END
train_tiny run --datadir in/global.nc
predict=(climseg-predict --model run/model.h5 --datadir in --probabilities)
ok "${predict[@]}" --output plain
ok "${predict[@]}" --output one --min-area 5e6
# Masks that were finished with other areas are made again.
ok "${predict[@]}" --output each --min-area 0 5e6
ok_ranks 2 "${predict[@]}" --output each --min-area 2e6 8e6

"$PYTHON" - <<'END'
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scenes import cell_areas, patches, read

for name in ("global", "regional"):
    plain, lat, lon, chances = (read(f"plain/{name}.mask.nc", key) for key in ("LABELS", "lat", "lon", "probability"))
    for folder, least in (("one", (5e6, 5e6)), ("each", (2e6, 8e6))):
        wanted = plain.copy()
        for kind, area in enumerate(least, 1):
            for mask in wanted:
                ids = patches(mask == kind, wraps=name == "global")
                areas = np.bincount(ids.ravel(), cell_areas(lat, lon).ravel())
                mask[(ids > 0) & (areas[ids] < area)] = 0
            assert 0 < (wanted == kind).sum() < (plain == kind).sum(), (name, folder, kind)
        assert_array_equal(read(f"{folder}/{name}.mask.nc", "LABELS"), wanted)
        assert_allclose(read(f"{folder}/{name}.mask.nc", "probability"), chances, atol=2e-6)
END

confusion() {
    ok climseg-eval --datadir in --json scores.json "$@"
    jq -c .confusion scores.json
}
filtered=$(confusion --predictions each)
expect_equal "$(confusion --model run/model.h5 --min-area 2e6 8e6)" "$filtered"
expect_equal "$(confusion --predictions plain --min-area 2e6 8e6)" "$filtered"

run_ranks 2 "${predict[@]}" --output refused --min-area 0 1 2
expect_error 2 '--min-area has 3 areas for 3 classes'
expect_no_file refused
run_ranks 2 climseg-eval --predictions plain --datadir in --min-area 0 1 2
expect_error 2 '--min-area has 3 areas for 3 classes'
