#!/bin/bash
# The bundle builds, and its script passes on the stand-in and leaves three files, also when it is cut off.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
need_command jq patchelf xz hydra_pmi_proxy
need_python tarfile lzma
! sanitized || skip "a build with sanitizers is not for bundling"
grep -q '^#define HAVE_NCCL ' "$CLIMSEG_BUILD/config.h" || skip "this build has no NCCL"

cd "$CLIMSEG_BUILD"
ok bash "$CLIMSEG_SOURCE/gpu/bundle/pack.sh" "$CLIMSEG_SOURCE" "$MPIEXEC" "$SCRATCH/bundle.tar.xz"
cd "$SCRATCH"
ok "$PYTHON" -m tarfile -e bundle.tar.xz
ok climseg-data synth 'my data' --samples 10 --grid 16 24
export PYTHON CUDA_VISIBLE_DEVICES=0
if [[ -x ${CLIMSEG_TORCH_PYTHON:-} ]]; then
    PYTHON=$CLIMSEG_TORCH_PYTHON
fi

expect_three_files() {
    expect_equal "$(find "$1" -mindepth 1 -printf '%f\n' | sort | xargs)" 'comparison.txt logs.tar.gz summary.txt'
    ok tar --list --file "$1/logs.tar.gz" logs/short-check.log
}

OUT=whole TIMEOUT=570 ok climseg-gpu/run.sh --stand-in --data 'my data' --preset small --stem 8 --blocks 1 1
expect_three_files whole
expect_equal "$(awk '/^ok/ { print $2 }' whole/summary.txt | head -n 3 | xargs)" 'short-check benchmark-deep benchmark-wide'
for stage in masks-agree whole-step-wide nccl-on-one-rank two-ranks-with-nccl main-job-eval; do
    expect_in_file whole/summary.txt "^ok +$stage "
done
expect_in_file whole/comparison.txt '^wide: climseg: [0-9.]+ samples/s'
[[ ! ${CLIMSEG_TORCH_PYTHON:-} ]] || expect_in_file whole/comparison.txt '^deep: against eager, [0-9.]+ times the speed'
expect_in_file whole/comparison.txt '^deep: climseg with CLIMSEG_GPU_FUSION=0: [0-9.]+ samples/s'
expect_in_file whole/comparison.txt '^cgnet: climseg: [0-9.]+ samples/s'
expect_in_file whole/comparison.txt "^deeplab: [0-9.]+ times MLPerf HPC's best 81.9 "
# Both sides time the same networks.
tar --extract --file whole/logs.tar.gz
for network in ${CLIMSEG_TORCH_PYTHON:+deep wide deeplab cgnet}; do
    expect_equal "$(jq .parameters "logs/pytorch-$network-eager.json")" "$(jq .parameters "logs/climseg-$network.json")"
done

OUT=late LIMIT_S=2 run climseg-gpu/run.sh --stand-in
expect_status 1
expect_three_files late
expect_in_file late/summary.txt '^FAIL +two-ranks-with-nccl +out of time'

OUT=stopped climseg-gpu/run.sh --stand-in >/dev/null &
wait_until grep -qs '^ok' stopped/summary.txt
kill $!
wait $! && fail "a run that was cut off passed"
expect_three_files stopped
expect_in_file stopped/summary.txt '^FAIL .* cut off by a signal'

OUT=none CUDA_VISIBLE_DEVICES='' run climseg-gpu/run.sh --stand-in
expect_status 77
