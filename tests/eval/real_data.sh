#!/bin/bash
# Real files: the labellers' agreement in ClimateNet, and masks for GFS and MERRA-2 on their own coordinates.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"
need_shared data/climatenet
need_python numpy scipy netCDF4
data=$SHARED/data

mkdir all
ln -s "$data"/climatenet/{train,validation}/*.nc all
ok_ranks 2 climseg-eval --predictions all --datadir all --json all.json
expect_equal "$(jq -c '[.dates, .agreement.pairs, (100 * .agreement.per_pair_iou[2] | round)]' all.json)" '[16,24,31]'
ok climseg-eval --predictions all --datadir "$data/climatenet/validation" --json validation.json
expect_equal "$(jq -c '[.agreement.pairs, (100 * .agreement.iou[2] | round)]' validation.json)" '[7,26]'

ok climseg-train --config "$CLIMSEG_SOURCE/slurm/recipes/climatenet-tmq.yaml" --steps 1 --output run \
    --datadir-train "$data/climatenet/train" --datadir-validation "$data/climatenet/train/data-2011-06-01-01-1_0.nc"
mkdir others
ln -s "$data/gfs/gfs-2018080506.nc" "$data/formats/IWV_IVT_MERRA_20170228_00.nc" others
ok climseg-predict --model run/model.h5 --datadir others --output masks
"$PYTHON" - <<'END'
from numpy.testing import assert_array_equal
from scenes import read

for name in ("gfs-2018080506", "IWV_IVT_MERRA_20170228_00"):
    lat, lon = (read(f"others/{name}.nc", axis) for axis in ("lat", "lon"))
    assert_array_equal(read(f"masks/{name}.mask.nc", "lat"), lat)
    assert_array_equal(read(f"masks/{name}.mask.nc", "lon"), lon)
    assert read(f"masks/{name}.mask.nc", "LABELS").shape == (1, len(lat), len(lon))
END
