#!/bin/bash
# Nothing but a command's own results is replaced without --overwrite, and results of two runs are not mixed.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"

scenes=(--samples 10 --grid 16 24 --layout netcdf --steps-per-file 5)
ok climseg-data synth data "${scenes[@]}"
ok climseg-data synth member2 "${scenes[@]}" --seed 2
train_tiny run --datadir data
train_tiny run2 --datadir data --seed 2
name=data-2000-01-01-00-1
predict=(climseg-predict --model run/model.h5 --coastlines none)
evaluate=(climseg-eval --model run/model.h5 --datadir data --coastlines none)
events=(climseg-events --datadir data --min-pixels 1 --min-steps 1 --coastlines none)

# refused FILE REASON COMMAND...: the file stays, unless --overwrite is added. It is then put back.
refused() {
    local file=$1 reason=$2
    shift 2
    cp -p "$file" kept
    run_ranks 2 "$@"
    expect_error 1 "$file $reason" --overwrite
    cmp kept "$file"
    ok "$@" --overwrite
    ! cmp -s kept "$file" || fail "--overwrite has not replaced $file"
    mv kept "$file"
}

refused data/$name.nc 'exists, and is not' "${evaluate[@]}" --csv data/$name.nc
refused run/metrics.csv 'exists, and is not' "${evaluate[@]}" --csv run/metrics.csv
refused run/best.h5 'exists, and is not' climseg-train --benchmark --preset small --grid 8 8 --steps 1 --json run/best.h5
refused run/metrics.csv 'exists, and is not' climseg-data synth one --samples 1 --tracks run/metrics.csv
cp -r data copy
refused copy/$name.nc 'holds other data' climseg-data synth copy "${scenes[@]}" --seed 4
run "${evaluate[@]}" --json both --csv both
expect_error 2 '--json and --csv'

ok "${evaluate[@]}" --report report
ok "${evaluate[@]}" --report report
refused report/index.html 'exists, and is not' "${events[@]}" --output report
ok "${events[@]}" --output events
refused events/index.html 'exists, and is not' "${evaluate[@]}" --report events
ok "${events[@]}" --output events --no-id-mask
expect_no_file events/event_ids.nc

ok climseg-data label data --output labels
refused labels/$name.mask.nc 'holds the labels' "${predict[@]}" --datadir data/$name.nc --output labels
refused labels/$name.mask.nc 'is the mask of another file' climseg-data label member2/$name.nc --output labels
ok "${predict[@]}" --datadir data --output masks
refused masks/$name.mask.nc "holds a model's" climseg-data label data/$name.nc --output masks
refused masks/$name.mask.nc 'is the mask of another file' "${predict[@]}" --datadir member2/$name.nc --output masks
echo mine >masks/$name.00002.png
refused masks/$name.00002.png 'exists, and is not' "${predict[@]}" --datadir data --output masks --png
cp data/$name.nc masks/$name.mask.nc
refused masks/$name.mask.nc 'was not written by climseg' "${predict[@]}" --datadir data/$name.nc --output masks

# The same command after more training replaces its masks, and masks of two models are named.
ok "${predict[@]}" --datadir data --output mixed
cp run2/model.h5 run/model.h5
ok "${predict[@]}" --datadir data/$name.nc --output mixed
expect_stdout '^Predicted: 5 samples'
ok_ranks 2 climseg-eval --predictions mixed --datadir data --json scores.json
expect_stderr "warning: mixed: $name.mask.nc and .* do not come from the same model"
expect_equal "$(jq .model_identity scores.json)" null
ok climseg-eval --predictions mixed --datadir data/$name.nc --json scores.json
expect_equal "$(jq '.model_identity | length' scores.json)$(cat "$STDERR")" 16
ok climseg-events --datadir mixed --output events
expect_stderr 'do not come from the same model'

ok climseg-data import data --output imported
refused imported/$name.h5 'was imported from other inputs' climseg-data import member2/$name.nc --output imported
expect_stderr 'warning: imported also holds 5 files'
refused imported/$name.h5 'is from an import in the other form' climseg-data import data --merged --output imported
rm imported/$name.h5
expect_equal "$(ls -A imported)" merged.h5
refused imported/merged.h5 'is from an import in the other form' climseg-data import data --output imported
refused one/$name.h5 'was not written by climseg-data import' climseg-data import data --output one
refused member2/$name.nc 'is no staged copy' climseg-data stage data --output member2

# A file that takes another's place, with its size and time, is another file.
mkdir moving
cp data/$name.nc moving
ok climseg-data synth later "${scenes[@]}" --start 2015-01-01
touch -r moving/$name.nc later/data-2015-01-01-00-1.nc
expect_equal "$(stat -c %s moving/$name.nc)" "$(stat -c %s later/data-2015-01-01-00-1.nc)"
make_all() {
    ok "${predict[@]}" --datadir moving --output "$1/masks"
    ok climseg-data label moving --output "$1/labels"
    ok climseg-data import moving --merged --output "$1/merged"
    ok climseg-data stage moving --output "$1/staged"
}
make_all stale
mv later/data-2015-01-01-00-1.nc moving/$name.nc
make_all stale
make_all fresh
diff -r stale fresh

# Links, pipes and devices are written to.
ln -s elsewhere/real.json link.json
mkfifo pipe
cat pipe >from_pipe.csv &
ok "${evaluate[@]}" --json link.json --csv pipe
wait $!
[[ -L link.json && -p pipe ]] || fail "a link or a pipe was replaced"
expect_equal "$(jq .samples elsewhere/real.json) $(wc -l <from_pipe.csv)" '10 11'
ok "${evaluate[@]}" --json /dev/stdout
expect_stdout '^Samples: 10'
expect_stdout '"samples": 10'

ln -s /dev/full full
run "${evaluate[@]}" --json full
expect_error 1 'cannot write full: No space left'
for command in "${evaluate[*]}" 'climseg-data info data' 'climseg-train --help'; do
    run bash -c "$command >full"
    expect_error 1 'standard output'
done
