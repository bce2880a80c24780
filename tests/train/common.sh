# shellcheck shell=bash
# What the trainer's tests share: nine scenes on an odd grid in data/, seven to train on and two to validate.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"

ok climseg-data synth --output data --samples 9 --grid 21 30

# A network that takes about a millisecond a step. Dropout is on.
NET=(--backend cpu --preset small --stem 4 --growth 4 --blocks 1 1 --images 0)
TINY=("${NET[@]}" --datadir data --lr 1e-2)
# Steps that are large, so that a wrong sample shows, and linear in the gradient, so that rounding stays small.
# shellcheck disable=SC2034 # for the tests that source this
LINEAR=("${TINY[@]}" --optimizer Momentum --lr 0.05 --loss ce)

# climseg-train, with the faults that its environment asks for; see faults.c.
# shellcheck disable=SC2034
FAULTY=$CLIMSEG_BUILD/tests/train/faulty_train

# The largest relative distance between two models' tensors.
distance() {
    "$CLIMSEG_BUILD/tests/train/model_distance" "$1" "$2"
}

# These take output folders.
expect_close_weights() {
    expect_number "$(distance "$1/model.h5" "$2/model.h5")" '<' 1e-4
}

expect_other_weights() {
    expect_number "$(distance "$1/model.h5" "$2/model.h5")" '>' 1e-3
}

# The reported lines and the rows of metrics.csv, without their times.
records() {
    sed -nE '/^(REPORT|COMPLETED):/ { s/, time .*//; s/ \(of [0-9]+\)//; p }' "$1/training_log.txt"
    sed 's/,[^,]*$//' "$1/metrics.csv"
}

expect_same_run() {
    cmp "$1/model.h5" "$2/model.h5" || fail "$1 and $2 end with different models"
    cmp "$1/best.h5" "$2/best.h5" || fail "$1 and $2 have different best models"
    diff <(records "$1") <(records "$2") || fail "$1 and $2 have different records"
}

# metric OUTPUT COLUMN: its values, one a line.
metric() {
    awk -F, -v name="$2" 'NR == 1 { for (i = 1; i <= NF; i++) if ($i == name) column = i; next }
        column { print $column }' "$1/metrics.csv"
}

last_metric() {
    metric "$@" | tail -n 1
}

# expect_near A B TOLERANCE
expect_near() {
    expect_number "$1" '<=' "$2 + $3"
    expect_number "$1" '>=' "$2 - $3"
}

# The steps of an output's checkpoints, in one line.
checkpoints() {
    find "$1/checkpoint" -name 'checkpoint-*.h5' | sort | sed -E 's/.*-0*([0-9]+)\.h5/\1/' | xargs
}

checkpoint_file() {
    printf '%s/checkpoint/checkpoint-%09d.h5' "$1" "$2"
}

# overwrite FILE OFFSET: damages 16 bytes.
overwrite() {
    printf 'sixteen bad byte' | dd of="$1" bs=1 seek="$2" conv=notrunc status=none
}

# Runs one of inspect_files.py's commands.
inspect() {
    need_python h5py numpy PIL
    "$PYTHON" "$CLIMSEG_SOURCE/tests/train/inspect_files.py" "$@"
}
