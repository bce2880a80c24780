#!/bin/bash
# What goes wrong under Open MPI is mended, or named with its remedy.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
on_open_mpi || skip "this build uses another MPI"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
train=(climseg-train "${TINY[@]}" --datadir data)

# Its ranks see a terminal, wherever their output goes.
ok_ranks 2 climseg-data synth more --samples 300 --grid 96 144
expect_not_in_file "$STDOUT" $'\r.'
expect_not_in_file "$STDERR" .

if (($(env -u OMP_NUM_THREADS nproc) > 1)); then
    as_installed=(env -u OMP_NUM_THREADS -u PRTE_MCA_hwloc_default_binding_policy -u PRTE_MCA_rmaps_default_mapping_policy
        "$MPIEXEC" -n 1)
    ok "${as_installed[@]}" "${train[@]}" --steps 1 --output bound
    expect_stderr 'warning: .* bound .* --bind-to none'
    ok "${as_installed[@]}" --bind-to none "${train[@]}" --steps 1 --output unbound
    expect_not_in_file "$STDERR" 'bind-to'
fi

# The banner's advice holds.
"$MPIEXEC" -n 2 "${train[@]}" --epochs 100000 --chkpt-every 0 --output stopped >"$STDOUT" 2>"$STDERR" &
wait_until grep -q '^To stop with a checkpoint, send SIGUSR1' "$STDOUT"
kill -USR1 $!
wait $! || status=$?
expect_status 75
expect_file stopped/checkpoint/*

if command -v mpiexec.mpich >/dev/null; then
    run mpiexec.mpich -n 2 "${train[@]}" --output lone
    expect_status 1
    expect_equal "$(grep -c "error: MPICH's mpiexec started 2 tasks.*mpiexec.openmpi" "$STDERR")" 1
    expect_no_file lone
fi
