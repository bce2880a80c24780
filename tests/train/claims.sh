#!/bin/bash
# A second job on one output is refused and a dead one does not block, with or without file locks.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

run=("$FAULTY" "${TINY[@]}" --chkpt-every 0)
holder=
kill_holder() {
    [[ $holder ]] || return 0
    kill -9 "$holder"
    { wait "$holder" || true; } 2>/dev/null
    holder=
}
at_exit kill_holder

# hold OPTION...: starts a job that stays alive but idle, since nobody reads what it prints.
hold() {
    rm -f lines
    mkfifo lines
    "${run[@]}" --epochs 1000000 --log-every 1 "$@" >lines &
    holder=$!
    exec 3<lines
    grep -q -m 1 '^REPORT' <&3
}

hold --output locked --chkpt-dir shared
run_ranks 2 "${run[@]}" --output locked
expect_error 1 "locked is in use by another job \(process $holder on " 'another --output'
run "${run[@]}" --output other --chkpt-dir shared
expect_error 1 'shared is in use' 'another --chkpt-dir'
kill_holder
ok "${run[@]}" --output locked --chkpt-dir shared --steps 1

# ENOTSUPP as on Cray DVS, then ENOLCK and ENOSYS as on Lustre.
FAULT_LOCK=524 hold --output unlocked
FAULT_LOCK=524 run "${run[@]}" --output unlocked
expect_error 1 'unlocked is in use'
kill_holder
step=0
for errno in 524 37 38; do
    FAULT_LOCK=$errno ok "${run[@]}" --output unlocked --steps $((++step))
done
expect_equal "$(checkpoints unlocked)" "1 2 3"

# A job on another node, whose lock is not seen here.
FAULT_HOST=elsewhere FAULT_LOCK=37 hold --output remote
run "${run[@]}" --output remote
expect_error 1 "in use by another job \(process $holder on elsewhere\)"
kill_holder
ok "${run[@]}" --output remote --steps 1
