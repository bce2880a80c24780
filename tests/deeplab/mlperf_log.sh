#!/bin/bash
# The MLPerf log holds the recipe's settings and DeepCAM's metric, and survives resuming.
# shellcheck source=tests/train/common.sh
. "$CLIMSEG_SOURCE/tests/train/common.sh"
need_command jq
need_python h5py

# Some samples lack the cyclones, so that the pooled IoU is not the mean of the samples'.
"$PYTHON" -c 'import glob, h5py
for path in sorted(glob.glob("data/*.h5"))[:4]:
    labels = h5py.File(path, "r+")["climate/labels"]
    labels[...] = labels[...] & 2'

# The recipe, on a network of a thousand parameters.
RUN=(climseg-train --config "$CLIMSEG_SOURCE/slurm/recipes/deepcam-mlperf.yaml" --network tiramisu "${NET[@]}"
    --datadir-train data --datadir-validation data --batch 2 --use-batchnorm --lr 0.2 --epochs 3)

# query LOG FILTER: on the array of its events.
query() {
    cut -d ' ' -f 2- "$1" | jq --slurp --compact-output "$2"
}

value() {
    query "$1" "map(select(.key == \"$2\"))[${3:-0}].value"
}

# Without what differs between a whole run and a resumed one.
timeless() {
    query "$1" '.[] | select(.key | test("init_start|checkpoint") | not) | del(.time_ms)'
}

ok climseg-train --config "$CLIMSEG_SOURCE/slurm/recipes/deepcam-mlperf.yaml" --dry-run
expect_stdout '^Loss weights: 1\.00173 2\.61461 1\.71642$'
expect_stdout '^Network: deeplab, 56454720 parameters$'

ok "${RUN[@]}" --output whole --mlperf-log whole.log
expect_equal "$(cut -d ' ' -f 1 whole.log | uniq)" :::MLLOG
expect_equal "$(query whole.log 'map(keys_unsorted) | unique')" \
    '[["namespace","time_ms","event_type","key","value","metadata"]]'
expect_equal "$(query whole.log 'map(.time_ms) | . == sort and (.[0] / 1000 - now | fabs) < 600')" true
expect_equal "$(query whole.log 'map(select(.event_type == "INTERVAL_START" or .event_type == "INTERVAL_END") | .key)
    | join(" ")')" "\"init_start init_stop run_start$(printf ' epoch_start eval_start eval_stop epoch_stop%.0s' 1 2 3) run_stop\""
expect_equal "$(query whole.log 'from_entries | [.opt_name, .opt_lr, .opt_weight_decay, .opt_eps, .opt_max_grad_norm,
    .scheduler_type, .scheduler_t_max, .global_batch_size, .train_samples, .seed]
    == ["LAMB", 0.2, 0.01, 1e-06, 1, "cosine_annealing", 9000, 2, 9, 333]')" true
expect_equal "$(query whole.log 'map(select(.key == "eval_accuracy").metadata | [.epoch_num, .step_num])')" \
    '[[1,5],[2,10],[3,15]]'
expect_equal "$(query whole.log '.[-1].metadata.status')" '"aborted"'

# The accuracy is climseg-eval's per-sample mean, also where samples are shared out and split.
ok_ranks 4 "${RUN[@]}" --output split --mlperf-log split.log --spatial-partitions 2
for name in whole split; do
    ok climseg-eval --backend cpu --model $name/model.h5 --datadir data --json $name.json
    expect_near "$(value $name.log eval_accuracy -1)" "$(jq .mean_per_sample_iou $name.json)" 1e-6
    expect_number "$(jq '.mean_per_sample_iou - .mean_iou | fabs' $name.json)" '>' 1e-3
    expect_near "$(sed -nE 's/^Best validation IoU: ([0-9.]+),.*/\1/p' $name/training_log.txt)" \
        "$(query $name.log 'map(select(.key == "eval_accuracy").value) | max')" 1e-6
done

# Stopped within an epoch and at its end; then taken back to an older checkpoint, with half a line left.
for steps in 3 5 11; do
    ok "${RUN[@]}" --output parts --mlperf-log parts.log --steps $steps --chkpt-every 0
done
rm "$(checkpoint_file parts 11)"
printf ':::MLLOG {"name' >>parts.log
ok "${RUN[@]}" --output parts --mlperf-log parts.log
diff <(timeless whole.log) <(timeless parts.log)
expect_equal "$(query parts.log 'map(select(.key == "checkpoint").metadata.step_num)')" '[3,5,5]'

# A finished run keeps its time, and another run's log is not lost.
cp whole.log before.log
ok "${RUN[@]}" --output whole --mlperf-log whole.log
run "${RUN[@]}" --output other --mlperf-log whole.log
expect_error 1 'whole.log is not the MLPerf log of the run in this --output' --overwrite
cmp whole.log before.log
ok "${RUN[@]}" --output other --mlperf-log whole.log --overwrite --epochs 1
expect_equal "$(query whole.log 'map(select(.key == "epoch_stop")) | length')" 1

run "${RUN[@]}" --output clash --mlperf-log clash/metrics.csv
expect_error 2 'writes clash/metrics.csv itself'
run "${RUN[@]}" --output full --mlperf-log /dev/full
expect_error 1 '/dev/full' 'No space'
run climseg-train --datadir-train data --mlperf-log log
expect_error 2 --datadir-validation
run climseg-train --benchmark --mlperf-log log
expect_error 2 'records a training run'
run climseg-train --dry-run --lr-schedule multistep
expect_error 2 --lr-milestones
run climseg-train --dry-run --network deeplab --stem 8
expect_error 2 'deeplab has one published form' --stem
