#!/bin/bash
# The programs neither allocate nor drain the device for a step or a sample, alone or over NCCL; and engines are
# chosen by their speed.
# shellcheck source=tests/gpu/standin.sh
. "$CLIMSEG_SOURCE/tests/gpu/standin.sh"

ok test_protocol

ok climseg-data synth --output 8 --samples 8 --grid 8 12
ok climseg-data synth --output 20 --samples 20 --grid 8 12

# expect_of_twelve_more COUNTS OPTION RANKS COMMAND...: what all ranks count more if OPTION names the folder of 20
# samples instead of that of 8. The job's start and end cancel out, and so do the stand-in's early copies,
# which are every third.
expect_of_twelve_more() {
    for samples in 8 20; do
        rm -rf out
        STANDIN_COUNTS=1 ok_ranks "${@:3}" --backend cuda "$2" $samples
        expect_stderr '^stand-in: [1-9][0-9]* waits'
        cp "$STDERR" counts-$samples
    done
    expect_equal "$(awk '/^stand-in: / { waits += sign * $2; drains += sign * $4; allocations += sign * $6 }
        END { printf "%d waits, %d drains, %d allocations", waits, drains, allocations }' \
        sign=-1 counts-8 sign=1 counts-20)" "$1"
}

train=(climseg-train "${TINY[@]}" --epochs 1 --log-every 2 --average-weights 0.9 --augment roll mirror --images 1
    --output out)
# A step waits for its upload, and a REPORT line for its score.
expect_of_twelve_more "18 waits, 0 drains, 0 allocations" --datadir-train 1 "${train[@]}" --datadir-validation 8
expect_of_twelve_more "12 waits, 0 drains, 0 allocations" --datadir-validation 1 "${train[@]}" --datadir-train 8
mv out/model.h5 .

# A sample waits for its mask, however many passes it takes.
predict=(climseg-predict --model model.h5 --output out)
expect_of_twelve_more "12 waits, 0 drains, 0 allocations" --datadir 1 "${predict[@]}"
expect_of_twelve_more "12 waits, 0 drains, 0 allocations" --datadir 1 "${predict[@]}" --mirror --probabilities
expect_of_twelve_more "12 waits, 0 drains, 0 allocations" --datadir 1 climseg-eval --model model.h5

need_nccl
export CUDA_VISIBLE_DEVICES=0,1
ok_ranks 2 test_protocol
expect_of_twelve_more "18 waits, 0 drains, 0 allocations" --datadir-train 2 "${train[@]}" --datadir-validation 8
