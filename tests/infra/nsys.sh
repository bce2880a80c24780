#!/bin/bash
# The NVTX ranges, as the real Nsight Systems records them: of a whole run, and from slurm/profile.sh.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/lib/cluster.sh
. "$CLIMSEG_SOURCE/tests/lib/cluster.sh"
need_command nsys
need_python sqlite3
grep -q '^#define HAVE_NVTX' "$CLIMSEG_BUILD/config.h" || skip "this build has no NVTX"
! sanitized || skip "Nsight Systems cannot load itself into a program that has AddressSanitizer"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"
check=("$PYTHON" "$CLIMSEG_SOURCE/tests/infra/regions.py")

ok nsys profile --trace=nvtx --sample=none --cpuctxsw=none --output=whole \
    climseg-train "${TINY[@]}" --datadir data --epochs 2 --output out
[[ -f whole.nsys-rep || $(/sbin/ldconfig -p) == *libdw.so* ]] || skip "Nsight Systems needs libdw to write its report"
ok nsys export --type=sqlite whole.nsys-rep
ok "${check[@]}" nsys whole.sqlite 0 16

start_cluster
CLIMSEG_BIN=$CLIMSEG_BUILD submit --ntasks=2 "$CLIMSEG_SOURCE/slurm/profile.sh" "${TINY[@]}" --datadir data --output out
await_job 0
for rank in 0 1; do
    ok nsys export --type=sqlite --output="rank$rank.sqlite" "out/profile-$job/rank$rank.nsys-rep"
    ok "${check[@]}" capture "rank$rank.sqlite" "$rank" 4 8
done
