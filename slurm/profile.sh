#!/bin/bash
# Runs a few training steps under Nsight Systems. Its arguments go to climseg-train. The reports, one a rank,
# are OUTPUT/profile-JOB/rankR.nsys-rep; the checkpoints of a real run in OUTPUT are left alone.
#
#     sbatch --gpus-per-node=4 --cpus-per-gpu=8 slurm/profile.sh --datadir DIR
#
# CLIMSEG_PROFILE_STEPS (5) are captured after CLIMSEG_PROFILE_WARMUP (3). CLIMSEG_NSYS_FLAGS go to nsys.
#SBATCH --job-name=climseg-profile
#SBATCH --mincpus=2
##SBATCH --account=YOUR_PROJECT
set -euo pipefail

# Your site's modules and settings (doc/slurm.md) go here, as in: module load cray-hdf5-parallel cudnn

# sbatch runs a copy of this file, so ask Slurm where the original lies.
original=$(squeue --noheader --format=%o --jobs="${SLURM_JOB_ID:?submit this script with sbatch}")
# shellcheck source=slurm/climseg-job.sh
PATH=$(dirname "${original%%.sh[[:space:]]*}"):${CLIMSEG_BIN:-}:$PATH:$SLURM_SUBMIT_DIR/slurm source climseg-job.sh

train=$(job_program climseg-train)
command -v nsys >/dev/null || job_fail "nsys is not on the PATH; load the module of Nsight Systems"

first=$((${CLIMSEG_PROFILE_WARMUP:-3} + 1))
last=$((first + ${CLIMSEG_PROFILE_STEPS:-5} - 1))
output=$(job_option output "$@")
folder=${output:-output}/profile-$SLURM_JOB_ID
mkdir -p "$folder"

traced=nvtx
((${SLURM_GPUS_ON_NODE:-0} == 0)) || traced=nvtx,cuda
read -ra nsys_flags <<<"${CLIMSEG_NSYS_FLAGS:---trace=$traced --sample=none --cpuctxsw=none}"

# A rank may take long to write its report after another has ended.
job_run --wait=600 nsys profile "${nsys_flags[@]}" --output="${folder//%/%%}/rank%q{SLURM_PROCID}" \
    --force-overwrite=true --capture-range=nvtx --nvtx-capture=Profile --capture-range-end=stop \
    "$train" "$@" --profile-steps "$first" "$last" --steps "$last" --output "$folder" \
    --chkpt-dir "$folder/checkpoint"

[[ -s $folder/rank0.nsys-rep ]] ||
    job_fail "nsys captured nothing; climseg must be configured with NVTX, and the run must reach step $first"
echo "Reports of steps $first to $last: $folder/rank*.nsys-rep"
