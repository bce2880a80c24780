#!/bin/bash
# Trains, and requeues itself until it is done. Its arguments go to climseg-train.
#
#     sbatch --ntasks=2 slurm/train.sh --datadir DIR --output run1
#     sbatch --nodes=8 --gpus-per-node=4 --cpus-per-gpu=8 --time=12:00:00 slurm/train.sh --config run.yaml
#
# CLIMSEG_STAGE=/local/dir first copies --datadir to that folder on each node.
#SBATCH --job-name=climseg-train
#SBATCH --mincpus=2
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
##SBATCH --account=YOUR_PROJECT
set -euo pipefail

# Your site's modules and settings (doc/slurm.md) go here, as in: module load cray-hdf5-parallel cudnn

# sbatch runs a copy of this file, so ask Slurm where the original lies.
original=$(squeue --noheader --format=%o --jobs="${SLURM_JOB_ID:?submit this script with sbatch}")
# shellcheck source=slurm/climseg-job.sh
PATH=$(dirname "${original%%.sh[[:space:]]*}"):${CLIMSEG_BIN:-}:$PATH:$SLURM_SUBMIT_DIR/slurm source climseg-job.sh

train=$(job_program climseg-train)

if [[ ${CLIMSEG_STAGE:-} ]]; then
    data=$(job_program climseg-data)
    datadir=$(job_option datadir "$@")
    [[ $datadir ]] || job_fail "CLIMSEG_STAGE needs --datadir on the command line"
    staging=(--datadir "$datadir" --output "$CLIMSEG_STAGE")
    for option in split-mode trn-sz; do
        value=$(job_option "$option" "$@")
        [[ ! $value ]] || staging+=("--$option=$value")
    done
    job_run "$data" stage "${staging[@]}"
    set -- "$@" --fs local --datadir "$CLIMSEG_STAGE"
fi

job_run_until_done "$train" "$@"
