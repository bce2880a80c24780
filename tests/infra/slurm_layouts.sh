#!/bin/bash
# The usual ways to ask Slurm for resources give the ranks and CPUs that a user expects. A probe stands in for
# the programs, and the scripts lie in a folder with ".sh" in its name.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/lib/cluster.sh
. "$CLIMSEG_SOURCE/tests/lib/cluster.sh"
CPUS=12 start_cluster

mkdir -p bin 'home/a.shaw/my work'
scripts=$SCRATCH/home/a.shaw/my\ work
cp "$CLIMSEG_SOURCE"/slurm/*.sh "$scripts"
cat >bin/climseg-train <<'END'
#!/bin/bash
echo "probe $SLURMD_NODENAME $SLURM_CPUS_PER_TASK ${SLURM_GPUS_ON_NODE:-0}"
[[ $* != *--json* ]] || echo '{"train": {"samples_per_s": 1}}' >"${*: -1}"
[[ $* != *--stop-once* || ${SLURM_RESTART_COUNT:-} ]] || exit 75
END
chmod +x bin/climseg-train
ln -s climseg-train bin/climseg-eval
ln -s climseg-train bin/climseg-predict
export CLIMSEG_BIN=$SCRATCH/bin

# Prints RANKSxCPUS/GPUS for each node, with the GPUs that a rank sees.
layout() {
    awk '$1 == "probe" { print $2, $3 "/" $4 }' "$1" | sort | uniq -c |
        awk '{ print $1 "x" $3 }' | sort -r | xargs
}

while IFS='|' read -r request expected warning; do
    read -ra flags <<<"$request"
    submit "${flags[@]}" "$scripts/train.sh"
    await_job 0
    expect_equal "$request: $(layout "$STDOUT")" "$request: $(xargs <<<"$expected")"
    expect_equal "$request: $(sed -n 's/.*\(--cpus-per-gpu=[0-9]*\).*/\1/p' "$STDOUT")" "$request: ${warning# }"
done <<'END'
--nodes=1                                              | 2x1/0
--nodes=2 --exclusive                                  | 3x4/3 3x4/3
--gpus-per-node=2 --exclusive                          | 2x6/2
--ntasks=3 --cpus-per-task=4                           | 3x4/0
--gpus=3 --ntasks-per-gpu=1 --cpus-per-gpu=2           | 3x2/3
--gpus=2 --ntasks-per-gpu=2 --cpus-per-gpu=4           | 4x2/2
--gpus-per-node=2 --cpus-per-task=4                    | 2x2/2       | --cpus-per-gpu=4
--gpus-per-node=2 --cpus-per-gpu=4                     | 2x4/2
--gpus-per-node=3 --exclusive                          | 3x4/3
--gres=gpu:3                                           | 3x1/3       | --cpus-per-gpu=8
--gres=gpu:3 --cpus-per-gpu=3                          | 3x3/3
--nodes=2 --gpus=4 --cpus-per-gpu=2                    | 3x2/3 1x2/1
--nodes=2 --ntasks-per-node=2 --gpus-per-node=2 -c 5   | 2x5/2 2x5/2
--ntasks=4 --gpus-per-task=1 --cpus-per-task=2         | 3x2/3 1x2/1
END

for request in '--gpus=4 --ntasks-per-gpu=1 --cpus-per-gpu=2' '--nodes=2 --gpus=4' '--nodes=2 --gpus-per-node=2' \
    '--nodes=2 --gres=gpu:2'; do
    read -ra flags <<<"$request"
    submit "${flags[@]}" "$scripts/scaling.sh"
    await_job 0
    expect_equal "$(awk '/%$/ { print $1 "/" $2 }' "$STDOUT" | xargs)" '1/1 2/1 4/2'
    expect_equal "$(grep -c probe "scaling-$job/2.log")" 2
done

for script in eval predict; do
    submit "$scripts/$script.sh" --model x.sh
    await_job 0
    expect_stdout '^probe '
done
ln -s climseg-train bin/nsys
PATH=$SCRATCH/bin:$PATH submit "$scripts/profile.sh"
await_job 2
expect_stdout 'nsys captured nothing'

# The last task of an array has the array's own id.
ok sbatch --parsable --array=1-2 --output="$SCRATCH/task-%a.out" "$scripts/train.sh" --stop-once
array=$(<"$STDOUT")
for task in 1 2; do
    wait_until grep -qs "requeueing job ${array}_$task" "task-$task.out"
    job=${array}_$task wait_until job_is PENDING
    expect_equal "$(job=${array}_$task job_field Restarts)" 1
done
