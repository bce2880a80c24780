#!/bin/bash
# A hundred kills at random moments lose nothing but the steps since the last checkpoint.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"

run=(climseg-train "${TINY[@]}" --epochs 100000 --log-every 1 --use-batchnorm --average-weights 0.9)
RANDOM=2018
mkfifo lines
victim=
stop_victim() {
    [[ -z $victim ]] || kill -9 "$victim" 2>/dev/null
}
at_exit stop_victim

ok "${run[@]}" --output out --steps 1
newest=1
for ((kill = 0; kill < 100; kill++)); do
    # With a checkpoint in every step, most of the time goes to writing them.
    "${run[@]}" --output out --chkpt-every-steps 1 --chkpt-keep 2 >lines 2>"$STDERR" &
    victim=$!
    exec 3<lines
    if ((kill % 5)); then
        start=$(grep -m 1 '^Start:' <&3) || fail "run $kill did not start"
        [[ $start == *"after step $newest ("* ]] || fail "the newest checkpoint was of step $newest; $start"
        sleep "0.0$((RANDOM % 3))$((RANDOM % 10))"
    else
        sleep "0.0$((RANDOM % 10))$((RANDOM % 10))" # also while it starts
    fi
    kill -9 "$victim"
    { wait "$victim" || status=$?; } 2>/dev/null
    victim=
    exec 3<&-
    expect_status 137
    expect_equal "$(cat "$STDERR")" ""
    steps=$(checkpoints out)
    expect_number "${steps##* }" '>=' "$newest"
    newest=${steps##* }
done

last=$(((newest / 7 + 2) * 7))
ok "${run[@]}" --output out --steps $last
ok "${run[@]}" --output whole --steps $last --chkpt-every 0
expect_same_run whole out
