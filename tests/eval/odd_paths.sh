#!/bin/bash
# Any name that the system allows serves for inputs and outputs, also in params.yaml.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"

long=$(printf 'x%.0s' {1..246})
for name in $'caf\xe9' 'a\b' 'nfs:x' ' lead #1 "q" %s' $'two\nlines' $'\xe2\x80\xa8' 'file:/x'; do
    ok climseg-data synth "$name/data" --samples 10 --grid 16 24 --layout netcdf --steps-per-file 10
    ok_ranks 2 climseg-data synth "$name/merged" --samples 10 --grid 16 24 --layout merged
    train_tiny "$name/run" --datadir "$name/merged"
    ok climseg-train --config "$name/run/params.yaml" --epochs 7
    expect_stdout '^Start: resuming'
    mv "$name/merged/merged.h5" "$name/merged/$long.h5"
    for outcome in '^Predicted: 10' '^Already finished: 1'; do
        ok climseg-predict --model "$name/run/model.h5" --datadir "$name/merged" --output "$name/masks"
        expect_stdout "$outcome"
    done
    ok climseg-events --datadir "$name/merged" --output "$name/events" --coastlines none
    expect_file "$name/events/event_ids.nc"
done

echo 'datadir: !!binary "*"' >bad.yaml
run climseg-train --config bad.yaml
expect_error 2 'bad.yaml, line 1' base64
