#!/bin/bash
# Bad input gets one message and ends every rank, before step 1 where it can be found then.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

# refused STATUS PATTERN OPTION...
refused() {
    local wanted=$1 pattern=$2
    shift 2
    run_ranks "${RANKS:-1}" climseg-train "${NET[@]}" --epochs 1 --log-every 1 --output out "$@"
    expect_error "$wanted" "$pattern"
    expect_not_in_file "$STDOUT" '^REPORT'
}

refused 2 'no training data.*--datadir'
refused 2 'did you mean --epochs' --datadir data --epocs 2
refused 2 'optimizer.*Adam' --datadir data --optimizer LARC-Adan
refused 2 'frequencies has 2 values, but there are 3' --datadir data --frequencies 0.5 0.5
refused 2 'frequencies: value 2' --datadir data --frequencies 0.5 nan 0.5
refused 2 'filter-sz is 4' --datadir data --filter-sz 4
refused 2 'datadir-train' --datadir data --datadir-train data
refused 2 'datadir-validation' --datadir-train data --patience 3
refused 2 'crop 22 8 is larger than the 21 x 30 grid' --datadir data --crop 22 8
refused 2 'warp 6 2 .* 21 x 30 grid .*at most 5 7' --datadir data --warp 6 2
refused 2 'ripple 6 .* 21 x 30 grid .*at most 5' --datadir data --ripple 6
refused 2 'shear 8 .* 21 x 30 grid .*at most 7' --datadir data --shear 8
refused 2 'periodic.*--crop 8 30' --datadir data --crop 8 8 --periodic
refused 1 'none of its 1 sample for training' --datadir data --trn-sz 1

RANKS=2
mkdir empty
refused 1 'empty' --datadir empty
refused 1 'GiB' --benchmark --preset wide --stem 4096 --grid 30000 30000
touch file
refused 1 'file/out' --datadir data --output file/out
refused 1 'file/checkpoints' --datadir data --chkpt-dir file/checkpoints

# spoil: makes a copy of the data, whose first file trains and whose last validates in a chronological split.
spoil() {
    rm -rf bad
    cp -r data bad
    files=(bad/*.h5)
}
spoil
truncate -s 3000 "${files[8]}"
refused 1 "${files[8]}.*cut" --datadir bad
echo text >"${files[8]}"
refused 1 "${files[8]}" --datadir bad
ok climseg-data synth --output small --samples 1 --grid 12 16
cp small/*.h5 "${files[8]}"
refused 1 "${files[8]##*/}.*12 x 16" --datadir bad
spoil
inspect set_value "${files[8]}" climate/labels 7
refused 1 "${files[8]}.*7" --datadir-train data --datadir-validation bad
refused 1 "${files[8]}.*7" --datadir bad --split-mode chronological
# Labels in the validation set do not make up for a training set without any.
spoil
inspect unlabel "${files[@]:0:8}"
refused 1 'no pixel of the training samples has a label' --datadir bad --split-mode chronological
spoil
inspect unlabel "${files[0]}"
ok climseg-train "${NET[@]}" --steps 1 --datadir bad --split-mode chronological --output first-unlabelled

# Damage that only reading the fields shows.
spoil
inspect spoil_fields "${files[3]}"
damaged=(climseg-train "${NET[@]}" --datadir-train bad --datadir-validation bad --epochs 2 --lr 0 --dropout 0)
for parts in 1 2; do
    run_ranks 2 "${damaged[@]}" --spatial-partitions $parts --output stopped
    expect_error 1 "${files[3]}"
    ok_ranks 2 "${damaged[@]}" --spatial-partitions $parts --output skipped$parts --skip-bad-files
    expect_stderr "warning: skipping .*${files[3]}"
    expect_in_file skipped$parts/training_log.txt "^Skipped sample: ${files[3]}$"
    expect_equal "$(grep -c '^Skipped sample' "$STDOUT")" 2
    # The same eight samples in both sets.
    expect_equal "$(last_metric skipped$parts train_iou)" "$(last_metric skipped$parts validation_iou)"
done

# A read error that passes costs nothing.
ok_ranks 2 climseg-train "${TINY[@]}" --epochs 1 --output calm
FAULT_READ=data/data- ok_ranks 2 "$FAULTY" "${TINY[@]}" --epochs 1 --output troubled
expect_stderr 'a read has failed'
expect_same_run calm troubled
