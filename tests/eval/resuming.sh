#!/bin/bash
# Prediction, label and import stop when asked, go on within a file on any ranks, and end if they stall.
# shellcheck source=tests/eval/common.sh
. "$CLIMSEG_SOURCE/tests/eval/common.sh"

ok climseg-data synth data --samples 1200 --grid 16 24 --layout netcdf --steps-per-file 1200
ok climseg-data synth few --samples 10 --grid 16 24 --layout netcdf --steps-per-file 5
train_tiny run --datadir few
name=data-2000-01-01-00-1
predict=(climseg-predict --model run/model.h5 --probabilities --tiff)

expect_stop() {
    expect_status 75
    expect_stdout "^Stopped: by $1 samples done"
    expect_not_in_file "$STDERR" error
}

# stop_thrice COMMAND...: each run does at least one step more, and the files do not show it.
stop_thrice() {
    rm -rf whole parts
    ok "$@" --output whole
    run "$@" --output parts --max-time 0.001s
    expect_stop '--max-time with 1 of 10'
    run "$@" --output parts --max-time 0.001s
    expect_stop '--max-time with 2 of 10'
    run_ranks 2 "$@" --output parts --max-time 0.001s
    expect_stop '--max-time with [3-6] of 10'
    ok_ranks 3 "$@" --output parts --max-time 1h
    diff -r whole parts || fail "stops have changed the result"
}

stop_thrice "${predict[@]}" --datadir few --png --coastlines none
expect_stdout '^Predicted: [46] samples'
stop_thrice climseg-data label few --png --coastlines none
expect_stdout '^Already finished: 4 samples'
stop_thrice climseg-data import few --merged --dtype float16
expect_stdout ' 4 already there'
stop_thrice climseg-data import few

# Steps of other settings are not taken over.
run "${predict[@]}" --datadir few --output other --max-time 0.001s
ok "${predict[@]}" --datadir few --output other --mirror
expect_stdout '^Predicted: 10 samples'

# Nor is a log's torn end.
ok "${predict[@]}" --datadir few --output untorn
for _ in 1 2; do
    run "${predict[@]}" --datadir few --output torn --max-time 0.001s
done
truncate --size=-5 "torn/.$name.mask.nc.resume"
ok "${predict[@]}" --datadir few --output torn
expect_stdout '^Resumed: 1 samples'
diff -r untorn torn

has_logged_steps() {
    (($(stat -c %s "$1/.$name.mask.nc.resume" 2>/dev/null || echo 0) > 30000))
}

# Rolls make it slow enough for the signals to come in the middle.
slow=("${predict[@]}" --datadir data --rolls 4)
ok "${slow[@]}" --output unbroken
for signal in USR1 TERM KILL; do
    "${slow[@]}" --output $signal >"$STDOUT" 2>"$STDERR" &
    wait_until has_logged_steps $signal
    kill -$signal $!
    status=0
    { wait $! || status=$?; } 2>/dev/null
    [[ $signal == KILL ]] || expect_stop "SIG$signal with [0-9]+ of 1200"
    ok "${slow[@]}" --output $signal
    expect_stdout '^Resumed: [0-9]+ samples'
    diff -r unbroken $signal
done

# A requeued job does not start again because of its --overwrite.
SLURM_RESTART_COUNT=1 ok "${slow[@]}" --output unbroken --overwrite
expect_stdout '^Already finished: 1 files'

# A pipe that nobody reads holds them up for ever.
mkdir stuck{1,2,3}
mkfifo stuck{1,2}/$name.mask.nc stuck3/merged.h5
run_ranks 2 "${predict[@]}" --datadir few --output stuck1 --stall-timeout 2
expect_error 1 'rank 0 .* no progress' --stall-timeout
run climseg-data label few --output stuck2 --stall-timeout 1
expect_error 1 'no progress'
run climseg-data import few --merged --output stuck3 --stall-timeout 1
expect_error 1 'no progress'
