#!/bin/bash
# The installed programs, man pages and job scripts work away from the source tree.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/lib/cluster.sh
. "$CLIMSEG_SOURCE/tests/lib/cluster.sh"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
need_command man
prefix=$SCRATCH/installed
ok env -u MAKEFLAGS make -C "$CLIMSEG_BUILD" install prefix="$prefix"
PATH=${PATH#"$CLIMSEG_BUILD":}

for program in climseg-{train,eval,predict,events,data}; do
    ok env LC_ALL=C MANWIDTH=200 man --warnings --manpath="$prefix/share/man" "$program"
    expect_not_in_file "$STDERR" .
    expect_stdout '^ +--datadir'
done

start_cluster
submit --ntasks=2 "$prefix/share/climseg/slurm/train.sh" "${TINY[@]}" --datadir data --epochs 1 --output out
await_job 0
expect_stdout '^Num workers: 2$'

# A copy, as a user makes one to add the site's account and modules.
cp "$prefix/share/climseg/slurm/eval.sh" mine.sh
PATH=$prefix/bin:$PATH submit --ntasks=2 mine.sh --backend cpu --model out/model.h5 --datadir data --json iou.json
await_job 0
expect_in_file iou.json '"mean_iou"'
