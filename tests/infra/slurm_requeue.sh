#!/bin/bash
# Before its time limit a job checkpoints and requeues itself, and it ends with the weights of an unbroken run.
# After scancel it checkpoints and stays cancelled. A rank that is killed outright ends the job, by name.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/lib/cluster.sh
. "$CLIMSEG_SOURCE/tests/lib/cluster.sh"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
need_command h5diff
start_cluster
export CLIMSEG_BIN=$CLIMSEG_BUILD
options=("${TINY[@]}" --datadir data --images 0 --epochs 1000000 --chkpt-every 1000)

is_training() {
    grep -qs '^REPORT' "job-$job.out"
}

# process_of OUTPUT RANK
process_of() {
    wait_until grep -qs 'Init MPI' "$1/time_logger_output/$2"
    awk -F, '/Init MPI/ { print $8 }' "$1/time_logger_output/$2"
}

# The run is endless until the test, knowing where it stopped, gives it a last step in this file.
echo 'steps:' >end.yaml
submit --ntasks=2 --time=60 "$CLIMSEG_SOURCE/slurm/train.sh" "${options[@]}" --config end.yaml --output requeued
wait_until is_training

# Slurm looks at time limits every 30 s. To keep the run short the ranks are held still; Slurm wakes them for
# its warning.
kill -STOP "$(process_of requeued 0)" "$(process_of requeued 1)"
scontrol update JobId="$job" TimeLimit=2

wait_until job_is PENDING
last=$(($(grep -o 'for step [0-9]*' "job-$job.out" | tail -n 1 | tr -dc 0-9) + 23))
echo "steps: $last" >end.yaml
# A node refuses a job in the second in which it revoked that job's last credential.
sleep 2
scontrol update JobId="$job" TimeLimit=60 StartTime=now
await_job 0
expect_stdout '^Stopped: .*SIGUSR1'
expect_equal "$(job_field Restarts)" 1
expect_equal "$(grep -c '^Num workers: 2$' "$STDOUT")" 2

ok_ranks 2 climseg-train "${options[@]}" --steps "$last" --output unbroken
ok h5diff requeued/model.h5 unbroken/model.h5 /weights

submit --ntasks=2 "$CLIMSEG_SOURCE/slurm/train.sh" "${options[@]}" --output cancelled
wait_until is_training
scancel "$job"
await_job 75
expect_equal "$(job_field JobState) $(job_field Restarts)" 'CANCELLED 0'
expect_file cancelled/checkpoint/*.h5

CLIMSEG_SRUN_FLAGS=--wait=2 submit --ntasks=2 "$CLIMSEG_SOURCE/slurm/train.sh" "${options[@]}" --output killed
wait_until is_training
kill -KILL "$(process_of killed 1)"
wait_until job_is FAILED
expect_equal "$(job_field Restarts)" 0
expect_in_file "job-$job.out" 'task 1: Killed'

# Prediction and the data tools requeue too. Each of these jobs stops itself once, after its first steps.
ok climseg-data synth long --samples 12 --grid 16 24 --layout netcdf --steps-per-file 12
expect_requeue_to_finish() {
    local script=$1 program=$2
    shift 2
    echo 'max-time: 0.001s' >limit.yaml
    submit --ntasks=2 "$CLIMSEG_SOURCE/slurm/$script" "$@" --config limit.yaml --output "$script.parts"
    wait_until grep -qs requeueing "job-$job.out"
    wait_until job_is PENDING
    echo 'max-time:' >limit.yaml
    sleep 2
    scontrol update JobId="$job" StartTime=now
    await_job 0
    expect_stdout '^Stopped: by --max-time with [24] of 12'
    expect_equal "$(job_field Restarts)" 1
    ok "$program" "$@" --output "$script.whole"
    diff -r "$script.whole" "$script.parts"
}
expect_requeue_to_finish predict.sh climseg-predict --model unbroken/model.h5 --datadir long
expect_requeue_to_finish data.sh climseg-data import long --merged
