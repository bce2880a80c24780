#!/bin/bash
# Weak scaling: runs `climseg-train --benchmark` on 1, 2, 4 ... of the ranks of the job, each with the same
# batch and CPUs, and prints the efficiency. Its arguments go to climseg-train.
#
#     sbatch --nodes=16 --gpus-per-node=4 --cpus-per-gpu=8 slurm/scaling.sh --preset wide
#SBATCH --job-name=climseg-scaling
#SBATCH --mincpus=2
##SBATCH --account=YOUR_PROJECT
set -euo pipefail

# Your site's modules and settings (doc/slurm.md) go here, as in: module load cray-hdf5-parallel cudnn

# sbatch runs a copy of this file, so ask Slurm where the original lies.
original=$(squeue --noheader --format=%o --jobs="${SLURM_JOB_ID:?submit this script with sbatch}")
# shellcheck source=slurm/climseg-job.sh
PATH=$(dirname "${original%%.sh[[:space:]]*}"):${CLIMSEG_BIN:-}:$PATH:$SLURM_SUBMIT_DIR/slurm source climseg-job.sh

train=$(job_program climseg-train)
folder=scaling-$SLURM_JOB_ID
mkdir -p "$folder"

# With spatial partitions, the series starts at one group of ranks.
group=$(job_option spatial-partitions "$@")
series=()
for ((ranks = ${group:-1}; ranks > 0 && ranks < job_ranks; ranks *= 2)); do
    series+=("$ranks")
done
series+=("$job_ranks")

for ranks in "${series[@]}"; do
    job_place "$ranks"
    job_run "$train" "$@" --benchmark --json "$folder/$ranks.json" >"$folder/$ranks.log"
    rate=$(tr -d ' \t\n' <"$folder/$ranks.json" | sed -E 's/.*"train":\{[^}]*"samples_per_s":([^,}]*).*/\1/')
    echo "$ranks $job_nodes $rate"
done | awk '
    NR == 1 { printf "%6s %6s %12s %8s %11s\n", "ranks", "nodes", "samples/s", "speed-up", "efficiency"
              first_ranks = $1; first_rate = $3 }
    { printf "%6d %6d %12.4g %8.2f %10.1f%%\n", $1, $2, $3, $3 / first_rate, 100 * $3 / first_rate * first_ranks / $1
      fflush() }' | tee "$folder/table.txt"
