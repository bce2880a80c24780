#!/bin/bash
# Writes masks for new data, and requeues itself until it is done. Its arguments go to climseg-predict.
#
#     sbatch --nodes=4 --gpus-per-node=4 slurm/predict.sh --model run1/best.h5 --datadir DIR --output masks
#SBATCH --job-name=climseg-predict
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

predict=$(job_program climseg-predict)
job_run_until_done "$predict" "$@"
