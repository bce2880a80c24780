# shellcheck shell=bash
# Two steps of the narrow DeepLabv3+ on the cpu back end, in cpu/, and its predictions, in masks-cpu/.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"
need_command jq
need_python netCDF4 numpy

ok climseg-data synth --output scenes --samples 4 --grid 49 19
ok "$CLIMSEG_BUILD/tests/deeplab/write_narrow"
TRAIN=(climseg-train --init-weights narrow.h5 --datadir-train scenes --datadir-validation scenes --batch 2 --epochs 1
    --optimizer Momentum --lr 0.02 --loss ce --images 0)
ok "${TRAIN[@]}" --backend cpu --output cpu
PREDICT=(--model cpu/model.h5 --datadir scenes --probabilities)
ok climseg-predict --backend cpu "${PREDICT[@]}" --output masks-cpu

# expect_same_predictions NAME TOLERANCE COMMAND...
expect_same_predictions() {
    ok "${@:3}" "${PREDICT[@]}" --output "masks-$1"
    ok "$PYTHON" -c 'import glob, netCDF4, sys
first, second = ([netCDF4.Dataset(f)["probability"][:] for f in sorted(glob.glob(d + "/*.nc"))] for d in sys.argv[1:])
print(max(abs(a - b).max() for a, b in zip(first, second, strict=True)))' masks-cpu "masks-$1"
    expect_number "$(cat "$STDOUT")" '<' "$2"
}
