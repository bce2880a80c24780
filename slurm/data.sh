#!/bin/bash
# Runs climseg-data with its arguments. With import and label, it requeues itself until it is done.
#
#     sbatch --ntasks=32 slurm/data.sh import era5 --merged --output samples
#SBATCH --job-name=climseg-data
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

data=$(job_program climseg-data)
job_run_until_done "$data" "$@"
