#!/bin/bash
# Scores a model or saved masks. Its arguments go to climseg-eval.
#
#     sbatch --ntasks=2 slurm/eval.sh --model run1/best.h5 --datadir DIR --split test --report report
#SBATCH --job-name=climseg-eval
#SBATCH --mincpus=2
##SBATCH --account=YOUR_PROJECT
set -euo pipefail

# Your site's modules and settings (doc/slurm.md) go here, as in: module load cray-hdf5-parallel cudnn

# sbatch runs a copy of this file, so ask Slurm where the original lies.
original=$(squeue --noheader --format=%o --jobs="${SLURM_JOB_ID:?submit this script with sbatch}")
# shellcheck source=slurm/climseg-job.sh
PATH=$(dirname "${original%%.sh[[:space:]]*}"):${CLIMSEG_BIN:-}:$PATH:$SLURM_SUBMIT_DIR/slurm source climseg-job.sh

evaluate=$(job_program climseg-eval)
job_run "$evaluate" "$@"
