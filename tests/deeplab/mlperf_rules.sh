#!/bin/bash
# MLCommons' own parser reads the log, and its checker passes that of a run which reaches the target.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"
[[ -x ${CLIMSEG_MLPERF_PYTHON:-} ]] || skip "CLIMSEG_MLPERF_PYTHON does not name a Python with mlperf_logging"

check() {
    run "$CLIMSEG_MLPERF_PYTHON" -B -m mlperf_logging.compliance_checker --usage hpc --ruleset 3.0.0 --werror "$1"
}

# Classes that a sample lacks count 1, so the target is soon reached where there are no storms.
need_python h5py
"$PYTHON" -c 'import glob, h5py
for path in glob.glob("data/*.h5"):
    h5py.File(path, "r+")["climate/labels"][...] = 0'
RUN=(climseg-train --config "$CLIMSEG_SOURCE/slurm/recipes/deepcam-mlperf.yaml" --network tiramisu "${NET[@]}"
    --datadir-train data --datadir-validation data --batch 1 --lr 0.1)

ok "${RUN[@]}" --output cosine --mlperf-log cosine.log
ok "${RUN[@]}" --output multistep --mlperf-log multistep.log --lr-schedule multistep --lr-milestones 40 80 --lr-warmup 4
for log in cosine.log multistep.log; do
    expect_in_file $log '"run_stop".*"success"'
    check $log
    expect_status 0

    # The closed division finds fault with nothing but the numbers of samples.
    sed 's/"value": "open"/"value": "closed"/' $log >closed.log
    check closed.log
    expect_status 1
    sed -i -E '/"train_samples"/ s/"value": 9/"value": 121266/; /"eval_samples"/ s/"value": 9/"value": 15158/' closed.log
    check closed.log
    expect_status 0
done
