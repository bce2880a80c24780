# shellcheck shell=bash
# What the tests of the 3-D U-Net share. Source it after testing.sh.
need_python numpy scipy netCDF4
HERE=$CLIMSEG_SOURCE/tests/unet3d

series() {
    PYTHONPATH=$CLIMSEG_SOURCE/tests/eval ok "$PYTHON" "$HERE/series.py" "$@"
}

# shellcheck disable=SC2034 # for the tests
NET=(--network unet3d --channels TMQ V850 --stem 4 --blocks 1 1 --loss ce --images 0)

# counted RANKS PROGRAM OPTION...: sets $reads to the number of times that any rank read a step's fields.
counted() {
    rm -f reads.txt
    READS=reads.txt ok_ranks "$1" "$CLIMSEG_BUILD/tests/unet3d/counting_$2" "${@:3}"
    # shellcheck disable=SC2034 # for the tests
    reads=$(wc -l <reads.txt)
}

expect_close_weights() {
    expect_number "$("$CLIMSEG_BUILD/tests/train/model_distance" "$1/model.h5" "$2/model.h5")" '<' 1e-4
}
