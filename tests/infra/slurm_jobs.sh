#!/bin/bash
# The job scripts, unedited, under a real Slurm.
# shellcheck source=tests/lib/testing.sh
. "$CLIMSEG_SOURCE/tests/lib/testing.sh"
# shellcheck source=tests/lib/cluster.sh
. "$CLIMSEG_SOURCE/tests/lib/cluster.sh"
# shellcheck source=tests/infra/tiny_run.sh
. "$CLIMSEG_SOURCE/tests/infra/tiny_run.sh"

# This Slurm has pmix, so one without it is imitated, as is a program built with Open MPI.
mkdir imitated
printf '#!/bin/sh\necho libopen-pal.so pmi2\n' >imitated/ldd
chmod +x imitated/ldd
ln -s ldd imitated/srun
ln -s ldd imitated/scontrol
# shellcheck disable=SC2016 # for the inner shell
PATH=$SCRATCH/imitated:$PATH SLURM_JOB_ID=1 SLURM_JOB_NUM_NODES=1 SLURM_JOB_CPUS_PER_NODE=2 SLURM_TASKS_PER_NODE=2 \
    run bash -c '. "$0"; job_choose_mpi "$1"' "$CLIMSEG_SOURCE/slurm/climseg-job.sh" "$CLIMSEG_BUILD/climseg-train"
expect_error 2 'climseg-train was built with Open MPI' 'no such plugin'

start_cluster
export CLIMSEG_BIN=$CLIMSEG_BUILD
scripts=$CLIMSEG_SOURCE/slurm
train=("$scripts/train.sh" "${TINY[@]}" --datadir data --epochs 1)

submit "${train[@]}" --output 'first run'
await_job 0
expect_stdout '^Num workers: 2$'
model='first run/model.h5'

submit --ntasks=2 "$scripts/eval.sh" --backend cpu --model "$model" --datadir data --json job.json
await_job 0
ok climseg-eval --backend cpu --model "$model" --datadir data --json alone.json
expect_equal "$(jq -c '[.samples, .confusion]' job.json)" "$(jq -c '[10, .confusion]' alone.json)"

submit --ntasks=2 "$scripts/predict.sh" --backend cpu --model "$model" --datadir data --output masks
await_job 0
expect_equal "$(find masks -name '*.mask.nc' | wc -l)" 10

# One rank a GPU. These GPUs exist only in Slurm's books, so the CPU computes.
gpus=3
! on_open_mpi || gpus=2 # under this Slurm, its MPI_Init fails on a third rank of one node
submit --gpus-per-node=$gpus --cpus-per-gpu=1 "${train[@]}" --output gpus
await_job 0
expect_stdout "^Num workers: $gpus$"

SLURM_MPI_TYPE=none submit --ntasks=2 "${train[@]}" --output lone
await_job 1
expect_equal "$(grep -c 'error: srun started 2 tasks.*--mpi=pmi[2x]' "$STDOUT")" 1
expect_no_file lone

submit --ntasks=2 "${train[@]}" --epocsh 3
await_job 2
expect_equal "$(grep -c 'did you mean --epochs' "$STDOUT")" 1

CLIMSEG_BIN=$SCRATCH submit "${train[@]}"
await_job 2
expect_stdout 'error: CLIMSEG_BIN=.* has no climseg-train'

submit --nodes=2 --ntasks=3 "$scripts/scaling.sh" "${TINY[@]}" --grid 16 24 --warmup-steps 1 --steps 2
await_job 0
expect_stdout '^ +1 +1 +[0-9.e+]+ +1\.00 +100\.0%$'
efficiency=$(jq -s '100 * .[1].train.samples_per_s / .[0].train.samples_per_s / 3' "scaling-$job"/{1,3}.json)
expect_stdout "^ +3 +2 .* $(printf %.1f "$efficiency")%$"
expect_in_file "scaling-$job/2.log" '^Num workers: 2$'

! on_open_mpi || skip "the rest needs ranks that know their node, which Open MPI's do not under this Slurm"
CLIMSEG_STAGE=$SCRATCH/local submit --ntasks=2 "${train[@]}" --output staged
await_job 0
expect_stdout '^Num training samples: 8$'
expect_in_file staged/params.yaml '^fs: local$'
expect_in_file staged/time_logger_output/1 "Read Sample,$SCRATCH/local/"
