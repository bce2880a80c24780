#!/bin/bash
# A signal on any one rank, or --max-time, makes all ranks checkpoint and exit with 75.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

options=("${TINY[@]}" --use-batchnorm --log-every 2 --images 1)
ok_ranks 2 climseg-train "${options[@]}" --epochs 3 --output whole

# stop_at RANK PASS SIGNAL STEP: rank 0 has four training passes an epoch and rank 1 three, then one to validate.
stop_at() {
    FAULT_SIGNAL="$1 $2 $(kill -l "$3")" run_ranks 2 "$FAULTY" "${options[@]}" --epochs 3 --output out
    expect_status 75
    expect_stdout "^Stopped: by SIG$3 after step $4; .*$(checkpoint_file out "$4")"
    expect_equal "$(cat "$STDERR")" ""
}
stop_at 1 2 TERM 2
stop_at 0 2 USR1 4 # in an epoch's last step
stop_at 1 5 INT 8  # while validating
expect_equal "$(metric out epoch)" 1

# The time is over before it starts, so it takes one step.
run_ranks 2 climseg-train "${options[@]}" --epochs 3 --output out --max-time 0.001s
expect_status 75
expect_stdout '^Stopped: by --max-time after step 8'
ok_ranks 2 climseg-train "${options[@]}" --epochs 3 --output out --max-time 1:00:00
expect_same_run whole out

# A signal from outside, through the launcher. MPICH's may report 0 once it has passed a signal on, so each rank's
# own status is taken down.
# shellcheck disable=SC2016 # for the ranks' shells
"$MPIEXEC" -n 2 bash -c 'trap : USR1; "$@"; echo $? >>statuses' rank \
    climseg-train "${options[@]}" --epochs 1000000 --output outside >"$STDOUT" 2>"$STDERR" &
launcher=$!
stop_launcher() {
    kill "$launcher" 2>/dev/null
}
at_exit stop_launcher
wait_until grep -qs '^COMPLETED' outside/training_log.txt
kill -USR1 $launcher
wait $launcher
expect_equal "$(xargs <statuses)" '75 75'
expect_stdout '^Stopped: by SIGUSR1'

need_python tensorboard
"$PYTHON" "$CLIMSEG_SOURCE/tests/infra/tensorboard_events.py" out 3
